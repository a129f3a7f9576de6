// Package observer watches the members of one election from outside, on its own
// clock. It knows the lines of package candidate, and nothing of any library.
package observer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hustings/hustings/bench/internal/candidate"
)

// Observer watches one election. The zero value is ready for use.
type Observer struct {
	mutex         sync.Mutex
	announcements []Announcement
	grown         chan struct{} // closed at the next announcement; nil if nobody waits
}

// Announcement is a member's word that it has been elected.
type Announcement struct {
	Member *Member
	At     time.Time
	heard  int // how many are not news to whoever has this one
}

// Member is the observer's line to one process.
type Member struct {
	Name  string
	Spoke chan struct{} // closed at its first line, or when it ends without one
	Ended chan struct{} // closed when its output ends

	input io.Writer

	mutex    sync.Mutex
	asked    int
	pending  map[string]chan bool
	lastLine string
}

// Watch begins to read a member's output.
func (o *Observer) Watch(name string, input io.Writer, output io.Reader) *Member {
	m := &Member{Name: name, Spoke: make(chan struct{}), Ended: make(chan struct{}), input: input, pending: map[string]chan bool{}}
	go func() {
		spoke := sync.OnceFunc(func() { close(m.Spoke) })
		defer close(m.Ended)
		defer spoke()
		for lines := bufio.NewScanner(output); lines.Scan(); spoke() {
			if lines.Text() == candidate.Elected {
				o.announce(m, time.Now())
			} else {
				m.take(lines.Text())
			}
		}
	}()
	return m
}

func (o *Observer) announce(m *Member, at time.Time) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.announcements = append(o.announcements, Announcement{m, at, len(o.announcements) + 1})
	if o.grown != nil {
		close(o.grown)
		o.grown = nil
	}
}

// Announcements returns all that have been heard, and a channel closed at the next.
func (o *Observer) Announcements() ([]Announcement, <-chan struct{}) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.grown == nil {
		o.grown = make(chan struct{})
	}
	return slices.Clip(o.announcements), o.grown
}

// Successor waits for the first announcement after old, by another member. Given
// the zero Announcement, it waits for the first of all.
func (o *Observer) Successor(ctx context.Context, old Announcement) (Announcement, error) {
	for {
		all, grown := o.Announcements()
		for _, next := range all[old.heard:] {
			if next.Member != old.Member {
				return next, nil
			}
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return Announcement{}, fmt.Errorf("nobody was elected: %w", context.Cause(ctx))
		}
	}
}

// Leader returns the latest announcement whose member confirms that it still leads.
// That need not be the last: gossip can have several leaders at its start.
func (o *Observer) Leader(ctx context.Context) (Announcement, error) {
	for {
		all, grown := o.Announcements()
		for _, latest := range slices.Backward(all) {
			latest.heard = len(all)
			if leads, err := latest.Member.Put(candidate.Ask)(ctx); leads || err != nil {
				return latest, err
			}
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return Announcement{}, fmt.Errorf("nobody leads: %w", context.Cause(ctx))
		}
	}
}

func (m *Member) take(line string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	word, number, _ := strings.Cut(line, " ")
	if answer := m.pending[number]; answer != nil && (word == candidate.Yes || word == candidate.No) {
		answer <- word == candidate.Yes
		delete(m.pending, number)
	} else {
		m.lastLine = line
	}
}

// LastLine returns the latest line of the member's log, to explain a failure.
func (m *Member) LastLine() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.lastLine
}

// Tell sends a line that has no answer.
func (m *Member) Tell(line string) {
	_, _ = fmt.Fprintln(m.input, line) // it fails if the member has ended, which its output shows
}

// Answer waits for the answer to a question. A member that has ended does not
// lead, but silence is an error: it is no evidence either way.
type Answer func(context.Context) (leads bool, err error)

// Put sends a question now, even to a member that is frozen.
func (m *Member) Put(question string) Answer {
	answer := make(chan bool, 1)
	m.mutex.Lock()
	m.asked++
	number := strconv.Itoa(m.asked)
	m.pending[number] = answer
	m.mutex.Unlock()
	m.Tell(question + " " + number)
	return func(ctx context.Context) (bool, error) {
		select {
		case leads := <-answer:
			return leads, nil
		case <-m.Ended:
			return len(answer) > 0 && <-answer, nil
		case <-ctx.Done():
			return false, fmt.Errorf("%s did not answer: %w", m.Name, context.Cause(ctx))
		}
	}
}
