package driver

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits on what a [Set] is given, in bytes.
const (
	MostNote = 16 << 10
	MostKey  = 255
)

// Sharder is an [Arbiter] that can serve shard sets, for Node.Shards. A set has a
// lease for each key, and a roster of the members that serve it. Hustings decides
// who asks for which key. The arbiter keeps the two promises of a lease for each.
type Sharder interface {
	// MostKeys is the most keys that one set may have.
	MostKeys() int
	// JoinSet begins to follow a set, without waiting for the network. A set and an
	// election of the same name have nothing to do with each other. Calls of JoinSet
	// and [Set.Leave] come one at a time with those of Join and Close, and a name is
	// joined again only after it has been left.
	JoinSet(name string, settings Settings, host SetHost) (Set, error)
}

// Set is a member's place in one shard set. No method blocks or waits for the
// network, and none calls the host before it returns. Calls come one at a time,
// and there may be one Take for each of MostKeys in quick succession.
type Set interface {
	// Announce puts this member on the roster with a note, which replaces its last.
	// The note is at most [MostNote] bytes of valid UTF-8, and means nothing to the
	// arbiter. Others may miss a note that is soon replaced, but never the latest.
	// An empty note withdraws the member, and leaves its leases as they are.
	Announce(note string)
	// Take asks once for a key's lease, if the key is free. Exactly one call of
	// [SetHost.Taken] follows, within about a TTL. Take is not called again for that
	// key until then or, if it was won, until its Release.
	Take(key string)
	// Release hands back a lease whose work has ended. It is called once for each
	// lease, even for one that was lost.
	Release(key string, l *Lease)
	// Leave withdraws the member and frees all that the set holds. It is called
	// once, after every Release. A Take that is still open is given up, and needs no
	// answer. Tokens must go on rising if the name is joined again.
	Leave() error
}

// Onlooker is a [Set] whose member may be barred from owning keys, as a witness is.
type Onlooker interface {
	// Barred returns the error for Shards.Lead, or nil if the member may own keys.
	Barred() error
}

// SetHost is the shard set that a [Set] serves. Hustings implements it, and its
// methods do not block. Call them from one goroutine at a time, and never while
// holding a lock that the set's methods take. Repeats are ignored.
type SetHost interface {
	// Synced says whether the roster and the owners that the host has been told are
	// whole and fresh. It starts false, and true comes after the changes that it
	// covers. No key is taken while it is false.
	Synced(bool)
	// SeeMember gives the note of a live member, this one included. The note is empty
	// once that member has withdrawn, or has been silent for about a TTL.
	SeeMember(name, note string)
	// SeeOwner gives the Leader and Token of a key, for this member's leases too.
	// The zero View says that the key is free, as every key is until it is seen.
	SeeOwner(key string, view View)
	// Taken answers a Take, with nil if the key was not won. The arbiter makes the
	// lease with [NewLease], and extends it until Release or until [Lease.Extend]
	// refuses.
	Taken(key string, l *Lease)
}

// CheckKey refuses what cannot be a key of a shard set. Any other text can be one,
// with slashes, dots and spaces, so an arbiter must quote it where those matter.
func CheckKey(key string) error {
	switch {
	case key == "":
		return fmt.Errorf("%w: a key is empty", ErrConfig)
	case len(key) > MostKey:
		return fmt.Errorf("%w: the key %.20q... is longer than %d bytes", ErrConfig, key, MostKey)
	case !utf8.ValidString(key):
		return fmt.Errorf("%w: the key %q is not valid UTF-8", ErrConfig, key)
	case strings.ContainsFunc(key, unicode.IsControl):
		return fmt.Errorf("%w: the key %q holds a control character", ErrConfig, key)
	}
	return nil
}
