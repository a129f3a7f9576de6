// Package spin runs SPIN and "hustings check" on the same elections. It is all
// benchmarks, which need Linux, spin and gcc:
//
//	go test -run '^$' -bench . -benchtime 1x ./spin
//
// A figure whose unit starts with "spin-" is SPIN's. Its times leave out the
// compiler, which has a figure of its own, while those of hustings cover the
// whole command. SPIN uses one core and hustings all, so both wall and CPU time
// are compared. Each ratio is hustings's figure over SPIN's.
package spin
