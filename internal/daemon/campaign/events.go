package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cluster/clock"
)

const (
	// mostUnread is how many events may wait behind a full pipe.
	mostUnread = 256
	// flushTimeout is how long the last events may hold up an exit.
	flushTimeout = time.Second
)

var errDeaf = errors.New("the program has stopped reading its events")

// event is one line of output. Of its two parts, one is nil.
type event struct {
	Event string  `json:"event"`
	Token *uint64 `json:"token"`
	*ofLease
	*ofLeader
}

type ofLease struct {
	Deadline time.Duration `json:"deadline_ns"`
	Cause    string        `json:"cause,omitempty"`
	Detail   string        `json:"detail,omitempty"`
}

type ofLeader struct {
	Leader  *string `json:"leader"`
	Address string  `json:"leader_address"`
}

func leaseEvent(name string, tenure hustings.Tenure) event {
	e := event{Event: name, Token: new(tenure.Token()), ofLease: &ofLease{}}
	if deadline := tenure.Lease().Deadline(); deadline != 0 {
		e.Deadline = clock.Boottime(deadline)
	}
	return e
}

func stopEvent(tenure hustings.Tenure, cause error) event {
	e := leaseEvent("stop", tenure)
	switch e.Detail = cause.Error(); {
	case errors.Is(cause, hustings.ErrLost):
		e.Cause = "lost"
	case errors.Is(cause, hustings.ErrResigned):
		e.Cause = "resigned"
	default:
		e.Cause = "shutdown"
	}
	return e
}

func leaderEvent(leader hustings.Leader) event {
	e := event{Event: "leader", ofLeader: &ofLeader{Address: leader.Address}}
	if leader.Name != "" {
		e.Leader, e.Token = &leader.Name, &leader.Token
	}
	return e
}

// tell never blocks. A program that far behind is not working, and must not go on leading.
func (p *Program) tell(e event) {
	select {
	case p.events <- e:
	default:
		p.leave(errDeaf)
	}
}

func (p *Program) write() {
	defer close(p.written)
	encoder := json.NewEncoder(p.config.Output)
	for e := range p.events {
		if e.Event == "" {
			return
		}
		if err := encoder.Encode(e); err != nil {
			p.leave(fmt.Errorf("%w: %w", ErrGone, err))
			return
		}
	}
}

// Close writes the events that are waiting, unless the program is too slow to take them.
func (p *Program) Close() {
	p.tell(event{})
	select {
	case <-p.written:
	case <-time.After(flushTimeout):
	}
}
