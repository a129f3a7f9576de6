package observer

import (
	"context"
	"slices"
	"time"

	"github.com/hustings/hustings/bench/internal/candidate"
)

const (
	// Patience is how long two leaders are watched before the observer gives up.
	Patience = 2 * time.Second
	pollGap  = 2 * time.Millisecond
)

// Overlap is what the observer saw of two members that led at once.
type Overlap struct {
	Claimed  bool          // by their local answers
	Verified bool          // even by the safest answer of the one that was replaced
	Lasted   time.Duration // at least; it stops growing at about Patience
}

// Overlap asks every other member that has ever been elected whether it leads.
// The questions are sent before wake is called, so that a frozen member finds them
// waiting, as it would a client's request.
//
// A yes counts only if the successor says yes afterwards with no new election, for
// then the successor led both before and after it. So clocks play no part.
func (o *Observer) Overlap(ctx context.Context, successor Announcement, wake func()) (Overlap, error) {
	type rival struct {
		*Member
		asked, verified Answer
	}
	var rivals []rival
	all, _ := o.Announcements()
	for _, a := range all {
		if a.Member != successor.Member && !slices.ContainsFunc(rivals, func(r rival) bool { return r.Member == a.Member }) {
			rivals = append(rivals, rival{a.Member, a.Member.Put(candidate.Ask), a.Member.Put(candidate.Verify)})
		}
	}
	began := time.Now()
	wake()

	var overlap Overlap
	for _, r := range rivals {
		var verified bool
		done := make(chan error, 1)
		go func() {
			var err error
			verified, err = o.bothLead(ctx, r.verified, successor)
			done <- err
		}()
		for answer := r.asked; overlap.Lasted < Patience; answer = r.Put(candidate.Ask) {
			both, err := o.bothLead(ctx, answer, successor)
			if err != nil {
				return Overlap{}, err
			}
			if !both {
				break
			}
			overlap.Claimed, overlap.Lasted = true, time.Since(began)
			time.Sleep(pollGap)
		}
		if err := <-done; err != nil {
			return Overlap{}, err
		}
		overlap.Verified = overlap.Verified || verified
	}
	return overlap, nil
}

func (o *Observer) bothLead(ctx context.Context, rival Answer, successor Announcement) (bool, error) {
	if leads, err := rival(ctx); !leads {
		return false, err
	}
	leads, err := successor.Member.Put(candidate.Ask)(ctx)
	all, _ := o.Announcements()
	reelected := slices.ContainsFunc(all[successor.heard:], func(a Announcement) bool { return a.Member == successor.Member })
	return leads && !reelected, err
}
