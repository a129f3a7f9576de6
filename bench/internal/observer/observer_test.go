package observer

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings/bench/internal/candidate"
)

// fake answers the observer as a candidate would.
type fake struct {
	*Member
	output         io.Writer
	leads, certain atomic.Bool
}

func watchFake(t *testing.T, o *Observer, name string) *fake {
	questions, input := io.Pipe()
	answers, output := io.Pipe()
	t.Cleanup(func() { input.Close() })
	f := &fake{Member: o.Watch(name, input, answers), output: output}
	go func() {
		defer output.Close()
		for lines := bufio.NewScanner(questions); lines.Scan(); {
			verb, number, _ := strings.Cut(lines.Text(), " ")
			word := candidate.No
			if f.leads.Load() && (verb == candidate.Ask || f.certain.Load()) {
				word = candidate.Yes
			}
			fmt.Fprintln(output, word, number)
		}
	}()
	return f
}

func (f *fake) elect() {
	f.leads.Store(true)
	fmt.Fprintln(f.output, candidate.Elected)
	synctest.Wait()
}

func TestOverlap(t *testing.T) {
	for _, test := range []struct {
		name    string
		lingers time.Duration
		certain bool
		want    Overlap
	}{
		{"the old leader knows", 0, false, Overlap{}},
		{"it finds out late", 51 * time.Millisecond, false, Overlap{Claimed: true, Lasted: 50 * time.Millisecond}},
		{"it never finds out", time.Hour, true, Overlap{Claimed: true, Verified: true, Lasted: Patience}},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var o Observer
				a, b := watchFake(t, &o, "a"), watchFake(t, &o, "b")
				a.elect()
				old, _ := o.Leader(t.Context())
				b.elect()
				a.certain.Store(test.certain)
				defer time.AfterFunc(test.lingers, func() { a.leads.Store(false) }).Stop()
				synctest.Wait()

				successor, _ := o.Successor(t.Context(), old)
				got, err := o.Overlap(t.Context(), successor, func() {})
				if err != nil || successor.Member != b.Member || got != test.want {
					t.Errorf("%s succeeds with %+v, %v; want b with %+v", successor.Member.Name, got, err, test.want)
				}
			})
		})
	}
}

func TestABriefLeaderIsNeitherLeaderNorSuccessor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var o Observer
		a, b, c := watchFake(t, &o, "a"), watchFake(t, &o, "b"), watchFake(t, &o, "c")
		a.elect()
		b.elect()
		b.leads.Store(false)
		leader, _ := o.Leader(t.Context())
		c.elect()
		if successor, _ := o.Successor(t.Context(), leader); leader.Member != a.Member || successor.Member != c.Member {
			t.Errorf("%s and then %s, want a and then c", leader.Member.Name, successor.Member.Name)
		}
	})
}
