package kubelease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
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

// store reads and writes one Lease. With no name, it can only list and watch.
type store struct {
	leases   Leases
	name     string
	member   *remote.Member // judges refusals, and keeps the era
	watchdog *remote.Watchdog
}

func (s store) at(name string) store {
	s.name = name
	return s
}

// selector picks the one Lease, which also lets a Role grant it by name.
func (s store) selector() metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", s.name).String()}
}

// list makes a consistent read.
func (s store) list(ctx context.Context, selector metav1.ListOptions) (records []record, revision uint64, err error) {
	ctx, done := s.traced(ctx)
	defer done()
	era := s.member.Era()
	list, err := s.leases.List(ctx, selector)
	if err := s.outcome("list", err); err != nil {
		return nil, 0, err
	}
	if revision, err = parseVersion(list.ResourceVersion); err != nil {
		return nil, 0, err
	}
	s.member.Observe(era, revision, false)
	records = make([]record, len(list.Items))
	for i := range records {
		if records[i], err = parse(&list.Items[i]); err != nil {
			return nil, 0, err
		}
	}
	return records, revision, nil
}

// read lists, since a watch can start from a list's version even if the Lease is
// absent, or older than the server's history.
func (s store) read(ctx context.Context) (record, error) {
	records, revision, err := s.list(ctx, s.selector())
	return s.only(records, revision), err
}

func (s store) only(records []record, revision uint64) record {
	if len(records) == 0 {
		return absent(s.name, revision)
	}
	records[0].revision = revision
	return records[0]
}

// listAndWatch lists some Leases and watches them from there. It calls cancel, which
// must end ctx, if the server does not answer.
func (s store) listAndWatch(ctx context.Context, cancel func(), selector metav1.ListOptions) (records []record, revision uint64, events watch.Interface, err error) {
	try := func() error {
		defer time.AfterFunc(s.member.Patience(), cancel).Stop()
		attempt, stop := context.WithTimeout(ctx, s.member.Patience()*9/10) // to be reported as a timeout
		defer stop()
		if records, revision, err = s.list(attempt, selector); err != nil {
			return err
		}
		ctx, done := s.traced(ctx)
		defer done()
		from := selector
		// Servers end watches so as to spread their load.
		from.ResourceVersion, from.TimeoutSeconds = strconv.FormatUint(revision, 10), new(300+rand.Int64N(300))
		events, err = s.leases.Watch(ctx, from)
		return s.outcome("watch", err)
	}
	if err = try(); errors.Is(err, remote.ErrSilent) { // a new connection may do better
		err = try()
	}
	return records, revision, events, err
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
	resource := "leases.coordination.k8s.io"
	if s.name != "" {
		resource += " " + strconv.Quote(s.name)
	}
	return s.member.Outcome(verb, resource, cmp.Or(throttled(err), err), refused)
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
	if isKey, err := s.evictKey(ctx, ticket); isKey {
		return err
	}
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
