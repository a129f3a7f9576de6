// Package report keeps what was measured, and sets it out as Markdown.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Version is that of a results file.
const Version = 1

// Result is one run of one section.
type Result struct {
	Version  int      `json:"version"`
	Section  string   `json:"section"`
	Date     string   `json:"date"`
	Commit   string   `json:"commit"`
	Machine  string   `json:"machine"`
	Software string   `json:"software"`
	Busy     float64  `json:"busy_before"` // the share of the processors in use just before
	Seconds  float64  `json:"seconds"`
	Failures []string `json:"failures,omitempty"`
	Rows     []Row    `json:"rows"`
}

// Row is one system set up in one way, or one case of a Go benchmark.
type Row struct {
	Name    string        `json:"name"`
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	Default bool          `json:"default,omitempty"` // the timeout is the system's own
	Nodes   int           `json:"nodes,omitempty"`
	Trials  int           `json:"trials"` // that were begun
	// Values holds, by unit, one value for each trial that ended. A Go benchmark
	// gives only one in all.
	Values map[string]Sample `json:"values"`
}

// Save writes a result to its section's file.
func Save(dir string, result Result) error {
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, result.Section+".json"), append(text, '\n'), 0o644))
}

// Load reads a section's file. Without one, the result has no rows.
func Load(dir, section string) (Result, error) {
	path := filepath.Join(dir, section+".json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Result{Section: section}, nil
	}
	var result Result
	if err == nil {
		err = json.Unmarshal(text, &result)
	}
	if err == nil && result.Version != Version {
		err = fmt.Errorf("its version is %d, not %d", result.Version, Version)
	}
	if err != nil {
		return Result{}, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return result, nil
}
