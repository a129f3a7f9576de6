package instance

import "github.com/hustings/hustings/election"

// Spec describes an election in the words of the command line, each field as
// its flag. Only Algorithm is required. Package scenario resolves it.
type Spec struct {
	Algorithm        string `json:"algorithm"`
	Topology         string `json:"topology,omitempty"`
	Weight           string `json:"weight,omitempty"`
	Undirected       bool   `json:"undirected,omitempty"`
	LargestComponent bool   `json:"largest_component,omitempty"`
	IDs              string `json:"ids,omitempty"`
	Initiators       string `json:"initiators,omitempty"`
	Wave             string `json:"wave,omitempty"`
	Traversal        string `json:"traversal,omitempty"`
	Succession       string `json:"succession,omitempty"`
	Candidates       string `json:"candidates,omitempty"`
	Diameter         int    `json:"diameter,omitempty"`
	Seed             uint64 `json:"seed"` // of random ids, delays, losses and draws

	// The rest is for the simulator alone.
	Schedule string   `json:"schedule,omitempty"`
	Crash    []string `json:"crash,omitempty"`   // ID@TICK
	Recover  []string `json:"recover,omitempty"` // ID@TICK
	Notice   []string `json:"notice,omitempty"`  // ID@TICK
	Cut      []string `json:"cut,omitempty"`     // ID-ID@TICK
	Heal     []string `json:"heal,omitempty"`    // TICK
	Loss     float64  `json:"loss,omitempty"`
	Reorder  bool     `json:"reorder,omitempty"`
}

// Schedule says how long messages take.
type Schedule string

// The schedules.
const (
	LockStep Schedule = "lockstep" // one tick each
	Random   Schedule = "random"   // from one to RandomDelay ticks
)

// RandomDelay is the longest delay of the [Random] schedule.
const RandomDelay election.Duration = 10
