package local

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Tenure is a member's own account of when it led, on the machine's clock.
type Tenure struct {
	Member string
	Token  uint64
	Since  time.Duration
	// Until is the last moment at which the member would have said that it led.
	// For one that was killed, or leads still, that is its lease's deadline.
	Until time.Duration

	Shard string // empty without --shards

	ended bool
}

type tenureID struct {
	member, shard string
	token         uint64
}

// takeEvidence reports whether a line was about the extent of a tenure.
func (h *history) takeEvidence(event Event, line []byte) bool {
	var extent struct {
		Since time.Duration `json:"since_ns"`
		Until time.Duration `json:"until_ns"`
	}
	ended := event.Message == "lease ended"
	if !ended && event.Message != "lease held" || json.Unmarshal(line, &extent) != nil {
		return false
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.tenures == nil {
		h.tenures = map[tenureID]*Tenure{}
	}
	id := tenureID{event.Member, event.Shard, event.Token}
	// The line of a last renewal may come after that of the end.
	if known := h.tenures[id]; known == nil || !known.ended {
		h.tenures[id] = &Tenure{event.Member, event.Token, extent.Since, extent.Until, event.Shard, ended}
	}
	return true
}

// Tenures returns the tenures so far, in the order that they began. It needs
// [Spec.Evidence]. A killed "run" is released before its deadline, so there the
// evidence must come from the command instead.
func (c *Cluster) Tenures() []Tenure {
	c.history.mutex.Lock()
	defer c.history.mutex.Unlock()
	var tenures []Tenure
	for _, tenure := range c.history.tenures {
		tenures = append(tenures, *tenure)
	}
	slices.SortFunc(tenures, func(a, b Tenure) int { return cmp.Compare(a.Since, b.Since) })
	return tenures
}

// CheckTenures returns an error unless each of the tenures, which are in order,
// ended before the next of its shard began, and had a lower token.
func CheckTenures(tenures []Tenure) error {
	if len(tenures) == 0 {
		return errors.New("no member has given an account of a tenure")
	}
	latest := map[string]Tenure{}
	for _, next := range tenures {
		last, found := latest[next.Shard]
		if latest[next.Shard] = next; !found {
			continue
		}
		if next.Since < last.Until {
			return fmt.Errorf("%s (token %d) and %s (token %d) both led for %v",
				last.Member, last.Token, next.Member, next.Token, min(last.Until, next.Until)-next.Since)
		}
		if next.Token <= last.Token {
			return fmt.Errorf("%s's token %d is not above %d, which %s had before it", next.Member, next.Token, last.Token, last.Member)
		}
	}
	return nil
}
