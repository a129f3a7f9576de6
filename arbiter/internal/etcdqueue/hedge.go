package etcdqueue

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// hedging is how long a request may go unanswered before it is also sent to the
// next server, and to how many. The client takes its servers in turn, and goes on
// giving a turn to one that has hung or lost power.
type hedging struct {
	delay  time.Duration
	copies int
}

func hedgingFor(client *clientv3.Client, ttl time.Duration) hedging {
	return hedging{remote.HedgeDelay(ttl), min(len(client.Endpoints()), 3)}
}

// hedge returns the first answer to a request that is safe to repeat.
func hedge[Answer any](ctx context.Context, how hedging, request func(context.Context) (Answer, error)) (Answer, error) {
	if how.copies <= 1 {
		return request(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		answer Answer
		err    error
	}
	results := make(chan result, how.copies)
	for sent := 1; ; sent++ {
		go func() {
			answer, err := request(ctx)
			results <- result{answer, err}
		}()
		var again <-chan time.Time
		if sent < how.copies {
			again = time.After(how.delay)
		}
		select {
		case first := <-results:
			return first.answer, first.err
		case <-again:
		}
	}
}
