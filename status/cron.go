package status

import "time"

// Cron is what a member of "hustings cron" knows of its schedule.
type Cron struct {
	Schedule string    `json:"schedule"`
	Zone     string    `json:"zone"`
	NextTick time.Time `json:"next_tick"`
	// LastTick is the latest tick that came to this member while it led, or nil.
	LastTick *Tick `json:"last_tick"`
	// LastRun is the latest tick that this member started, or nil.
	LastRun *Tick `json:"last_run"`
	// LastSuccess is the latest tick whose command exited with 0 on this member, or nil.
	LastSuccess *time.Time `json:"last_success"`
	// Outcomes counts this member's ticks, but for one that is running.
	Outcomes map[Outcome]uint64 `json:"outcomes"`
}

// Tick is one moment of a schedule, and what became of it.
type Tick struct {
	Time     time.Time `json:"time"`
	Outcome  Outcome   `json:"outcome"`
	ExitCode *int      `json:"exit_code"` // nil unless the command ended by itself
}

// Outcome is what became of a tick.
type Outcome string

// The outcomes.
const (
	Running   Outcome = "running"
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"  // the command ended with another code than 0
	Stopped   Outcome = "stopped" // the tenure ended first
	Skipped   Outcome = "skipped" // the last was still running
	Missed    Outcome = "missed"  // it was too late to start
	Taken     Outcome = "taken"   // it counted as claimed before this member came to it
)

// Outcomes are all of them.
func Outcomes() []Outcome {
	return []Outcome{Running, Succeeded, Failed, Stopped, Skipped, Missed, Taken}
}
