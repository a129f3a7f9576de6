//go:build linux && slow

package runtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/status"
)

// These follow docs/cluster/production.md, step by step.

// busy writes to the ledger about a hundred times a second.
const busy = `announce; while :; do sleep 0.01 & wait $!; note working; done`

// outage is the longest pause in the work that passes for a handover. One that
// waited for a lease to run out would take nearly twice as long, or more.
const outage = ttl / 2

// underLoad makes a change while the command works and every member is asked for
// its status, and demands that the work neither pauses nor overlaps.
func (r *rig) underLoad(change func()) {
	r.tb.Helper()
	first := r.begin()
	r.settle(ttl)
	if pauses := r.pauses(change); len(pauses) > 0 {
		r.tb.Errorf("the work paused for %v", pauses)
	}
	r.started(first.token) // the change did move the work
	for _, event := range r.Events() {
		if strings.Contains(event.Line, "leadership lost") || strings.Contains(event.Line, "will not get its vote") {
			r.tb.Errorf("%s said %s", event.Member, event.Line)
		}
	}
	r.judge()
}

// pauses makes a change while every member is asked for its status, and returns
// the outages in the work meanwhile.
func (r *rig) pauses(change func()) (outages []time.Duration) {
	ctx, stop := context.WithCancel(r.tb.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() {
		for again := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-again {
			for _, m := range r.Members() {
				_, _ = m.Status(ctx) // it may be restarting
			}
		}
	})
	load.Go(func() {
		size, grew := int64(0), time.Now()
		for again := time.Tick(5 * time.Millisecond); ; <-again {
			now, over := time.Now(), ctx.Err() != nil
			if ledger, err := os.Stat(r.path("ledger")); over || err == nil && ledger.Size() > size {
				if pause := now.Sub(grew); pause >= outage {
					outages = append(outages, pause)
				}
				if over {
					return
				}
				size, grew = ledger.Size(), now
			}
		}
	})
	change()
	stop()
	load.Wait()
	return outages
}

// settle waits as an operator does between two restarts: for the longest lease,
// and until every running member can vote, knows the leader and hears the others.
func (r *rig) settle(longestLease time.Duration) {
	r.tb.Helper()
	over := time.Now().Add(longestLease)
	for _, m := range r.running() {
		r.Until(m.Name, func(report status.Report) bool {
			return time.Now().After(over) && report.Ready && report.Leader != nil && !slices.ContainsFunc(report.Members, func(peer status.Member) bool {
				return !peer.Reachable && r.Member(peer.Name).State() == local.Running
			})
		})
	}
}

func (r *rig) running() []*local.Member {
	return slices.DeleteFunc(r.Members(), func(m *local.Member) bool { return m.State() != local.Running })
}

// roll restarts each running member in turn, with an edit.
func (r *rig) roll(longestLease time.Duration, edit func(*local.Member), except ...string) {
	r.tb.Helper()
	for _, m := range r.running() {
		if slices.Contains(except, m.Name) {
			continue
		}
		r.Must(m.Stop(r.Context()))
		edit(m)
		r.Must(m.Start())
		r.Until(m.Name, func(status.Report) bool { return true })
		r.settle(longestLease)
	}
}

func (r *rig) expectVoters(voters []string) {
	r.tb.Helper()
	for _, name := range voters {
		r.Until(name, func(report status.Report) bool { return report.ListsAgree && len(report.Members) == len(voters) })
	}
}

// addVoter starts the newcomer first, so that it votes before anyone counts on it.
func (r *rig) addVoter(name string, voters ...string) {
	r.tb.Helper()
	newcomer, err := r.Add(name)
	r.Must(err)
	newcomer.Voters = slices.Concat(voters, []string{name})
	r.Must(newcomer.Start())
	r.Until(name, func(report status.Report) bool { return report.Ready })
	r.roll(ttl, func(m *local.Member) { m.Voters = newcomer.Voters }, name)
	r.expectVoters(newcomer.Voters)
}

// removeVoter stops the leaver last, as the old list needs its vote until it is retired.
func (r *rig) removeVoter(name string, voters ...string) {
	r.tb.Helper()
	r.roll(ttl, func(m *local.Member) { m.Voters = voters }, name)
	for _, voter := range voters {
		r.Until(voter, func(report status.Report) bool { return report.ListsAgree })
	}
	r.Must(r.Member(name).Stop(r.Context()))
	r.settle(ttl)
	r.expectVoters(voters)
}

func listed(t *testing.T, spec local.Spec) *rig {
	t.Helper()
	t.Parallel()
	r := prepare(t, spec, busy)
	peers := r.Peers()
	for _, m := range r.Members() {
		m.Voters = peers.Names()
	}
	return r
}

func TestRollingAddAVoter(t *testing.T) {
	r := listed(t, local.Spec{Size: 3, Disk: true})
	r.underLoad(func() { r.addVoter("d", "a", "b", "c") })
}

func TestRollingRemoveAVoter(t *testing.T) {
	r := listed(t, local.Spec{Size: 4, Disk: true})
	r.underLoad(func() { r.removeVoter("a", "b", "c", "d") })
}

func TestRollingReplaceAVoter(t *testing.T) {
	r := listed(t, local.Spec{Size: 3})
	r.underLoad(func() {
		r.addVoter("d", "a", "b", "c")
		r.removeVoter("a", "b", "c", "d")
	})
}

func TestRollingFromThreeVotersToFiveInOneRoll(t *testing.T) {
	r := listed(t, local.Spec{Size: 3, Disk: true})
	five := []string{"a", "b", "c", "d", "e"}
	r.underLoad(func() {
		var newcomers []*local.Member
		for _, name := range five[3:] {
			m, err := r.Add(name)
			r.Must(err)
			m.Voters, newcomers = five, append(newcomers, m)
		}
		for _, m := range newcomers {
			r.Must(m.Start())
		}
		r.settle(ttl)
		r.roll(ttl, func(m *local.Member) { m.Voters = five }, five[3:]...)
		r.expectVoters(five)
	})
}

func TestRollingReplaceAVotersDisk(t *testing.T) {
	r := listed(t, local.Spec{Size: 3, Disk: true})
	r.underLoad(func() { r.roll(ttl, func(m *local.Member) { r.Must(os.RemoveAll(m.DataDir)) }) })
}

func (r *rig) expectTTL(want time.Duration) {
	r.tb.Helper()
	for _, m := range r.Members() {
		r.Until(m.Name, func(report status.Report) bool {
			return report.TTLMs == status.Milliseconds(want) && len(report.Warnings) == 0
		})
	}
}

const longTTL = 2 * ttl

func (r *rig) rollTTL(flags ...string) {
	r.tb.Helper()
	r.roll(longTTL, func(m *local.Member) { m.Flags = append(m.Flags, flags...) })
}

func TestRollingLengthenTheTTL(t *testing.T) {
	r := listed(t, local.Spec{Size: 3})
	r.underLoad(func() {
		r.rollTTL("--max-ttl", longTTL.String())
		r.rollTTL("--ttl", longTTL.String())
		r.expectTTL(longTTL)
	})
}

func TestRollingShortenTheTTL(t *testing.T) {
	r := listed(t, local.Spec{Size: 3, Flags: []string{"--ttl", longTTL.String()}})
	r.underLoad(func() {
		r.rollTTL("--max-ttl", longTTL.String(), "--ttl", ttl.String())
		r.rollTTL("--max-ttl", ttl.String())
		r.expectTTL(ttl)
	})
}

func TestRollingChangeTheTTLInOneRoll(t *testing.T) {
	for _, change := range [][2]time.Duration{{ttl, longTTL}, {longTTL, ttl}} {
		t.Run(fmt.Sprint(change[0], " to ", change[1]), func(t *testing.T) {
			r := listed(t, local.Spec{Size: 3, Flags: []string{"--ttl", change[0].String()}})
			r.begin()
			pauses := r.pauses(func() {
				r.rollTTL("--ttl", change[1].String())
				r.expectTTL(change[1])
			})
			if len(pauses) > 1 || slices.ContainsFunc(pauses, func(pause time.Duration) bool { return pause > longTTL+outage }) {
				t.Errorf("the work paused for %v; want at most one pause of the longer TTL", pauses)
			}
			r.judge()
		})
	}
}

func TestRollingRotateTheSecret(t *testing.T) {
	r := listed(t, local.Spec{Size: 3, Disk: true})
	old, next := r.SecretFile, r.path("next-secret")
	r.Must(os.WriteFile(next, []byte(config.NewSecret()), 0o600))
	r.underLoad(func() {
		for _, files := range [][]string{{old, next}, {next, old}, {next}} {
			r.roll(ttl, func(m *local.Member) { m.SecretFiles = files })
		}
		if output, code := r.Run("status", "--secret-file", old); code != 1 || !strings.Contains(output, "wrong secret") {
			t.Errorf("with the old secret: exit code %d:\n%s", code, output)
		}
	})
}

// The authority is replaced too, so that only renewed certificates can succeed.
func TestRollingRenewCertificatesWithoutARestart(t *testing.T) {
	r := listed(t, local.Spec{Size: 3, Disk: true})
	for _, authority := range []string{"old", "new"} {
		r.certify(authority, "")
	}
	r.trust("old")
	for _, m := range r.Members() {
		r.certify(m.Name, "old")
		m.SecretFiles = nil
		m.Flags = append(m.Flags, "--tls-cert", r.path(m.Name+".pem"), "--tls-key", r.path(m.Name+".key"), "--tls-ca", r.path("ca.pem"))
	}
	r.underLoad(func() {
		r.trust("old", "new")
		for _, m := range r.Members() {
			r.certify(m.Name, "new")
		}
		r.trust("new")

		// The leader's guard must use the new files to release, and the other two,
		// never restarted, to accept it and then the member that comes back.
		leader := r.started(0)
		r.Must(leader.Kill())
		r.started(leader.token)
		r.Must(leader.Start())
		r.settle(ttl)
	})
}

// certify makes a key and a certificate, which is an authority's if none signs it.
func (r *rig) certify(name, authority string) {
	r.tb.Helper()
	cmd := exec.Command("openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-days", "1",
		"-subj", "/CN="+name, "-keyout", name+".key", "-out", name+".pem")
	if authority != "" {
		cmd.Args = append(cmd.Args, "-CA", authority+".pem", "-CAkey", authority+".key",
			"-addext", "subjectAltName=DNS:"+name, "-addext", "basicConstraints=CA:FALSE")
	}
	cmd.Dir = r.shared
	if output, err := cmd.CombinedOutput(); err != nil {
		r.Must(fmt.Errorf("openssl: %w\n%s", err, output))
	}
}

func (r *rig) trust(authorities ...string) {
	r.tb.Helper()
	var bundle []byte
	for _, authority := range authorities {
		certificate, err := os.ReadFile(r.path(authority + ".pem"))
		r.Must(err)
		bundle = append(bundle, certificate...)
	}
	r.Must(os.WriteFile(r.path("ca.pem"), bundle, 0o600))
}
