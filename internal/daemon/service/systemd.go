package service

import (
	"context"
	"log/slog"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/hustings/hustings"
)

// notifySystemd keeps systemd, if it is listening, informed until ctx ends. A
// member is ready once it has started: it cannot wait for a leader, because
// that may take the members whose units start after it.
func notifySystemd(ctx context.Context, stopping <-chan struct{}, node *hustings.Node, election *hustings.Election, log *slog.Logger) {
	listening, err := daemon.SdNotify(false, daemon.SdNotifyReady)
	if err != nil {
		log.Warn("cannot notify systemd", "error", err)
	}
	if !listening {
		return
	}
	var beats <-chan time.Time
	if limit, err := daemon.SdWatchdogEnabled(false); err != nil {
		log.Warn("cannot read systemd's watchdog settings", "error", err)
	} else if limit > 0 {
		beats = time.Tick(limit / 3)
	}
	// A notice that is lost is made good by the next, or by the watchdog.
	notify := func(state string) { _, _ = daemon.SdNotify(false, state) }
	leaders := election.Watch(ctx)
	for {
		select {
		case <-beats:
			if node.Alive() {
				notify(daemon.SdNotifyWatchdog)
			}
		case <-stopping:
			stopping = nil
			notify(daemon.SdNotifyStopping)
		case leader, open := <-leaders:
			switch {
			case !open:
				notify(daemon.SdNotifyStopping)
				return
			case leader.Name == "":
				notify("STATUS=no leader")
			default:
				notify("STATUS=" + leader.Name + " leads")
			}
		}
	}
}
