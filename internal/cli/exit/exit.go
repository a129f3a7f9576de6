// Package exit carries a command's exit code in its error.
package exit

import "errors"

// The exit codes that scripts depend on.
const (
	OK        = 0
	Failed    = 1 // a failed election or a violated property
	BadInput  = 2
	Undecided = 3 // no verdict within the limits
)

// Error is an error with an exit code. With no Cause, nothing is printed.
type Error struct {
	Code  int
	Cause error
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return ""
	}
	return e.Cause.Error()
}

func (e *Error) Unwrap() error { return e.Cause }

// With returns an error that ends the program with code. The cause may be nil
// when the command has already said what went wrong.
func With(code int, cause error) error { return &Error{Code: code, Cause: cause} }

// Code returns the exit code for err. An error without one is bad input, as
// the errors of flag parsing are.
func Code(err error) int {
	if err == nil {
		return OK
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return BadInput
}
