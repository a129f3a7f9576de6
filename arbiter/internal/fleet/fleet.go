// Package fleet plugs etcd, Kubernetes and PostgreSQL into the command line.
package fleet

import (
	"cmp"
	"log/slog"

	"k8s.io/klog/v2"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/target"
)

// Targets returns the arbiters that --arbiter can name.
func Targets() []target.Target {
	// client-go would write in a format of its own, of faults that are reported anyway.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	return []target.Target{new(etcdTarget), new(kubeTarget), &postgresTarget{scheme: "postgres"}, &postgresTarget{scheme: "postgresql"}}
}

// refuse rejects the settings of the embedded quorum.
func refuse(scheme string, cfg *config.Config) error {
	if cfg.Mode != "" && cfg.Mode != string(hustings.ModeQuorum) {
		return cfg.Refuse(scheme+" allows one leader or none", "mode")
	}
	return cmp.Or(
		cfg.Refuse("members have no peers, ports or votes of their own under "+scheme,
			"peers", "join", "lost", "listen", "secret-file", "data-dir", "max-ttl", "witness"),
		cfg.Refuse("fleets are kept apart by --election, and by --etcd-prefix, the namespace or the database", "cluster"),
		cfg.Refuse("candidates lead in the order in which they queue under "+scheme, "priority-command"),
	)
}
