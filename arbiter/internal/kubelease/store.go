package kubelease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// Leases is the part of client-go's LeaseInterface that an election needs.
type Leases interface {
	List(context.Context, metav1.ListOptions) (*coordinationv1.LeaseList, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
	Create(context.Context, *coordinationv1.Lease, metav1.CreateOptions) (*coordinationv1.Lease, error)
	Update(context.Context, *coordinationv1.Lease, metav1.UpdateOptions) (*coordinationv1.Lease, error)
}

// errStale means that a write was made from an old record, and did nothing.
var errStale = errors.New("the Lease has changed")

// store reads and writes one Lease.
type store struct {
	leases   Leases
	name     string
	member   *remote.Member // judges refusals, and keeps the era
	watchdog *remote.Watchdog
}

// selector picks the one Lease, which also lets a Role grant it by name.
func (s store) selector() string {
	return fields.OneTermEqualSelector("metadata.name", s.name).String()
}

// read makes a consistent read. It lists, since a watch can start from a list's
// version even if the Lease is absent, or older than the server's history.
func (s store) read(ctx context.Context) (record, error) {
	ctx, done := s.traced(ctx)
	defer done()
	era := s.member.Era()
	list, err := s.leases.List(ctx, metav1.ListOptions{FieldSelector: s.selector()})
	if err := s.outcome("list", err); err != nil {
		return record{}, err
	}
	revision, err := parseVersion(list.ResourceVersion)
	if err != nil {
		return record{}, err
	}
	s.member.Observe(era, revision, false)
	if len(list.Items) == 0 {
		return absent(s.name, revision), nil
	}
	found, err := parse(&list.Items[0])
	found.revision = revision
	return found, err
}

// write creates or updates. An update of a Lease that has been deleted would
// create it again, whatever its resource version: the UID is what prevents that.
func (s store) write(ctx context.Context, lease *coordinationv1.Lease, dryRun ...string) (_ record, err error) {
	ctx, done := s.traced(ctx)
	defer done()
	verb := "update"
	if lease.ResourceVersion == "" {
		verb = "create"
		lease, err = s.leases.Create(ctx, lease, metav1.CreateOptions{DryRun: dryRun})
	} else {
		lease, err = s.leases.Update(ctx, lease, metav1.UpdateOptions{DryRun: dryRun})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || verb == "update" && apierrors.IsNotFound(err) {
		return record{}, errStale
	}
	if err := s.outcome(verb, err); err != nil || len(dryRun) > 0 {
		return record{}, err
	}
	return parse(lease)
}

// amend writes edit's change to a record, reading and editing again after each
// conflict. It returns the latest record once that is written or edit returns nil.
func (s store) amend(ctx context.Context, from record, edit func(record) *coordinationv1.Lease) (record, error) {
	for {
		lease := edit(from)
		if lease == nil {
			return from, nil
		}
		written, err := s.write(ctx, lease)
		if !errors.Is(err, errStale) {
			return written, err
		}
		if from, err = s.read(ctx); err != nil {
			return record{}, err
		}
	}
}

// amendLatest is amend from a fresh read, tried until ctx ends.
func (s store) amendLatest(ctx context.Context, edit func(record) *coordinationv1.Lease) (latest record, err error) {
	err = remote.Persist(ctx, func(ctx context.Context) error {
		if latest, err = s.read(ctx); err == nil {
			latest, err = s.amend(ctx, latest, edit)
		}
		return err
	})
	return latest, err
}

func (s store) outcome(verb string, err error) error {
	if errors.Is(err, net.ErrClosed) {
		err = remote.ErrSilent
	}
	refused := apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) || apierrors.IsInvalid(err)
	return s.member.Outcome(verb, fmt.Sprintf("leases.coordination.k8s.io %q", s.name), cmp.Or(throttled(err), err), refused)
}

// throttled returns nil unless err asks for a pause.
func throttled(err error) error {
	if seconds, asked := apierrors.SuggestsClientDelay(err); asked {
		return remote.Throttled{Err: err, Pause: time.Duration(seconds) * time.Second}
	}
	return nil
}

const ticketFormat = "kubernetes 1 %q %q"

// evict ends the tenure that a ticket names, on behalf of a process that has
// died. Its work must have ended.
func (s store) evict(ctx context.Context, ticket []byte) error {
	var identity string
	if _, err := fmt.Sscanf(string(ticket), ticketFormat, &s.name, &identity); err != nil {
		return fmt.Errorf("%q is not a ticket for Kubernetes: %w", ticket, err)
	}
	_, err := s.amendLatest(ctx, func(r record) *coordinationv1.Lease { return r.without(identity) })
	return err
}

// askToResign asks the holder of a token to hand over. It does nothing if that
// tenure is over.
func (s store) askToResign(ctx context.Context, token uint64) error {
	_, err := s.amendLatest(ctx, func(r record) *coordinationv1.Lease {
		if r.note.Token != token {
			return nil
		}
		r.note.Resign = true
		return r.with(r.note)
	})
	return err
}
