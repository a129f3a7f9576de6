package ownarbiter

import (
	"context"
	"flag"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/driver/drivertest"
)

var flaw = flag.String("flaw", "", "a mistake for the arbiter to make")

func TestConforms(t *testing.T) {
	drivertest.RunVirtual(t, func(tb testing.TB) drivertest.Bed {
		return bed{tb, &server{rows: map[string]*row{}, cut: map[string]bool{}, flaw: *flaw}}
	})
}

func TestTheSuiteFailsAFlawedArbiter(t *testing.T) {
	for flaw, complaint := range map[string]string{
		"expires early":  "b began while a still led",
		"repeats tokens": "the token of b, 1, is not above 1",
		"forgets claims": "want the tick has been claimed",
		"never releases": "the lease was not released",
	} {
		output, err := exec.Command(os.Args[0], "-test.run", "TestConforms", "-flaw", flaw).CombinedOutput()
		if err == nil || !strings.Contains(string(output), complaint) {
			t.Errorf("an arbiter that %s should fail with %q, and gave %v:\n%s", flaw, complaint, err, output)
		}
	}
}

type bed struct {
	tb     testing.TB
	server *server
}

func (b bed) Start(name string, log *slog.Logger) *hustings.Node {
	origin := time.Now().Add(-time.Hour)
	virtual := func() driver.Instant { return time.Since(origin) }
	open, stop := context.WithCancel(context.Background())
	node, err := hustings.Open(&arbiter{
		server: b.server, open: open, close: stop,
		member: driver.Member{Name: name, TTL: drivertest.TTL, Logger: log, Clock: virtual},
	})
	if err != nil {
		b.tb.Fatal(err)
	}
	return node
}

func (b bed) Cut(name string)  { b.setCut(name, true) }
func (b bed) Heal(name string) { b.setCut(name, false) }

func (b bed) setCut(name string, cut bool) {
	b.server.mutex.Lock()
	defer b.server.mutex.Unlock()
	b.server.cut[name] = cut
}
