package driver

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/common/logqueue"
	"github.com/hustings/hustings/internal/common/wire"
)

// The limits on a TTL. Below the least, scheduling noise alone loses leases.
const (
	DefaultTTL = 2 * time.Second
	LeastTTL   = 50 * time.Millisecond
	MostTTL    = time.Hour
)

// Instant is a reading of [Member.Clock].
type Instant = time.Duration

// Member is what every arbiter is told of its member. The zero value is usable.
type Member struct {
	Name   string        // the default is the host name
	TTL    time.Duration // the default is [DefaultTTL]
	Logger *slog.Logger  // the default is [slog.Default]
	// Clock is what leases are measured on. It is positive and never goes back.
	// The default runs on while the machine is suspended, which Go's own clock
	// does not, so set it only in a test.
	Clock func() Instant
}

// Complete fills in the defaults and checks the result. Hustings calls it, so an
// arbiter need only if it wants the values before its first Join. The Logger that
// it returns never blocks: log to no other.
func (m Member) Complete() (Member, error) {
	if m.Name == "" {
		m.Name, _ = os.Hostname() // an empty name is refused below
	}
	m.TTL = cmp.Or(m.TTL, DefaultTTL)
	m.Logger, _ = logqueue.New(m.Logger)
	if m.Clock == nil {
		m.Clock = clock.System
	}
	if err := CheckName(m.Name); err != nil {
		return m, fmt.Errorf("%w: the member's name: %w", ErrConfig, err)
	}
	return m, CheckTTL("TTL", m.TTL)
}

// Settings are a member's choices for one election, complete and checked. Its
// TTL is that election's.
type Settings struct {
	Member
	Grace time.Duration
	// Advertise is where the member serves, or empty. While it leads, the arbiter
	// gives this to the others, in [View.Address] and in their reports.
	Advertise string
	OnRenew   func(took time.Duration) // may be nil; the [Lease] calls it
}

// Rank says how a [Ranker] should choose. The zero value states no preference.
type Rank struct {
	Priority  int
	Preempt   bool
	PreemptIn time.Duration
	Nominator *election.Algorithm // nil for [election.NextInLine]
}

// CheckTTL refuses a TTL outside the limits, calling it what.
func CheckTTL(what string, ttl time.Duration) error {
	if ttl < LeastTTL || ttl > MostTTL {
		return fmt.Errorf("%w: a %s of %v is outside %v to %v", ErrConfig, what, ttl, LeastTTL, MostTTL)
	}
	return nil
}

// CheckName refuses what cannot name a member or an election.
func CheckName(name string) error { return wire.ValidateName(name) }

// MostAdvertise is the longest [Settings.Advertise], in bytes.
const MostAdvertise = 512

// CheckAdvertise refuses what cannot be a [Settings.Advertise]. An arbiter can use
// it on an address that it reads from its store.
func CheckAdvertise(address string) error {
	switch {
	case len(address) > MostAdvertise:
		return fmt.Errorf("%w: the advertised address %.20q... is longer than %d bytes", ErrConfig, address, MostAdvertise)
	case !utf8.ValidString(address):
		return fmt.Errorf("%w: the advertised address %q is not valid UTF-8", ErrConfig, address)
	case strings.ContainsFunc(address, unicode.IsControl):
		return fmt.Errorf("%w: the advertised address %q holds a control character", ErrConfig, address)
	}
	return nil
}
