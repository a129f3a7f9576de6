package pglease

import (
	"fmt"
	"net/url"
	"strconv"
	"unicode/utf8"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

const version = 1

// request is the argument of hustings.exchange_v1.
type request struct {
	After      uint64 `json:"after"` // the entries to read are those with a later revision
	Limit      int    `json:"limit"`
	Batch      int    `json:"batch"` // the most entries to reap
	Seen       uint64 `json:"seen"`  // the highest revision of any era
	Era        string `json:"era"`
	AgeMs      int64  `json:"age_ms"`
	Wall       int64  `json:"wall"` // for the floor under claims, if a new era begins
	PatienceMs int64  `json:"patience_ms"`

	Member   text      `json:"member"`
	Beat     int64     `json:"beat"`
	Sessions []renewal `json:"sessions,omitempty"`

	changes
}

// changes are made in this order. A token names an entry.
type changes struct {
	Free   []uint64 `json:"free,omitempty"`
	Resign []uint64 `json:"resign,omitempty"`
	Reap   []reap   `json:"reap,omitempty"`
	Put    []put    `json:"put,omitempty"`
	Claim  []claim  `json:"claim,omitempty"`
}

func (c *changes) size() int {
	return len(c.Free) + len(c.Resign) + len(c.Reap) + len(c.Put) + len(c.Claim)
}

type renewal struct {
	ID    int64 `json:"id"`
	TTLMs int64 `json:"ttl_ms"`
}

type reap struct {
	ID   int64 `json:"id"`
	Beat int64 `json:"beat"`
}

// claim has an ID so that a member whose answer was lost knows its own write.
type claim struct {
	Token uint64 `json:"token"`
	Tick  int64  `json:"tick"`
	ID    string `json:"id"`
}

type kind string

const (
	electionKind  kind = "election"
	candidateKind kind = "candidate"
	keyKind       kind = "key"
	memberKind    kind = "member"
)

// put takes an entry that is free, or replaces the member's own note.
type put struct {
	Kind    kind  `json:"kind"`
	Name    text  `json:"name"`
	Key     text  `json:"key"`
	Session int64 `json:"session"`
	Value   text  `json:"value"`
}

// entry is a row of hustings.entries. It is free if its Session is zero.
type entry struct {
	put
	Member   text   `json:"member"`
	Token    uint64 `json:"token"`
	Revision uint64 `json:"revision"`
	Resign   bool   `json:"resign"`
}

func (e *entry) isLease() bool { return e.Kind == electionKind || e.Kind == keyKind }

func (e *entry) candidate() remote.Candidate {
	return remote.Candidate{ID: strconv.FormatUint(e.Token, 10), Name: string(e.Member), Address: string(e.Value)}
}

// placeKey is the key of a session's place in any topic.
func placeKey(session int64) text { return text(strconv.FormatInt(session, 10)) }

func (e *entry) topic() topicID {
	return topicID{name: string(e.Name), set: e.Kind == keyKind || e.Kind == memberKind}
}

type reply struct {
	Version  int             `json:"version"`
	Era      string          `json:"era"`
	AgeMs    int64           `json:"age_ms"`
	Revision uint64          `json:"revision"`
	Horizon  uint64          `json:"horizon"`
	Claims   map[string]bool `json:"claims"`
	Sessions [][4]int64      `json:"sessions"` // id, beat, and in milliseconds the TTL and the beat's age
	Entries  []*entry        `json:"entries"`
}

// text is stored percent-encoded beyond ASCII, so that a database of any encoding can hold it.
type text string

func (t text) MarshalText() ([]byte, error) {
	encoded := make([]byte, 0, len(t))
	for _, b := range []byte(t) {
		if b == 0 || b == '%' || b >= utf8.RuneSelf {
			encoded = fmt.Appendf(encoded, "%%%02X", b)
		} else {
			encoded = append(encoded, b)
		}
	}
	return encoded, nil
}

// UnmarshalText takes as it is what was not encoded, so that a row written by hand stops nobody.
func (t *text) UnmarshalText(encoded []byte) error {
	*t = text(encoded)
	if decoded, err := url.PathUnescape(string(*t)); err == nil {
		*t = text(decoded)
	}
	return nil
}
