package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/status"
)

type other struct{ Backend }

func (other) Scheme() string             { return "other" }
func (other) Flags(flags *pflag.FlagSet) { flags.String("other-user", "", "") }

func TestPick(t *testing.T) {
	backends := Set{Quorum{}, other{}}
	for arguments, want := range map[string]string{
		"":                                   `picked ""`,
		"--arbiter other://x --other-user u": `picked "other"`,
		"--other-user u":                     "--other-user cannot be used: it is for --arbiter other://",
		"--arbiter other":                    "--arbiter must begin with other://",
		"--arbiter ://x":                     "--arbiter must begin with other://",
	} {
		var flags pflag.FlagSet
		loader := config.Bind(&flags, config.Client, backends.Flags)
		if err := flags.Parse(strings.Fields(arguments)); err != nil {
			t.Fatal(err)
		}
		cfg, err := loader.Load()
		if err != nil {
			t.Fatal(err)
		}
		picked, err := backends.Pick(cfg)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("picked %q", picked.Scheme())
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", arguments, got, want)
		}
	}
}

// draining is a cluster whose leader takes a minute to hand over.
type draining struct {
	Client
	asked time.Time
}

func (d *draining) Resign(context.Context, string) (uint64, error) {
	d.asked = time.Now()
	return 1, nil
}

func (d *draining) Status(context.Context, string) (status.Report, error) {
	if d.asked.IsZero() || time.Since(d.asked) < time.Minute {
		return status.Report{Leader: new("a"), Token: new(uint64(1))}, nil
	}
	return status.Report{Leader: new("b"), Token: new(uint64(2))}, nil
}

func TestAHandoverWaitsForTheWorkToDrainOrSaysThatItHasNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := HandOver(t.Context(), &draining{}, "")
		if err != nil || got.Resigned != "a" || got.Leader != "b" || got.ElapsedMs < 60_000 {
			t.Errorf("got %+v, %v", got, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = HandOver(ctx, &draining{}, "")
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "a was asked to resign, but its work has not stopped") {
			t.Errorf("got %v", err)
		}
	})
}
