// Package leasecheck runs the lease's real voter and holder in search of a
// breach of its promises.
package leasecheck

import (
	"context"
	"errors"
	"fmt"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/lab/checker/explore"
)

// The size of the cluster that is checked.
const (
	Voters     = 3
	Contenders = 2
)

// Bounds limits what the contenders do. Time, delay, loss, duplication, pauses
// and the voters' restarts have no bound.
type Bounds struct {
	TTL      lease.Duration `json:"ttl"`      // in ticks
	Tenures  int            `json:"tenures"`  // in all; the contenders take them in turn
	Requests int            `json:"requests"` // in each tenure: Acquires and Renews
}

// DefaultBounds returns the bounds of "hustings check lease".
func DefaultBounds() Bounds { return Bounds{TTL: 4, Tenures: 2, Requests: 2} }

func (b Bounds) validate() error {
	const maxTTL, maxTenures, maxRequests = 20, 4, 10
	switch {
	case b.TTL < 3 || b.TTL > maxTTL:
		return fmt.Errorf("the TTL is %d ticks, and must be from 3 to %d: a shorter lease cannot be renewed", b.TTL, maxTTL)
	case b.Tenures < 2 || b.Tenures > maxTenures:
		return fmt.Errorf("the number of tenures is %d, and must be from 2 to %d", b.Tenures, maxTenures)
	}
	if most := maxRequests / ((b.Tenures + 1) / Contenders); b.Requests < 2 || b.Requests > most {
		return fmt.Errorf("the number of requests is %d, and with %d tenures must be from 2 to %d", b.Requests, b.Tenures, most)
	}
	return nil
}

// Property is a promise of the lease.
type Property string

// The promises.
const (
	P1       Property = "P1"       // tenures never overlap
	P2       Property = "P2"       // tokens rise from tenure to tenure
	P3       Property = "P3"       // claimed ticks rise, so none is claimed twice
	Recovery Property = "recovery" // once all have the same settings, those are the terms, and somebody leads
)

// Violation is a run that breaks a promise.
type Violation struct {
	Property Property `json:"property"`
	Detail   string   `json:"detail"`
	Seed     uint64   `json:"seed,omitempty"` // of the walk that found it
	Steps    []Step   `json:"steps"`
}

func newViolation(broken Property, steps []Step) *Violation {
	return &Violation{Property: broken, Steps: steps, Detail: map[Property]string{
		P1:       "two tenures overlap",
		P2:       "a later tenure's token is no higher than an earlier one's",
		P3:       "a claimed tick is no higher than an earlier one",
		Recovery: "the faults are over, but a change does not finish or nobody leads",
	}[broken]}
}

// Step is one thing that happens in a run.
type Step struct {
	Tick int    `json:"time"`
	Text string `json:"text"`
}

// Walks counts the seeded walks of a check.
type Walks struct {
	Taken   int `json:"taken"`
	Stopped int `json:"stopped"` // early, at the case that the lease assumes away
	Tenures int `json:"tenures"` // that led
}

// Report is the outcome of a check: the output of --json.
type Report struct {
	explore.Summary
	Voters     int      `json:"voters"`
	Contenders int      `json:"contenders"`
	Bounds     Bounds   `json:"bounds"`
	Seen       []string `json:"seen"` // what happened in some run
	*Violation
}

// result is the outcome of one search, or of some walks.
type result struct {
	explore.Stats
	walks     Walks
	violation *Violation
	cutOff    error
	seen      sighting
}

// Run checks the lease.
func Run(ctx context.Context, bounds Bounds, _ explore.Limits) (Report, error) {
	if err := bounds.validate(); err != nil {
		return Report{}, err
	}
	r := walkSeeds(ctx, 1, 200)
	if r.cutOff == nil {
		r.cutOff = errors.New("only seeded walks were taken")
	}
	return Report{r.Summary(r.violation != nil, r.cutOff), Voters, Contenders, bounds, r.seen.words(), r.violation}, nil
}
