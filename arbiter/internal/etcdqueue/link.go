package etcdqueue

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// link is a member's own connections to etcd, made with the settings of a client.
// The client's own connection will not do. It goes on giving a turn to a server
// that has hung, keeps to a connection that has died in silence, and waits for up
// to two minutes before it dials again.
type link struct {
	client   *clientv3.Client
	settings *clientv3.Client // a copy, which nothing changes
	life     context.Context
	stop     context.CancelFunc
	watchdog remote.Watchdog

	mutex     sync.Mutex
	routes    map[string]*route // by endpoint
	preferred int               // the endpoint that answered last
}

func newLink(client *clientv3.Client) *link {
	l := &link{client: client, settings: copyOf(client), routes: map[string]*route{}, preferred: rand.N(1 << 16)}
	l.life, l.stop = context.WithCancel(client.Ctx())
	return l
}

func (l *link) close() error {
	l.stop()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, r := range l.routes {
		r.end(context.Canceled)
	}
	return nil
}

// route returns the connection to an endpoint, or a new one if that has ended.
func (l *link) route(endpoint string) (r *route, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if r = l.routes[endpoint]; r != nil && r.life.Err() == nil {
		return r, nil
	}
	if err := l.life.Err(); err != nil {
		return nil, err
	}
	if r, err = dial(l.life, l.settings, endpoint); err == nil {
		l.routes[endpoint] = r
	}
	return r, err
}

func (l *link) prefer(turn int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.preferred = turn
}

// ask returns the first answer to a request that is safe to repeat. It also sends
// the request to the next server, and then a third, whenever one fails or is slow.
func ask[Answer any](ctx context.Context, l *link, ttl time.Duration, request func(context.Context, *route) (Answer, error)) (none Answer, failure error) {
	type result struct {
		turn   int
		answer Answer
		err    error
	}
	endpoints := l.client.Endpoints()
	if len(endpoints) == 0 {
		return none, clientv3.ErrNoAvailableEndpoints
	}
	l.mutex.Lock()
	first := l.preferred % len(endpoints)
	l.mutex.Unlock()

	copies := min(len(endpoints), 3)
	results := make(chan result, copies)
	for sent, failed := 0, 0; failed < copies && ctx.Err() == nil; {
		var again <-chan time.Time
		if turn := first + sent; sent < copies {
			go func() {
				answer, err := send(l, endpoints[turn%len(endpoints)], ttl, request)
				results <- result{turn, answer, err}
			}()
			sent, again = sent+1, time.After(remote.HedgeDelay(ttl))
		}
		select {
		case got := <-results:
			if !unavailable(got.err) {
				l.prefer(got.turn)
				return got.answer, got.err
			}
			failed, failure = failed+1, got.err
		case <-again:
		case <-ctx.Done():
		}
	}
	l.prefer(first + copies)
	if failure == nil {
		failure = ctx.Err()
	}
	return none, failure
}

// longestRequest bounds a request whose caller has gone.
const longestRequest = 20 * time.Second

// send outlives its caller, since a late answer still shows that the connection works.
func send[Answer any](l *link, endpoint string, ttl time.Duration, request func(context.Context, *route) (Answer, error)) (none Answer, _ error) {
	r, err := l.route(endpoint)
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeout(r.life, longestRequest)
	defer cancel()
	l.watchdog.Sent(r, ttl)
	answer, err := request(ctx, r)
	if _, fromEtcd := errors.AsType[rpctypes.EtcdError](rpctypes.Error(err)); !fromEtcd && status.Code(err) == codes.Unavailable {
		r.end(errors.New(status.Convert(err).Message())) // a new connection dials at once
	}
	if err != nil && ctx.Err() != nil {
		l.watchdog.Forget(r)
		return none, unreachable{context.Cause(ctx)}
	}
	l.watchdog.Heard(r)
	return answer, rpctypes.Error(err)
}

// unreachable is a failure of the connection, and no answer of etcd's.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

// unavailable reports whether another server might do better.
func unavailable(err error) bool {
	refusal, _ := errors.AsType[rpctypes.EtcdError](err)
	return refusal.Code() == codes.Unavailable || errors.As(err, new(unreachable))
}
