package protocol

import "github.com/hustings/hustings/internal/cluster/lease"

// Status is the one message between members. It goes out ten times a TTL, and at
// once when something changes. Only changes travel: the statuses from one with
// [Fresh] onwards add up to an *account* of all that the receiver should know.
//
// The numbered keys are the wire format: keys may be added, never reused.
type Status struct {
	Number  uint64   `cbor:"1,keyasint"`           // one more than the last to this receiver
	Sent    Time     `cbor:"2,keyasint"`           // on the sender's clock
	Echo    Time     `cbor:"3,keyasint,omitempty"` // the latest Sent that it has from the receiver
	EchoAge Duration `cbor:"4,keyasint,omitempty"` // how long it has had that
	Flags   Flags    `cbor:"5,keyasint,omitempty"`
	Edition uint64   `cbor:"6,keyasint"` // of the sender's profile

	Requests []lease.Request `cbor:"7,keyasint,omitempty"` // a heartbeat for each TTL in use
	Answers  []lease.Answer  `cbor:"8,keyasint,omitempty"`

	Profile      *Profile      `cbor:"9,keyasint,omitempty"`
	Stands       []Stand       `cbor:"10,keyasint,omitempty"`
	Dockets      []Docket      `cbor:"11,keyasint,omitempty"`
	Colleagues   []Colleague   `cbor:"12,keyasint,omitempty"`
	Owners       []Owner       `cbor:"13,keyasint,omitempty"`
	Nominations  []Nomination  `cbor:"14,keyasint,omitempty"`
	Resignations []Resignation `cbor:"15,keyasint,omitempty"`
}

// Flags are a status's yes-or-no fields.
type Flags uint8

// The flags.
const (
	Prompt   Flags = 1 << iota // answer at once
	Holds                      // the sender has a tenure
	Stranded                   // no quorum hears the sender
	Stored                     // the sender's disk now covers what it refused as unstored
	Fresh                      // this begins a new account: forget the last
	Behind                     // the sender has missed a status, and needs a new account
)

func (f Flags) when(set bool) Flags {
	if set {
		return f
	}
	return 0
}

// Profile is what a member says of itself. It travels when it changes.
type Profile struct {
	Started  Time              `cbor:"1,keyasint"`
	TTL      Duration          `cbor:"2,keyasint"` // its usual one, by which it judges who is present
	Pace     Duration          `cbor:"3,keyasint"` // the shortest TTL that it uses
	Stance   *lease.Stance     `cbor:"4,keyasint"`
	Book     map[string]string `cbor:"5,keyasint,omitempty"` // the voters' addresses
	Contacts []Contact         `cbor:"6,keyasint,omitempty"`
	Witness  bool              `cbor:"7,keyasint,omitempty"`
	Full     bool              `cbor:"8,keyasint,omitempty"` // it takes on no further election
}

// Contact is a voter that the sender hears.
type Contact struct {
	_           struct{} `cbor:",toarray"`
	Name        string
	Incarnation uint64
	Met         Time // when it first heard that incarnation
}

// Stand tells a voter of a member's part in an election or a shard set, and asks
// for its news. Like all that follows, it guides who asks for a lease and when.
// Safety does not rest on it.
type Stand struct {
	Election string `cbor:"1,keyasint"`
	Candidacy
}

// Candidacy is the content of a [Stand]. The zero value withdraws it.
type Candidacy struct {
	Serial   uint64      `cbor:"2,keyasint,omitempty"` // changes if the member leaves and joins again
	Standing Standing    `cbor:"3,keyasint,omitempty"`
	Priority int         `cbor:"4,keyasint,omitempty"`
	Aside    lease.Token `cbor:"5,keyasint,omitempty"` // of the tenure after which it stands aside
	Heir     string      `cbor:"6,keyasint,omitempty"` // to whom it resigned that tenure
	Leads    lease.Token `cbor:"7,keyasint,omitempty"` // its token, while it leads
	TTL      Duration    `cbor:"8,keyasint,omitempty"` // of that tenure
	Address  string      `cbor:"9,keyasint,omitempty"` // where it serves
	Note     string      `cbor:"10,keyasint,omitempty"`
}

// Standing is how ready a member is to lead. The higher is the readier.
type Standing uint8

// Only a member in Reserve or above is ever chosen.
const (
	Passive   Standing = iota // it has not joined the election
	Idle                      // not campaigning, or its last work has yet to end
	Unhealthy                 // kept from campaigning by its health
	CutOff                    // campaigning, but no quorum hears it
	Reserve                   // lately resigned or failed to win
	Eligible
)

// Docket is a voter's account of one election, for a member that stands in it.
// That of a shard set is empty, and follows the set's colleagues and owners.
type Docket struct {
	Election string `cbor:"1,keyasint"`
	Entry
	Yours  bool     `cbor:"8,keyasint,omitempty"`  // the grant is the receiver's
	Left   Duration `cbor:"9,keyasint,omitempty"`  // of the grant, if its grantee is silent
	Roster bool     `cbor:"10,keyasint,omitempty"` // the receiver is told of its colleagues
}

// Entry is the part of a [Docket] that is the same for every receiver.
type Entry struct {
	Promise lease.Token `cbor:"2,keyasint,omitempty"`
	Grantee Rank        `cbor:"3,keyasint,omitzero"`
	Silent  bool        `cbor:"4,keyasint,omitempty"` // the voter does not hear the grantee
	Leader  Leader      `cbor:"5,keyasint,omitzero"`
	Next    Rank        `cbor:"6,keyasint,omitzero"` // the best member that it hears, the leader aside
}

// Leader is a hint of who leads. The zero value is nobody.
type Leader struct {
	_       struct{} `cbor:",toarray"`
	Name    string
	Token   lease.Token
	TTL     Duration
	Address string
}

// Colleague is a voter's news of another member in the same election or set.
type Colleague struct {
	_              struct{} `cbor:",toarray"`
	Election, Name string
	Bearing        Bearing
}

// Bearing is what colleagues know of a member. The zero value is gone.
type Bearing struct {
	_        struct{} `cbor:",toarray"`
	Standing Standing
	Priority int
	Note     string
}

// Owner is a voter's grant of one key of a shard set. No name is no grant.
type Owner struct {
	_              struct{} `cbor:",toarray"`
	Election, Name string
	Token          lease.Token
}

// Nomination carries one message of a nominator.
type Nomination struct {
	_         struct{} `cbor:",toarray"`
	Election  string
	Nominator string
	Vacancy   lease.Token // the token of the leader to be replaced
	Kind      string      // the message's type
	Body      []byte
}

// Resignation passes an operator's request to a leader that has no port.
type Resignation struct {
	_              struct{} `cbor:",toarray"`
	Election, Heir string
	Token          lease.Token
}
