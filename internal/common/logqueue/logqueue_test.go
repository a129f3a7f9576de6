package logqueue

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/slogtest"
	"testing/synctest"
	"time"
)

// sink keeps lines, without their time and level. Each must first pass its gate.
type sink struct {
	gate  func() error
	lines []string
}

func (s *sink) Write(text []byte) (int, error) {
	if err := s.gate(); err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(strings.TrimSpace(string(text)), "msg=")
	s.lines = append(s.lines, line)
	return len(text), nil
}

func open(gate func() error) (*slog.Logger, *Queue, *sink) {
	s := &sink{gate: gate}
	log, queue := New(slog.New(slog.NewTextHandler(s, nil)))
	return log, queue, s
}

const notice = `"log lines were lost, as the log was not taking them" lines=`

// A bubble also fails if a goroutine is left in it.
func TestAStuckLogLosesItsOldestLinesAndSaysSoInTheirPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := make(chan struct{})
		log, queue, s := open(func() error { <-read; return nil })
		log.Info("first")
		synctest.Wait()
		want := []string{"first", notice + "7"}
		for i := range mostWaiting + 7 {
			if log.With("i", i).Info("next"); i >= 7 {
				want = append(want, fmt.Sprint("next i=", i))
			}
		}
		began := time.Now()
		queue.Flush()
		queue.Flush()
		if took := time.Since(began); took != linePatience || queue.Lost() != 7 {
			t.Errorf("two flushes took %v, and %d lines are lost", took, queue.Lost())
		}
		close(read)
		synctest.Wait()
		if !slices.Equal(s.lines, want) {
			t.Errorf("got %d lines, beginning %q", len(s.lines), s.lines[:3])
		}
	})
}

func TestFlushWaitsForASlowLogButNotForEver(t *testing.T) {
	for lines, want := range map[int]time.Duration{4: 3600 * time.Millisecond, 100: flushPatience} {
		synctest.Test(t, func(t *testing.T) {
			log, queue, _ := open(func() error { time.Sleep(900 * time.Millisecond); return nil })
			for range lines {
				log.Info("line")
			}
			began := time.Now()
			if queue.Flush(); time.Since(began) != want {
				t.Errorf("%d lines were given %v", lines, time.Since(began))
			}
			time.Sleep(time.Hour)
		})
	}
}

func TestLinesThatCannotBeWrittenAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fault := io.ErrShortWrite
		log, queue, s := open(func() error { return fault })
		log.Info("one")
		log.Info("two")
		queue.Flush()
		fault = nil
		log.Info("three")
		queue.Flush()
		if !slices.Equal(s.lines, []string{notice + "2", "three"}) || queue.Lost() != 2 {
			t.Errorf("got %q, with %d lost", s.lines, queue.Lost())
		}
	})
}

func TestALogHasOneQueue(t *testing.T) {
	log, queue := New(nil)
	if _, again := New(log.With("election", "jobs")); again != queue {
		t.Error("a queue was put before a queue")
	}
}

func TestItIsAProperHandler(t *testing.T) {
	var text strings.Builder
	log, queue := New(slog.New(slog.NewJSONHandler(&text, nil)))
	slogtest.Run(t, func(*testing.T) slog.Handler { text.Reset(); return log.Handler() }, func(t *testing.T) (got map[string]any) {
		queue.Flush()
		if err := json.Unmarshal([]byte(text.String()), &got); err != nil {
			t.Fatal(err)
		}
		return got
	})
}
