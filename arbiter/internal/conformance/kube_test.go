//go:build servers && linux

package conformance

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/kube"
	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/status"
)

// The API server takes both of a small machine's cores to start, so this test is
// not parallel, and the restarts come after the rest.
func TestKubernetes(t *testing.T) {
	shared := startAPIServer(t)
	t.Run("Running", func(t *testing.T) {
		conform(t, func(tb testing.TB) remoteBed { return shared.bed(tb) })
		each(t, kubeSuite, shared.bed)
	})
	t.Run("ARestartBringsNoOverlap", func(t *testing.T) { surviveRestart(drivertest.NewFleet(t, shared.bed(t)), shared.server) })
	drivertest.RunRestores(t, func(tb testing.TB) drivertest.Restorable { return shared.bed(tb) })
}

// faulty passes writes and watches through a test's hands.
type faulty struct {
	kube.Leases
	write func(send func() error) error
	event func(watchNumber int64, event watch.Event) (watch.Event, bool)

	watches *atomic.Int64
}

func (b *kubeBed) inject(faults faulty) {
	b.wrap = func(leases kube.Leases) kube.Leases {
		faults.Leases, faults.watches = leases, new(atomic.Int64)
		return faults
	}
}

func (f faulty) Create(ctx context.Context, lease *coordinationv1.Lease, options metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return f.pass(func() (*coordinationv1.Lease, error) { return f.Leases.Create(ctx, lease, options) })
}

func (f faulty) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	return f.pass(func() (*coordinationv1.Lease, error) { return f.Leases.Update(ctx, lease, options) })
}

func (f faulty) pass(send func() (*coordinationv1.Lease, error)) (written *coordinationv1.Lease, err error) {
	if f.write == nil {
		return send()
	}
	err = f.write(func() (err error) {
		written, err = send()
		return err
	})
	return written, err
}

func (f faulty) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := f.Leases.Watch(ctx, options)
	if err != nil || f.event == nil {
		return events, err
	}
	number := f.watches.Add(1)
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) { return f.event(number, event) }), nil
}

func deaf(_ int64, event watch.Event) (watch.Event, bool) { return event, false }

// stockTerm is one tenure of client-go's own elector.
type stockTerm struct {
	ctx   context.Context
	since time.Time
}

func (b *kubeBed) stock(name string, config leaderelection.LeaderElectionConfig) (terms <-chan stockTerm, stop func()) {
	began := make(chan stockTerm, 1)
	config.Lock = &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: b.namespace, Name: subject},
		Client:    b.connect(name, b.config), LockConfig: resourcelock.ResourceLockConfig{Identity: name},
	}
	config.Callbacks = leaderelection.LeaderCallbacks{
		OnStartedLeading: func(ctx context.Context) { began <- stockTerm{ctx, time.Now()} },
		OnStoppedLeading: func() {},
	}
	ctx, cancel := context.WithCancel(b.tb.Context())
	go leaderelection.RunOrDie(ctx, config)
	return began, cancel
}

// brisk polls so often that client-go takes over as early as it ever can.
var brisk = leaderelection.LeaderElectionConfig{LeaseDuration: 3 * time.Second, RenewDeadline: 1500 * time.Millisecond, RetryPeriod: 100 * time.Millisecond}

var errLostAnswer = errors.New("the answer was lost")

var kubeSuite = map[string]func(*drivertest.Fleet, *kubeBed){
	"TheManifestsAreValid": func(_ *drivertest.Fleet, b *kubeBed) {
		b.apply(manifest("deployment.yaml"))
		b.apply(manifest("statefulset.yaml"))
		b.apply(manifest("joined.yaml"))
	},
	"EveryVerbOfTheRoleIsNeededAndNamed": func(f *drivertest.Fleet, b *kubeBed) {
		for _, verb := range []string{"list", "watch", "create", "update"} {
			lacking := b.bedUnder(f, strings.NewReplacer("["+verb, "[get", ", "+verb, ", get").Replace(manifest("rbac.yaml")))
			err := drivertest.NewFleet(f, lacking).Join("a").Lead(f.Context(), func(ctx context.Context, _ hustings.Tenure) error {
				<-ctx.Done()
				return nil
			})
			mentions(f, fmt.Sprint(err), verb+` leases.coordination.k8s.io "scheduler"`, "forbidden")
		}
	},
	"AStandbyThatMayNoLongerWriteIsNotReady": func(f *drivertest.Fleet, b *kubeBed) {
		f.Elect("a")
		var forbidden atomic.Bool
		b.inject(faulty{write: func(send func() error) error {
			if forbidden.Load() {
				return apierrors.NewForbidden(coordinationv1.Resource("leases"), subject, errors.New("the Role has changed"))
			}
			return send()
		}})
		standby := f.Campaign(f.Join("b"))
		f.Until(standby, "b is in line", func(report status.Report) bool { return report.NextInLine != nil && report.Ready })
		forbidden.Store(true)
		f.Until(standby, "b says why it is not ready", func(report status.Report) bool { return strings.Contains(report.NotReady, "forbidden") })
		forbidden.Store(false)
		f.Until(standby, "b is ready", func(report status.Report) bool { return report.Ready })
	},
	"StatusDoesNotVouchForAHolderThatItNeverSeesRenew": func(f *drivertest.Fleet, b *kubeBed) {
		// With a duration of 60s only the stamp tells, and with a stamp from the future only the silence.
		for seconds, stamp := range map[int32]time.Duration{6: -10 * time.Second, 60: -2 * time.Minute, 5: time.Hour} {
			other := b.bed(f)
			must(other.leases.Create(f.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: subject}, Spec: coordinationv1.LeaseSpec{
				HolderIdentity: new("a"), LeaseDurationSeconds: &seconds, RenewTime: &metav1.MicroTime{Time: time.Now().Add(stamp)},
			}}, metav1.CreateOptions{}))
			fails(f, 1, append([]string{"status"}, other.flags()...), "No leader", "not been seen to")
		}
	},
	"TheTokenIsTheAcquiringVersionAndOutlivesTheLease": func(f *drivertest.Fleet, b *kubeBed) {
		start := must(b.leases.List(f.Context(), metav1.ListOptions{})).ResourceVersion
		events := must(b.leases.Watch(f.Context(), metav1.ListOptions{ResourceVersion: start}))
		defer events.Stop()
		first := f.Elect("a", "b")
		created := drivertest.Receive(f, "the first write", events.ResultChan()).Object.(*coordinationv1.Lease)
		if created.ResourceVersion != strconv.FormatUint(first.Token(), 10) || *created.Spec.LeaseDurationSeconds != 3 {
			f.Errorf("the token is %d, and the first write was %v", first.Token(), created)
		}
		f.Must(b.leases.Delete(f.Context(), subject, metav1.DeleteOptions{}))
		f.Stopped(first, hustings.ErrLost)
		f.Next()
	},
	"ARenewalDoesNotBringBackADeletedLease": func(f *drivertest.Fleet, b *kubeBed) {
		b.inject(faulty{event: deaf})
		first := f.Elect("a")
		f.Must(b.leases.Delete(f.Context(), subject, metav1.DeleteOptions{}))
		f.Stopped(first, hustings.ErrLost)
		if _, err := b.leases.Get(f.Context(), subject, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			f.Errorf("the Lease is back (%v)", err)
		}
	},
	"AReleaseSparesTheSuccessor": func(f *drivertest.Fleet, b *kubeBed) {
		b.inject(faulty{event: deaf})
		first := f.Elect("a")
		b.inject(faulty{})
		f.Campaign(f.Join("b"))
		first.Linger.Add(1)
		f.Excuse() // its work outstays its lease
		f.Cut("a")
		second := f.NextIs("b")
		first.Withdraw()
		f.Heal("a")
		first.Linger.Done()
		f.Is(drivertest.Receive(f, "Lead to return", first.Returned), context.Canceled)
		f.Lasts(second, ttl/2)
	},
	"AnotherHostsTimesAreIgnored": func(f *drivertest.Fleet, b *kubeBed) {
		for _, skew := range []time.Duration{-time.Hour, time.Hour} {
			other := b.bed(f)
			must(other.leases.Create(f.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: subject}, Spec: coordinationv1.LeaseSpec{
				HolderIdentity: new("elsewhere"), LeaseDurationSeconds: new(int32(2)), RenewTime: &metav1.MicroTime{Time: time.Now().Add(skew)},
			}}, metav1.CreateOptions{}))
			began, local := time.Now(), drivertest.NewFleet(f, other)
			local.Campaign(local.Join("a", hustings.WithTTL(time.Second/2)))
			if waited := local.Next().Since.Sub(began); waited < 2*time.Second {
				f.Errorf("a record of 2s, stamped %v from now, was taken after %v", skew, waited)
			}
		}
	},
	"LostAnswersCostNoTenure": func(f *drivertest.Fleet, b *kubeBed) {
		var writes atomic.Int64
		b.inject(faulty{event: deaf, write: func(send func() error) error {
			err := send()
			if err == nil && writes.Add(1)%2 == 1 {
				return errLostAnswer
			}
			return err
		}})
		first := f.Elect("a")
		if transitions := *b.lease().Spec.LeaseTransitions; transitions != 0 {
			f.Errorf("the Lease changed hands %d times before its first tenure", transitions)
		}
		b.inject(faulty{})
		f.Hears(f.Join("b"), first)
		f.Lasts(first, ttl)
		first.Withdraw()
		f.Is(drivertest.Receive(f, "Lead to return", first.Returned), context.Canceled)
		if holder := *b.lease().Spec.HolderIdentity; holder != "" {
			f.Errorf("%s still holds the Lease", holder)
		}
	},
	"UnansweredRenewalsDoNotCount": func(f *drivertest.Fleet, b *kubeBed) {
		var lose atomic.Bool
		b.inject(faulty{write: func(send func() error) error {
			if err := send(); !lose.Load() {
				return err
			}
			return errLostAnswer
		}})
		first := f.Elect("a")
		lose.Store(true)
		f.Stopped(first, hustings.ErrLost)
		lose.Store(false)
	},
	"ThrottlingIsObeyed": func(f *drivertest.Fleet, b *kubeBed) {
		var writes atomic.Int64
		b.inject(faulty{write: func(send func() error) error {
			if writes.Add(1) == 1 {
				return apierrors.NewTooManyRequests("busy", 1)
			}
			return send()
		}})
		began := time.Now()
		if waited := f.Elect("a").Since.Sub(began); waited < time.Second {
			f.Errorf("the write was tried again after %v", waited)
		}
	},
	"AnExpiredOrSilentWatchIsReplaced": func(f *drivertest.Fleet, b *kubeBed) {
		first := f.Elect("a")
		b.inject(faulty{event: func(number int64, event watch.Event) (watch.Event, bool) {
			if number == 1 {
				return watch.Event{Type: watch.Error, Object: &apierrors.NewResourceExpired("too old").ErrStatus}, true
			}
			return event, number > 2
		}})
		f.Campaign(f.Join("b"))
		f.AwaitLine(first, "b")
		f.Lasts(first, 2*ttl) // though b, hearing nothing, takes the Lease to have run out
		first.Withdraw()
		f.NextIs("b")
	},
	"AnEditByAnotherIsKept": func(f *drivertest.Fleet, b *kubeBed) {
		b.inject(faulty{event: deaf})
		first := f.Elect("a")
		edit := `{"metadata": {"labels": {"team": "x"}, "annotations": {"hustings/election": "garbled"}}}`
		must(b.leases.Patch(f.Context(), subject, types.MergePatchType, []byte(edit), metav1.PatchOptions{}))
		f.Lasts(first, ttl)
		f.Hears(f.Join("b"), first)
		if labels := b.lease().Labels; labels["team"] != "x" {
			f.Errorf("the labels are %v", labels)
		}
	},
	"ClientGoTakesOverOnlyOnceTheTenureIsOver": func(f *drivertest.Fleet, b *kubeBed) {
		first := f.Elect("a")
		terms, stop := b.stock("stock", brisk)
		defer stop()
		first.Linger.Add(1) // so that the lease runs to its very end
		defer first.Linger.Done()
		f.Lasts(first, ttl)
		// The worst case: the renewals of most of a second look like one.
		drivertest.Eventually(f, "a renewal late in a second", func() bool { return b.lease().Spec.RenewTime.Nanosecond() > 6e8 })
		f.Cut("a")
		drivertest.Receive(f, "client-go to lead", terms)
		f.Is(first.Check(), hustings.ErrLost)
		f.Heal("a")
	},
	"ARollingUpdateFromClientGoAndBack": func(f *drivertest.Fleet, b *kubeBed) {
		terms, _ := b.stock("old", brisk)
		old := drivertest.Receive(f, "client-go to lead", terms)
		m := f.Campaign(f.Join("a"))
		f.Until(m, "a waits for the old pod", func(r status.Report) bool {
			return r.NextInLine != nil && r.Leader != nil && *r.Leader == "old" && r.Token == nil
		})
		select {
		case <-f.Began:
			f.Fatal("a took a Lease that was being renewed")
		case <-time.After(2 * ttl):
		}
		f.Cut("old")
		first := f.NextIs("a")
		f.Is(old.ctx.Err(), context.Canceled)

		terms, _ = b.stock("back", brisk)
		first.Resign()
		drivertest.Receive(f, "client-go to lead again", terms)
		f.Is(first.Check(), hustings.ErrLost)
	},
}
