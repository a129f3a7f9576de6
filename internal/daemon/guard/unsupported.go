//go:build !(linux || darwin || freebsd || openbsd)

package guard

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

var errUnsupported = fmt.Errorf(`%w: "hustings run" is not supported on %s; use "hustings node" with hooks, or the Go library`,
	errors.ErrUnsupported, runtime.GOOS)

// Job cannot be had on this system.
type Job struct{}

// New refuses.
func New(Config) (*Job, error) { return nil, errUnsupported }

// Run refuses.
func (*Job) Run(context.Context, Tenure) error { return errUnsupported }

// Close does nothing.
func (*Job) Close() {}

// Guard refuses.
func Guard(Release) error { return errUnsupported }
