package local

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// Event is one line from a member, or from the command that it runs.
type Event struct {
	Member string `json:"-"`
	PID    int    `json:"-"` // of the member's process
	Line   string `json:"-"`

	// A line that is not from the log has only the time when it was read.
	Time     time.Time `json:"time"`
	Level    string    `json:"level"`
	Message  string    `json:"msg"`
	Token    uint64    `json:"token"`
	Shard    string    `json:"shard"`
	ChosenBy string    `json:"chosen_by"`
}

// Elected reports whether the event is the start of a tenure.
func (e Event) Elected() bool { return e.Message == "elected" }

// Ended is the message of the event that follows a process's last line.
const Ended = "output ended"

// history is everything that the members have said.
type history struct {
	mutex   sync.Mutex
	events  []Event
	tenures map[tenureID]*Tenure
	grown   chan struct{} // closed at the next event; nil if nobody waits
}

func (h *history) read(member string, pid int, output io.ReadCloser) {
	defer output.Close()
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			h.take(Event{Member: member, PID: pid, Time: time.Now()}, line)
		}
		if err != nil {
			h.add(Event{Member: member, PID: pid, Time: time.Now(), Message: Ended})
			return
		}
	}
}

func (h *history) take(event Event, line []byte) {
	_ = json.Unmarshal(line, &event) // any other line is kept as it is
	// Evidence comes with every renewal, and would grow without end as events.
	if !h.takeEvidence(event, line) {
		event.Line = string(line)
		h.add(event)
	}
}

func (h *history) add(event Event) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.events = append(h.events, event)
	if h.grown != nil {
		close(h.grown)
		h.grown = nil
	}
}

// after returns the events past the first few, and a channel closed at the next.
func (h *history) after(seen int) ([]Event, <-chan struct{}) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.grown == nil {
		h.grown = make(chan struct{})
	}
	return h.events[seen:], h.grown
}

// Events returns all that the members have said so far.
func (c *Cluster) Events() []Event {
	events, _ := c.history.after(0)
	return slices.Clone(events)
}

// Await returns the first event, past or to come, that matches. It shows match
// each event once, in order.
func (c *Cluster) Await(ctx context.Context, match func(Event) bool) (Event, error) {
	for seen := 0; ; {
		events, grown := c.history.after(seen)
		if i := slices.IndexFunc(events, match); i >= 0 {
			return events[i], nil
		}
		seen += len(events)
		select {
		case <-grown:
		case <-ctx.Done():
			return Event{}, context.Cause(ctx)
		}
	}
}

// Leader returns the first election of a member with a token above the given one.
func (c *Cluster) Leader(ctx context.Context, above uint64) (Event, error) {
	return c.Await(ctx, func(e Event) bool { return e.Elected() && e.Token > above })
}

// Said returns the first event with a message from the member's latest process.
// It is an error if the process ends without one.
func (m *Member) Said(ctx context.Context, message string) (Event, error) {
	pid := m.PID()
	event, err := m.cluster.Await(ctx, func(e Event) bool { return e.PID == pid && (e.Message == message || e.Message == Ended) })
	if err == nil && event.Message != message {
		return Event{}, fmt.Errorf("%s ended without saying %q", m.Name, message)
	}
	return event, err
}
