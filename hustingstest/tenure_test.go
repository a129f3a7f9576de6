package hustingstest_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingstest"
)

func TestATenureEndsAsTheTestSays(t *testing.T) {
	for name, want := range map[string]struct {
		stop         func(*hustingstest.Tenure)
		cause, check error
		lost         bool
	}{
		"never":  {stop: func(*hustingstest.Tenure) { time.Sleep(time.Hour) }},
		"resign": {(*hustingstest.Tenure).Resign, hustings.ErrResigned, nil, false},
		"lose":   {(*hustingstest.Tenure).Lose, hustings.ErrLost, nil, true},
		"end":    {(*hustingstest.Tenure).End, hustings.ErrLost, hustings.ErrLost, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			tenure := hustingstest.NewTenure(t, 7)
			want.stop(tenure)
			lost := false
			select {
			case <-tenure.Lost():
				lost = true
			default:
			}
			cause, check := context.Cause(tenure.Context()), tenure.Check()
			if tenure.Token() != 7 || !errors.Is(cause, want.cause) || !errors.Is(check, want.check) || lost != want.lost {
				t.Errorf("%s: token %d, cause %v, check %v, lost %v", name, tenure.Token(), cause, check, lost)
			}
		})
	}
}

func TestATenureClaimsEachTickOnce(t *testing.T) {
	tenure, tick := hustingstest.NewTenure(t, 1), time.Now().Add(-time.Minute)
	first, second := tenure.Claim(t.Context(), tick), tenure.Claim(t.Context(), tick)
	tenure.Lose()
	if third := tenure.Claim(t.Context(), tick.Add(time.Second)); first != nil || !errors.Is(second, hustings.ErrClaimed) || !errors.Is(third, hustings.ErrLost) {
		t.Errorf("the claims gave %v, %v and %v", first, second, third)
	}
}
