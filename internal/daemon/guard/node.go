//go:build linux || darwin || freebsd || openbsd

package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cluster/clock"
)

// A guard that is overdue gets this many rounds to report before it is replaced.
// It may be blameless: a node that wakes from a freeze finds it overdue too.
const (
	overdueRounds = 25
	overduePause  = 10 * time.Millisecond
)

// Job is the node's side of a guarded command. It makes this process adopt
// orphans, and pass USR1, USR2 and WINCH to the command while that runs. It is
// not safe for concurrent use.
type Job struct {
	config  Config
	path    string
	alarm   *alarm
	reaper  *reaper
	guard   *guardProcess
	signals chan os.Signal
}

// New finds the command and starts its guard, ahead of any election.
func New(config Config) (*Job, error) {
	path, err := exec.LookPath(config.Command[0])
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		return nil, fmt.Errorf("%w: cannot run %q: %w", hustings.ErrConfig, failure.Name, failure.Err)
	}
	if err := adoptOrphans(); err != nil {
		return nil, err
	}
	j := &Job{config: config, path: path, signals: make(chan os.Signal, 8)}
	if j.alarm, err = newAlarm(); err != nil {
		return nil, err
	}
	if j.guard, err = startGuard(config.Env); err != nil {
		j.alarm.close()
		return nil, err
	}
	j.reaper = startReaper()
	signal.Notify(j.signals, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH)
	return j, nil
}

// Close ends the guard. Run must have returned.
func (j *Job) Close() {
	signal.Stop(j.signals)
	j.guard.end()
	j.reaper.stop()
	j.alarm.close()
}

// Run runs the command until it exits or ctx ends or the term is lost, and
// returns only when its whole tree is gone. The error is an [*Exit] if the
// command ended by itself, even with code 0.
func (j *Job) Run(ctx context.Context, tenure Tenure) error {
	if err := j.replaceDeadGuard(); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return nil
	}
	for len(j.signals) > 0 {
		<-j.signals // it came while there was no command, and might kill a new one
	}
	term, deadline := tenure.Term, tenure.Term.Deadline()
	j.guard.send(order{Deadline: deadline, Start: &launch{j.path, j.config.Command, tenure.Env, term.Grace(), tenure.Ticket}})
	result := j.follow(ctx, tenure, deadline)

	if result.Lapsed {
		term.Lose()
	}
	if result.Killed {
		tenure.Log.Warn("the command did not end in time, and was killed")
	}
	if result.Exit != nil {
		return result.Exit
	}
	return nil
}

func (j *Job) replaceDeadGuard() error {
	select {
	case <-j.guard.gone:
	default:
		return nil
	}
	guard, err := startGuard(j.config.Env)
	if err == nil {
		j.guard = guard
	}
	return err
}

// follow keeps the guard told of the term until the tree is gone, and does the
// guard's work if the guard does not.
func (j *Job) follow(ctx context.Context, tenure Tenure, deadline time.Duration) outcome {
	term := tenure.Term
	margin := killMargin(term.Grace())
	command, overdue, due := 0, 0, deadline-margin
	// On a goroutine of its own, as a log can block.
	complain := func() {
		tenure.Log.Error("a process of the command outlives KILL: it is another user's, or stuck in the kernel")
	}
	takeOver := func() {
		defer time.AfterFunc(stuckAfter, complain).Stop()
		j.guard.end()
		j.reaper.endOrphans(command)
	}
	defer func() {
		// Unwinding releases the lease and kills the guard.
		if bug := recover(); bug != nil {
			takeOver()
			panic(bug)
		}
	}()
	for stop := ctx.Done(); ; {
		j.alarm.set(due)
		select {
		case <-term.Extended():
			j.guard.send(order{Deadline: term.Deadline()})
		case received := <-j.signals:
			if number, ok := received.(syscall.Signal); ok {
				j.guard.offer(order{Deadline: term.Deadline(), Signal: number})
			}
		case <-stop:
			stop = nil
			j.guard.send(j.stopOrder(term))
		case r, alive := <-j.guard.reports:
			switch {
			case !alive:
				takeOver() // first, as a log can block
				tenure.Log.Error("the guard died or hung, so the node ended the command")
				return outcome{Lapsed: true}
			case r.Outcome != nil:
				r.Outcome.Lapsed = r.Outcome.Lapsed || overdue > 0
				return *r.Outcome
			case r.Stuck:
				go complain()
			}
			if command = r.Command; overdue == 0 {
				due = r.Held - margin
			}
		case <-j.alarm.rings:
			if clock.System() < due {
				continue
			}
			term.Lose()
			killTree(j.guard.process.Pid, command)
			if overdue++; overdue > overdueRounds {
				j.guard.kill()
			}
			due = clock.System() + overduePause
		}
	}
}

func (j *Job) stopOrder(term hustings.Lease) order {
	stop := order{Deadline: term.Deadline(), Stop: true}
	if errors.Is(term.Cause(), hustings.ErrLost) {
		stop.KillAt = stop.Deadline - killMargin(term.Grace())
	} else {
		now := clock.System()
		stop.KillAt = now + min(j.config.StopTimeout, never-now-1)
	}
	return stop
}
