// Package report keeps what was measured, and sets it out as Markdown and SVG.
package report

import (
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// Version is that of the results file.
const Version = 2

// Run is all that one run of the command measured.
type Run struct {
	Version  int               `json:"version"`
	Commit   string            `json:"commit"`
	Machine  string            `json:"machine"`
	Software string            `json:"software"`
	Busy     float64           `json:"busy_before"` // the share of the processors in use just before
	Seconds  float64           `json:"seconds"`
	Sections map[string]Result `json:"sections"`
}

// Result is what one section measured.
type Result struct {
	Failures []string `json:"failures,omitempty"`
	Rows     []Row    `json:"rows"`
}

// Row is one system set up in one way, or one case of a Go benchmark.
type Row struct {
	Name      string        `json:"name"`
	Timeout   time.Duration `json:"timeout_ns,omitempty"`
	Default   bool          `json:"default,omitempty"` // the timeout is the system's own
	Nodes     int           `json:"nodes,omitempty"`
	RoundTrip time.Duration `json:"round_trip_ns,omitempty"`
	Trials    int           `json:"trials"` // that were begun
	// Values holds, by unit, one value for each trial that ended. A Go benchmark
	// gives only one in all.
	Values map[string]Sample `json:"values"`
}

// Ended returns how many of the row's trials gave values.
func (r Row) Ended() (trials int) {
	for _, sample := range r.Values {
		trials = max(trials, len(sample))
	}
	return trials
}

// Save writes a run to a file.
func Save(path string, run Run) error {
	text, err := json.Marshal(run)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}

// Load reads what Save wrote.
func Load(path string) (Run, error) {
	var run Run
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &run)
	}
	if err == nil && run.Version != Version {
		err = fmt.Errorf("its version is %d, not %d", run.Version, Version)
	}
	if err != nil {
		return Run{}, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return run, nil
}
