// Package status is what a member says of itself and its cluster: the result of
// Election.Status, and the JSON of /v1/status and of "hustings status". Keys are
// only ever added.
package status

import (
	"slices"
	"time"
)

// Report is one member's view of one election.
type Report struct {
	Name     string `json:"name"`
	Cluster  string `json:"cluster"`
	Election string `json:"election"`

	IsLeader      bool    `json:"is_leader"`
	Leader        *string `json:"leader"`
	Token         *uint64 `json:"token"`
	LeaderAddress string  `json:"leader_address"` // what the leader advertises, if anything
	Reason        string  `json:"reason"`         // why there is no leader
	ChosenBy      string  `json:"chosen_by"`      // on the leader: the nominator that picked it

	Serving    bool   `json:"serving"`     // it leads, and should be sent requests
	NotServing string `json:"not_serving"` // on the leader: why not

	NextInLine  *string `json:"next_in_line"`
	TTLMs       float64 `json:"ttl_ms"`
	LeaseLeftMs float64 `json:"lease_left_ms"` // exact on the leader, an estimate elsewhere

	Arbiter   string `json:"arbiter"` // "quorum", "etcd" or "kubernetes"
	Mode      string `json:"mode"`    // "quorum" or "available"
	Exclusive bool   `json:"exclusive"`
	Nominator string `json:"nominator"`

	Ready      bool     `json:"ready"`       // able to vote or, on an arbiter, to take over
	NotReady   string   `json:"not_ready"`   // why not
	ListsAgree bool     `json:"lists_agree"` // no change of voters is under way
	Warnings   []string `json:"warnings"`
	Terms      *Terms   `json:"terms"` // nil but for the embedded quorum in its default mode

	Members []Member `json:"members"`
	Changes []Change `json:"changes"` // the latest last

	Shards []Shards `json:"shards,omitempty"` // the shard sets that this member has joined
	Cron   *Cron    `json:"cron,omitempty"`   // under "hustings cron"
}

// Steady returns the report without the figures that change all the time, so that two
// can be compared.
func (r Report) Steady() Report {
	r.LeaseLeftMs, r.Members = 0, slices.Clone(r.Members)
	for i := range r.Members {
		r.Members[i].RoundTripMs = 0
	}
	return r
}

// Terms say who votes and for how long a lease may last, and how a change to that stands.
type Terms struct {
	Current  []Proposal          `json:"current"`   // in force: usually one, and none before the first majority has met
	Next     []Proposal          `json:"next"`      // in force beside them, during a change
	Settings map[string]Proposal `json:"settings"`  // of each voter that is heard
	WaitsFor []string            `json:"waits_for"` // the voters that a change needs
	Note     string              `json:"note"`      // what is changing and what would finish it, or empty
}

// Proposal is a list of voters and the longest TTL.
type Proposal struct {
	Voters []string `json:"voters"`
	TTLMs  float64  `json:"ttl_ms"`
}

// Role is what a member is doing in an election.
type Role string

// The roles.
const (
	Leader    Role = "leader"
	Candidate Role = "candidate" // campaigning
	Voter     Role = "voter"     // not campaigning at present
	Witness   Role = "witness"   // never campaigns
	Observer  Role = "observer"  // has joined without a vote, and is not campaigning at present
	Unknown   Role = "unknown"   // not heard from
)

// Member is one member, as the reporting member sees it.
type Member struct {
	Name        string   `json:"name"`
	Address     string   `json:"address"`
	Role        Role     `json:"role"`
	Voter       bool     `json:"voter"` // it is among the embedded quorum's voters
	Priority    int      `json:"priority"`
	Healthy     bool     `json:"healthy"`
	Eligible    bool     `json:"eligible"`
	Reachable   bool     `json:"reachable"`
	Problem     string   `json:"problem"` // why it is unreachable or unhealthy
	RoundTripMs float64  `json:"round_trip_ms"`
	Hears       []string `json:"hears"` // the other members that it hears
}

// Change is a change of leader that the reporting member saw.
type Change struct {
	Time   time.Time `json:"time"`
	Leader *string   `json:"leader"`
	Token  *uint64   `json:"token"`
}

// Milliseconds converts a duration for a report.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// Counters are an election's running totals, for metrics.
type Counters struct {
	LeaderChanges uint64            // new leaders seen
	Tenures       map[string]uint64 // this member's, by the nominator that chose it
	Refusals      map[string]uint64 // connections and requests that it refused, by cause
	LostLogLines  uint64            // the node's, which its log did not take
	Renewals      Histogram         // how long the node's took
}

// Histogram counts durations.
type Histogram struct {
	Count  uint64
	Sum    time.Duration
	AtMost map[time.Duration]uint64 // how many took no longer than each bound
}
