package protocol

import "github.com/hustings/hustings/internal/cluster/lease"

// Status is the one message between members. It goes out ten times a TTL, and
// at once when something changes. Its numbered keys are the wire format: keys
// may be added, never reused.
type Status struct {
	Sent     Time      `cbor:"1,keyasint"`           // on the sender's clock
	Echo     Time      `cbor:"2,keyasint,omitempty"` // the latest Sent that it has from the receiver
	EchoAge  Duration  `cbor:"3,keyasint,omitempty"` // how long it has had that
	Shortest Duration  `cbor:"4,keyasint"`           // its shortest TTL, which sets everyone's pace
	Longest  Duration  `cbor:"5,keyasint,omitempty"`
	Witness  bool      `cbor:"6,keyasint,omitempty"`
	MaxTTL   Duration  `cbor:"7,keyasint,omitempty"`
	Entries  []Entry   `cbor:"8,keyasint,omitempty"`
	Contacts []Contact `cbor:"10,keyasint,omitempty"` // 9 is taken by batches of entries
}

// Contact is a voter that the sender has heard lately.
type Contact struct {
	_           struct{} `cbor:",toarray"`
	Name        string
	Incarnation uint64
	Age         Duration // how long it has heard that incarnation
}

// Entry is a [Status]'s part for one election: the sender's state, and whatever
// it has to say to this receiver.
type Entry struct {
	Election string `cbor:"1,keyasint"`
	State
	GrantLeft Duration `cbor:"11,keyasint,omitempty"` // of the grant, or of the wait

	Releases    []lease.Tenure `cbor:"12,keyasint,omitempty"`
	Request     *lease.Request `cbor:"13,keyasint,omitempty"`
	Answer      *lease.Answer  `cbor:"14,keyasint,omitempty"`
	Nominations []Nomination   `cbor:"15,keyasint,omitempty"`
}

// State is what a member tells everyone of its part in an election. It guides
// who asks for the lease and when. Safety does not rest on it.
type State struct {
	Standing Standing    `cbor:"2,keyasint,omitempty"`
	Priority int         `cbor:"3,keyasint,omitempty"`
	Leads    lease.Token `cbor:"4,keyasint,omitempty"` // its token, while it leads
	Heir     string      `cbor:"5,keyasint,omitempty"` // whom it is resigning to

	Waiting       bool         `cbor:"6,keyasint,omitempty"` // it may not vote yet
	Promise       lease.Token  `cbor:"7,keyasint,omitempty"`
	Grant         lease.Tenure `cbor:"8,keyasint"`
	GrantWon      bool         `cbor:"9,keyasint,omitempty"`  // the grantee has renewed, so it leads
	GrantPriority int          `cbor:"10,keyasint,omitempty"` // the grantee's, for rivals who cannot hear it
}

// Standing is how ready a member is to lead. The higher is the readier.
type Standing uint8

// Only a member in Reserve or above is ever chosen.
const (
	Passive   Standing = iota // it has not joined the election, and only votes
	Idle                      // not campaigning, or its last work has yet to end
	Unhealthy                 // kept from campaigning by its health
	CutOff                    // campaigning, but no majority echoes it
	Reserve                   // lately resigned or failed to win
	Eligible
)

// Nomination carries one message of a nominator.
type Nomination struct {
	_         struct{} `cbor:",toarray"`
	Nominator string
	Vacancy   lease.Token // the token of the leader to be replaced
	Kind      string      // the message's type
	Body      []byte
}
