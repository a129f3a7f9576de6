package etcdqueue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// Two keys outlast every lease. They stand beside the queue, as any key in it is
// a candidate. Each value begins with a version and a number of fixed width, so
// that etcd, which compares text, can keep the number from falling.
const (
	claimSuffix   = ".claim"
	offsetSuffix  = ".offset"
	lastingFormat = "1 %020d"
)

// claim records a tick under a key, so long as the holder's own key stands.
func (s *session) claim(ctx context.Context, key string, holding clientv3.Cmp, claim remote.Claim) error {
	tick := fmt.Sprintf(lastingFormat, claim.Tick.UnixNano())
	value := tick + " " + claim.ID
	// No comparison of a value holds for a key that does not exist.
	for try, unclaimed := range []clientv3.Cmp{clientv3.Compare(clientv3.Value(key), "<", tick), clientv3.Compare(clientv3.Version(key), "=", 0)} {
		answer, err := s.commit(ctx, clientv3.OpTxn([]clientv3.Cmp{holding, unclaimed}, []clientv3.Op{clientv3.OpPut(key, value)}, []clientv3.Op{clientv3.OpGet(key)}))
		if err := s.outcomeOn("record a claim in", fmt.Sprintf("the key %q", key), err); err != nil || answer.Succeeded {
			return err
		}
		switch stored := answer.Responses[0].GetResponseRange().Kvs; {
		case len(stored) == 0:
		case string(stored[0].Value) == value:
			return nil
		case string(stored[0].Value) >= tick:
			return driver.ErrClaimed
		case try > 0: // an earlier tick has just made the key
			return s.claim(ctx, key, holding, claim)
		default:
			return remote.ErrGone
		}
	}
	return remote.ErrGone
}

// keepClaims stores the floor that a restore has put under claims, for a leader that
// knows nothing of it. A user who may not write the key makes no claims.
func (s *session) keepClaims(ctx context.Context, floor time.Time) error {
	if floor.IsZero() {
		return nil
	}
	err := s.raise(ctx, s.subject+claimSuffix, uint64(floor.UnixNano()))
	if errors.Is(err, rpctypes.ErrPermissionDenied) {
		return nil
	}
	return s.outcome("write", err)
}

// raise stores a number, unless the key holds a higher one.
func (s *session) raise(ctx context.Context, key string, number uint64) error {
	value := fmt.Sprintf(lastingFormat, number)
	_, err := s.commit(ctx, when(clientv3.Compare(clientv3.Value(key), ">", value), clientv3.OpGet(key), clientv3.OpPut(key, value)))
	return err
}

// keepOffset stores an offset for when no candidate is left to pass it on. A user
// who may touch only the queue does without.
func (s *session) keepOffset(ctx context.Context, offset uint64) error {
	if offset == 0 {
		return nil
	}
	key := s.subject + offsetSuffix
	err := s.raise(ctx, key, offset)
	if errors.Is(err, rpctypes.ErrPermissionDenied) {
		s.Warn(fmt.Sprintf("etcd's revisions have gone back, and the key %q may not be written: tokens will fall if all members stop at once", key))
		return nil
	}
	return s.outcome("write", err)
}

func (s *session) learnOffset(ctx context.Context) error {
	kept, err := ask(ctx, s.link, s.Settings.TTL, func(ctx context.Context, r *route) (*clientv3.GetResponse, error) {
		return r.Get(ctx, s.subject+offsetSuffix)
	})
	if errors.Is(err, rpctypes.ErrPermissionDenied) {
		return nil
	}
	if err == nil && len(kept.Kvs) > 0 {
		var offset uint64
		_, _ = fmt.Sscanf(string(kept.Kvs[0].Value), lastingFormat, &offset) // anything else is not ours
		s.Learn(remote.Era{Offset: offset})
	}
	return s.outcome("read", err)
}
