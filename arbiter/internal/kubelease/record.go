package kubelease

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

const (
	annotation  = "hustings/election"
	noteVersion = 1

	ledgerAnnotation = "hustings/ledger"
	ledgerVersion    = 1
)

// note is what a Lease's own fields cannot say. Safety rests on none of it.
// client-go keeps annotations, so the note names the holder that it is about.
type note struct {
	Version int      `json:"version"`
	Holder  string   `json:"holder,omitempty"`
	Token   uint64   `json:"token,omitempty"`   // absent from the acquiring write, which cannot know its own version
	Address string   `json:"address,omitempty"` // what the holder advertises
	Resign  bool     `json:"resign,omitempty"`
	Line    []string `json:"line,omitempty"` // identities, the next first
}

// ledger is what outlasts a tenure. It is absent until it is needed. It has an
// annotation of its own, since the first release rewrites the note with only the
// fields that it knows.
type ledger struct {
	Version int       `json:"version"`
	Offset  uint64    `json:"offset,omitempty"` // see [remote.Era]
	Claimed time.Time `json:"claimed,omitzero"`
	ClaimID string    `json:"claim_id,omitempty"`
}

// record is one version of the Lease. Its methods never change it: those that
// return a Lease return the next write, conditional on this UID and version.
type record struct {
	lease    *coordinationv1.Lease // with no resource version if it does not exist
	revision uint64
	note     note
	ledger   ledger
}

// absent is the record of a Lease that did not exist at a revision.
func absent(name string, revision uint64) record {
	return record{lease: &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}}, revision: revision}
}

func parseVersion(resourceVersion string) (uint64, error) {
	revision, err := strconv.ParseUint(resourceVersion, 10, 64)
	if err != nil {
		return 0, remote.Fatal(fmt.Errorf("the resource version %q cannot be a fencing token, as it is not a number", resourceVersion))
	}
	return revision, nil
}

func parse(lease *coordinationv1.Lease) (record, error) {
	revision, err := parseVersion(lease.ResourceVersion)
	if err != nil {
		return record{}, err
	}
	r := record{lease: lease, revision: revision}
	if json.Unmarshal([]byte(lease.Annotations[annotation]), &r.note) != nil || r.note.Version != noteVersion {
		r.note = note{}
	}
	if json.Unmarshal([]byte(lease.Annotations[ledgerAnnotation]), &r.ledger) != nil || r.ledger.Version != ledgerVersion || r.ledger.Offset >= remote.MostOffset {
		r.ledger = ledger{}
	}
	r.note.Line = r.note.Line[:min(len(r.note.Line), longestLine)]
	if r.holder() == "" || r.note.Holder != r.holder() {
		r.note = note{Line: r.note.Line}
	} else if r.note.Token == 0 {
		r.note.Token = revision + r.ledger.Offset
	}
	return r, nil
}

func (r record) exists() bool   { return r.lease.ResourceVersion != "" }
func (r record) holder() string { return ptr.Deref(r.lease.Spec.HolderIdentity, "") }

// duration returns how long the holder may lead after this record was written.
func (r record) duration() time.Duration {
	if r.holder() == "" {
		return 0
	}
	return time.Duration(ptr.Deref(r.lease.Spec.LeaseDurationSeconds, 0)) * time.Second
}

func (r record) with(n note) *coordinationv1.Lease {
	n.Version = noteVersion
	return annotate(r.withLedger(), annotation, n)
}

func (r record) withLedger() *coordinationv1.Lease {
	if r.ledger == (ledger{}) {
		return r.lease.DeepCopy()
	}
	r.ledger.Version = ledgerVersion
	return annotate(r.lease.DeepCopy(), ledgerAnnotation, r.ledger)
}

func wholeSeconds(ttl time.Duration) int32 { return int32((ttl + time.Second - 1) / time.Second) }

// in returns the record with what a member knows added to its ledger, for the next write.
func (r record) in(era remote.Era) record {
	r.ledger.Offset = max(r.ledger.Offset, era.Offset)
	if era.Claimed.After(r.ledger.Claimed) {
		r.ledger.Claimed, r.ledger.ClaimID = era.Claimed.UTC(), ""
	}
	return r
}

// stale reports whether the lease has run out by its own stamp. That is another
// host's clock, so it may cast doubt on a holder but never frees the Lease.
func (r record) stale(now time.Time) bool {
	return r.holder() != "" && r.lease.Spec.RenewTime != nil && now.Sub(r.lease.Spec.RenewTime.Time) > r.duration()
}

// acquired drops from the line all who were ahead and have missed their turn.
func (r record) acquired(identity, address string, ttl time.Duration, now time.Time) *coordinationv1.Lease {
	n := note{Holder: identity, Address: address}
	if at := slices.Index(r.note.Line, identity); at >= 0 {
		n.Line = r.note.Line[at+1:]
	}
	var transitions int32
	if r.exists() {
		transitions = ptr.Deref(r.lease.Spec.LeaseTransitions, 0) + 1
	}
	lease := r.with(n)
	lease.Spec = coordinationv1.LeaseSpec{
		HolderIdentity: &identity,
		// client-go compares renewTime in whole seconds, so it may miss the last
		// second of renewals and start counting that much early.
		LeaseDurationSeconds: new(wholeSeconds(ttl) + 1),
		AcquireTime:          &metav1.MicroTime{Time: now},
		RenewTime:            &metav1.MicroTime{Time: now},
		LeaseTransitions:     &transitions,
	}
	return lease
}

// renewed says the address again, as a candidate of the first release drops it when it enrols.
func (r record) renewed(token uint64, address string, now time.Time) *coordinationv1.Lease {
	n := r.note
	n.Holder, n.Token, n.Address = r.holder(), token, address
	return stamp(r.with(n), now)
}

func stamp(lease *coordinationv1.Lease, now time.Time) *coordinationv1.Lease {
	// The server accepts a write that changes nothing, and tells nobody of it.
	if last := lease.Spec.RenewTime; last != nil && last.UnixMicro() == now.UnixMicro() {
		now = now.Add(time.Microsecond)
	}
	lease.Spec.RenewTime = &metav1.MicroTime{Time: now}
	return lease
}

func (r record) enrolled(identity string) *coordinationv1.Lease {
	n := r.note
	n.Line = append(slices.Clone(n.Line), identity)
	return r.with(n)
}

// without returns nil if identity neither holds the Lease nor is in its line.
func (r record) without(identity string) *coordinationv1.Lease {
	if r.holder() == identity {
		lease := r.with(note{Line: r.note.Line})
		lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = new(""), new(int32(1))
		return lease
	}
	at := slices.Index(r.note.Line, identity)
	if at < 0 {
		return nil
	}
	n := r.note
	n.Line = slices.Delete(slices.Clone(n.Line), at, at+1)
	return r.with(n)
}

// newIdentity returns an identity for one tenure of the named member.
func newIdentity(name string) string { return name + "_" + rand.Text()[:16] }

func candidate(identity string) remote.Candidate {
	if at := strings.LastIndexByte(identity, '_'); at > 0 {
		return remote.Candidate{ID: identity, Name: identity[:at]}
	}
	return remote.Candidate{ID: identity, Name: identity}
}

func (r record) sight(expires time.Duration) remote.Sight {
	sight := remote.Sight{Revision: r.revision, Holder: candidate(r.holder()), Token: r.note.Token, Expires: expires, Resign: r.note.Resign}
	if r.note.Holder == "" {
		sight.Holder.Name = r.holder() // another client's identity has no known parts
	}
	if driver.CheckAdvertise(r.note.Address) == nil {
		sight.Holder.Address = r.note.Address
	}
	for _, identity := range r.note.Line {
		sight.Line = append(sight.Line, candidate(identity))
	}
	return sight
}
