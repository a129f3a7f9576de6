// Package drivertest is the conformance suite for an arbiter: what an election
// promises, whichever arbiter it stands on.
//
// Besides the contract of package driver, it expects an arbiter without ranks to
// choose the candidate that has waited longest, and a leader's report to list the
// waiting candidates and name the next in line. The scenarios on claims are skipped
// for an arbiter that records none.
package drivertest

import (
	"testing"
	"testing/synctest"
)

// Run runs every scenario, in parallel and each on a new bed. They mostly wait, so
// a high -test.parallel saves time.
func Run(t *testing.T, newBed func(testing.TB) Bed) {
	for name, scenario := range suite {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(NewFleet(t, newBed(t)))
		})
	}
}

// RunVirtual is [Run] in the virtual time of package synctest, for an arbiter that
// lives in memory. Its members need a Clock that is built on [time.Now].
func RunVirtual(t *testing.T, newBed func(testing.TB) Bed) {
	for name, scenario := range suite {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { scenario(NewFleet(t, newBed(t))) })
		})
	}
}
