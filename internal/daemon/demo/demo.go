// Package demo fails a local cluster over in three ways, tells the story as it
// goes, and checks that no two members ever led at once.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hustings/hustings/internal/daemon/demo/local"
)

// The demo lasts about nine TTLs, and must end within its time limit.
const (
	DefaultTTL = time.Second
	LeastTTL   = 100 * time.Millisecond
	MostTTL    = 2 * time.Second
	timeLimit  = 25 * time.Second
)

// Spec describes the demo's cluster.
func Spec(ttl time.Duration) local.Spec { return local.Spec{Size: 5, TTL: ttl, Evidence: true} }

// Run plays the demo on a new cluster, and removes the cluster whatever happens.
func Run(ctx context.Context, spec local.Spec, out io.Writer) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("the demo's %v ran out", timeLimit))
	defer cancel()
	cluster, err := local.New(spec)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	s := &show{cluster: cluster, out: out}
	for _, act := range []func(context.Context) error{s.elect, s.resign, s.kill, s.freeze, s.wake, s.stop} {
		if err := act(ctx); err != nil {
			return fmt.Errorf("%w%s", err, lastWords(cluster))
		}
		if err := s.dwell(ctx); err != nil {
			return err
		}
	}
	s.heading("Check", "each member's own record of when it led, on the clock they share")
	return judge(out, cluster.Events(), cluster.Tenures())
}

type show struct {
	cluster *local.Cluster
	out     io.Writer
	acts    int
	frozen  *local.Member
	stopped bool
}

func (s *show) heading(title, format string, arguments ...any) {
	s.acts++
	fmt.Fprintf(s.out, "\n%d. %s: %s.\n", s.acts, title, fmt.Sprintf(format, arguments...))
}

func (s *show) say(format string, arguments ...any) {
	fmt.Fprintf(s.out, indent+format+"\n", arguments...)
}

// dwell lets a leader lead for longer than one lease, and the audience read.
func (s *show) dwell(ctx context.Context) error {
	if s.stopped {
		return nil
	}
	select {
	case <-time.After(s.cluster.Spec.TTL * 5 / 4):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// leader returns the member that was elected last, and its token.
func (s *show) leader() (*local.Member, uint64) {
	var latest local.Event
	for _, event := range s.cluster.Events() {
		if event.Elected() && event.Token > latest.Token {
			latest = event
		}
	}
	return s.cluster.Member(latest.Member), latest.Token
}

// replace does something to the leader, and reports who succeeds it and when.
func (s *show) replace(ctx context.Context, token uint64, after string, fault func() error) error {
	began := time.Now()
	if err := fault(); err != nil {
		return err
	}
	elected, err := s.cluster.Leader(ctx, token)
	if err != nil {
		return fmt.Errorf("nobody was elected after the %s: %w", after, err)
	}
	s.say("=> %s leads with token %d, %s after the %s", elected.Member, elected.Token, short(elected.Time.Sub(began)), after)
	return nil
}

func (s *show) elect(ctx context.Context) error {
	fmt.Fprintf(s.out, "A cluster of %d real processes, talking over TLS 1.3, with a lease of %v.\n", s.cluster.Spec.Size, s.cluster.Spec.TTL)
	return s.replace(ctx, 0, "start", func() error {
		if err := s.cluster.StartAll(); err != nil {
			return err
		}
		fmt.Fprintln(s.out)
		for _, m := range s.cluster.Members() {
			s.say("%s  %s  pid %d", m.Name, m.Address, m.PID())
		}
		s.heading("Elect", "a majority must grant the lease")
		s.say("A new member first waits out one lease, in case it has forgotten a vote.")
		for _, m := range s.cluster.Members() {
			if _, err := m.Said(ctx, "started"); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *show) resign(ctx context.Context) error {
	leader, token := s.leader()
	s.heading("Resign", "%s is asked to hand over", leader.Name)
	s.say("It stops work and gives the lease back, so nobody has to wait.")
	return s.replace(ctx, token, "request", func() error { return leader.Resign(ctx, "") })
}

func (s *show) kill(ctx context.Context) error {
	leader, token := s.leader()
	s.heading("Kill", "%s gets SIGKILL", leader.Name)
	s.say("The others cannot tell dead from slow, so they let its lease run out.")
	return s.replace(ctx, token, "kill", leader.Kill)
}

func (s *show) freeze(ctx context.Context) error {
	leader, token := s.leader()
	s.heading("Freeze", "%s gets SIGSTOP, as if its machine had paused", leader.Name)
	s.say("It stops while it believes that it leads. The three left are a majority.")
	s.frozen = leader
	return s.replace(ctx, token, "freeze", leader.Freeze)
}

func (s *show) wake(ctx context.Context) error {
	s.heading("Wake", `%s gets SIGCONT, with "do you lead?" already waiting for it`, s.frozen.Name)
	s.say("Nobody has told it that it was replaced, but it reads the clock first.")
	report, err := s.frozen.WakeAndAsk(ctx)
	if err != nil {
		return fmt.Errorf("%s did not answer when it woke: %w", s.frozen.Name, err)
	}
	if report.IsLeader {
		return fmt.Errorf("%s woke and claimed to lead, with token %d", s.frozen.Name, *report.Token)
	}
	s.say(`=> %s's very first answer is "not leading"`, s.frozen.Name)
	return nil
}

// stop ends the members, the leader last so that no election follows, and reads
// all that they have written.
func (s *show) stop(ctx context.Context) error {
	s.stopped = true
	leader, _ := s.leader()
	followers := slices.DeleteFunc(s.cluster.Members(), func(m *local.Member) bool { return m == leader })
	for _, m := range append(followers, leader) {
		if m.State() != local.Down {
			if err := m.Stop(ctx); err != nil {
				return err
			}
		}
		if _, err := m.Said(ctx, local.Ended); err != nil {
			return err
		}
	}
	return nil
}

// lastWords returns each member's latest line, to explain a failure.
func lastWords(cluster *local.Cluster) string {
	latest := map[string]string{}
	for _, event := range cluster.Events() {
		if event.Line != "" {
			latest[event.Member] = strings.TrimSpace(event.Line)
		}
	}
	var words strings.Builder
	for _, m := range cluster.Members() {
		if line := latest[m.Name]; line != "" {
			fmt.Fprintf(&words, "\n  %s last said: %s", m.Name, line)
		}
	}
	return words.String()
}
