package cluster

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// draining is a cluster whose leader takes a minute to hand over.
type draining struct {
	driver.Client
	asked time.Time
}

func (d *draining) Resign(context.Context, string, string, uint64) (uint64, error) {
	d.asked = time.Now()
	return 1, nil
}

func (d *draining) Status(context.Context, string, string) (status.Report, error) {
	if d.asked.IsZero() || time.Since(d.asked) < time.Minute {
		return status.Report{Leader: new("a"), Token: new(uint64(1))}, nil
	}
	return status.Report{Leader: new("b"), Token: new(uint64(2))}, nil
}

func TestAHandoverWaitsForTheWorkToDrainOrSaysThatItHasNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := handOver(t.Context(), &draining{}, "default", "", 0)
		if err != nil || got.Resigned != "a" || got.Leader != "b" || got.ElapsedMs < 60_000 {
			t.Errorf("got %+v, %v", got, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = handOver(ctx, &draining{}, "default", "", 0)
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "a was asked to resign, but its work has not stopped") {
			t.Errorf("got %v", err)
		}
	})
}
