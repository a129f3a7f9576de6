package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingstest"
)

const ttl, stopTimeout = 2 * time.Second, 10 * time.Second

// talk is a program's end of the pipes to member a, on virtual time.
type talk struct {
	*hustingstest.Cluster
	t       *testing.T
	program *Program
	input   *io.PipeWriter
	output  *json.Decoder
	ends    chan bool // what each call of Work has returned
}

type line struct {
	Event, Cause string
	Token        uint64
}

func inTalk(t *testing.T, test func(*talk)) {
	synctest.Test(t, func(t *testing.T) {
		cluster := hustingstest.New(hustingstest.Config{TTL: ttl})
		defer cluster.Close()
		election, err := cluster.Node("a").Election("job")
		if err != nil {
			t.Fatal(err)
		}
		orders, input := io.Pipe()
		defer input.Close()
		output, events := io.Pipe()
		program := New(Config{orders, events, stopTimeout, slog.New(slog.NewTextHandler(t.Output(), nil)), election.Resign})
		defer program.Close()
		defer output.Close()
		c := &talk{cluster, t, program, input, json.NewDecoder(output), make(chan bool, 100)}
		go func() {
			_ = election.Lead(program.Present(), func(ctx context.Context, tenure hustings.Tenure) error {
				c.ends <- program.Work(ctx, tenure)
				return nil
			})
		}()
		test(c)
	})
}

// hear requires an event, with nothing before it but renewals.
func (c *talk) hear(event string) line {
	c.t.Helper()
	for limit := time.Now().Add(time.Minute); ; {
		var l line
		if err := c.output.Decode(&l); err != nil || l.Event != event && l.Event != "renewed" || time.Now().After(limit) {
			c.t.Fatalf("got %+v (%v), and not %s", l, err, event)
		}
		if l.Event == event {
			return l
		}
	}
}

func (c *talk) say(text string) {
	c.t.Helper()
	if _, err := io.WriteString(c.input, text); err != nil {
		c.t.Fatal(err)
	}
	synctest.Wait()
}

// ended requires how many tenures have ended so far.
func (c *talk) ended(tenures int) {
	c.t.Helper()
	if synctest.Wait(); len(c.ends) != tenures {
		c.t.Fatalf("%d tenures have ended, not %d", len(c.ends), tenures)
	}
}

func TestTheLeaseIsKeptUntilDone(t *testing.T) {
	inTalk(t, func(c *talk) {
		first := c.hear("elected")
		c.say("\ufeff\r\nnonsense\ndone 0\ndone 7\ndone soon\n Resign \r\n")
		if stop := c.hear("stop"); stop.Cause != "resigned" || stop.Token != first.Token {
			c.t.Errorf("%+v followed %+v", stop, first)
		}
		for began := time.Now(); time.Since(began) < 2*ttl; {
			c.hear("renewed")
		}
		c.ended(0)
		c.say("DONE\r\n")
		c.ended(1)

		// Nobody else campaigns. Work may also end without being told to.
		c.say(fmt.Sprintf("done %d\n", c.hear("elected").Token))
		c.ended(2)
		c.hear("elected")
	})
}

func TestWithoutDoneTheLeaseRunsOut(t *testing.T) {
	inTalk(t, func(c *talk) {
		c.hear("elected")
		c.say("resign\n")
		began := time.Now()
		if <-c.ends; time.Since(began) < stopTimeout+ttl*3/4 || time.Since(began) > stopTimeout+ttl {
			c.t.Errorf("the lease was released after %v", time.Since(began))
		}
	})
}

func TestALateDoneLeavesTheNextTenureAlone(t *testing.T) {
	for _, form := range []string{"done\n%.0s", "done %s\n"} {
		inTalk(t, func(c *talk) {
			first := c.hear("elected")
			c.Partition("a")
			if stop := c.hear("stop"); stop.Cause != "lost" {
				c.t.Errorf("got %+v", stop)
			}
			c.Heal()
			second := c.hear("elected")
			c.say("resign\n")
			c.say(fmt.Sprintf(form, fmt.Sprint(first.Token)))
			c.ended(1)
			c.say(fmt.Sprintf(form, fmt.Sprint(second.Token)))
			c.ended(2)
		})
	}
}

func TestAProgramThatHasGoneReleasesNothing(t *testing.T) {
	for reason, leave := range map[string]func(*talk){
		ErrGone.Error():    func(c *talk) { c.input.Close() },
		errDeaf.Error():    func(*talk) {},
		"up to 4096 bytes": func(c *talk) { c.say(strings.Repeat("x", longestLine)) },
	} {
		inTalk(t, func(c *talk) {
			c.hear("elected")
			leave(c)
			if ended := <-c.ends; ended || !strings.Contains(context.Cause(c.program.Present()).Error(), reason) {
				c.t.Errorf("%s: ended is %v, because %v", reason, ended, context.Cause(c.program.Present()))
			}
		})
	}
}

func TestDoneCountsAsTheLastLine(t *testing.T) {
	inTalk(t, func(c *talk) {
		c.hear("elected")
		c.say("done")
		c.input.Close()
		if ended := <-c.ends; !ended || !errors.Is(context.Cause(c.program.Present()), ErrGone) {
			c.t.Errorf("ended is %v, because %v", ended, context.Cause(c.program.Present()))
		}
	})
}
