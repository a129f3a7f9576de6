package hustings

import (
	"log/slog"
	"net"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/internal/common/transport"
)

// Config describes one member of a cluster. Only Peers is required on loopback;
// a real network also needs a Secret or certificates.
type Config struct {
	// Name is this member's key in Peers. The default is the host name. No two
	// live processes may share one.
	Name string
	// Peers maps the name of every voter, this one included, to its HOST:PORT.
	// A majority must be up: three voters survive one failure and five survive
	// two. The limit is 15. Host names are resolved at every dial.
	Peers map[string]string
	// Cluster names the cluster, and keeps others out. The default is "default".
	Cluster string

	// Listen is the address to bind. The default is this member's port on all
	// interfaces, or on loopback if every peer is written as loopback.
	Listen string
	// Listener, if set, is used instead of Listen. The node closes it.
	Listener net.Listener

	// Secret is shared by all members, and has at least 16 bytes.
	Secret []byte
	// OtherSecrets are accepted from peers as well, while Secret is being changed.
	OtherSecrets [][]byte
	// CertFile, KeyFile and CAFile are PEM files, used instead of a secret. They
	// are read for each connection, so a renewal needs no restart.
	CertFile, KeyFile, CAFile string
	// Insecure lets anybody who can reach the port join. Without it, a secret or
	// certificates, the node binds and dials only loopback.
	Insecure bool

	// DataDir is where this member stores its promises. With one on every
	// member, tokens rise even if wall clocks disagree or step back. It may be
	// emptied while the member is down, but never restored, copied, or used
	// again after a run without it.
	DataDir string

	// TTL is the length of a lease, and so about the time that it takes to
	// replace a leader that dies. A leader renews ten times in each, and rides
	// out a stall of half of it. The default is 2s; the range is 50ms to 1h.
	TTL time.Duration
	// MaxTTL is the longest lease that this member grants, and how long it waits
	// before it votes when it starts without stored state. The default is TTL.
	// To lengthen the TTL, first raise MaxTTL on every member. To shorten it,
	// keep MaxTTL as it was until every member has the new TTL.
	MaxTTL time.Duration

	// Mode is what to prefer when no majority can be reached. All members must
	// agree. The default is [ModeQuorum].
	Mode Mode
	// Witness marks a member that only votes: [Election.Lead] is an error.
	Witness bool
	// Logger gets a line for each change, and none while all is steady. The
	// default is [slog.Default]. A handler that blocks holds nothing up: it loses
	// lines, and is told how many.
	Logger *slog.Logger
}

// Mode chooses between no leader and several, when members cannot all talk.
type Mode string

const (
	// ModeQuorum never has two leaders, and has none without a majority.
	ModeQuorum Mode = quorum.ModeQuorum
	// ModeAvailable has a leader in every group that can talk, down to one
	// survivor. It gives no exclusion, and its tokens fence nothing. When groups
	// meet, the lesser leader's work is stopped with [ErrLost].
	ModeAvailable Mode = quorum.ModeAvailable
)

// Start binds the member's port and begins to vote. It waits for no peer. It is
// [Open] with the embedded quorum as the arbiter.
func Start(config Config) (*Node, error) {
	started, err := quorum.Start(quorum.Config{
		Member:  driver.Member{Name: config.Name, TTL: config.TTL, Logger: config.Logger},
		Cluster: config.Cluster, Peers: config.Peers,
		Listen: config.Listen, Listener: config.Listener,
		Security: transport.Security{
			Secret: config.Secret, OtherSecrets: config.OtherSecrets, Insecure: config.Insecure,
			CertFile: config.CertFile, KeyFile: config.KeyFile, CAFile: config.CAFile,
		},
		DataDir: config.DataDir, MaxTTL: config.MaxTTL,
		Mode: string(config.Mode), Witness: config.Witness,
	})
	if err != nil {
		return nil, err
	}
	return Open(started)
}
