// Package runtest holds the tests and benchmarks of "hustings run", which see it
// as an operator does: real processes, real signals, and a shell script for a
// command. They need Linux.
package runtest
