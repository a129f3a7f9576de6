package etcdqueue

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

const listPage = 5000

var placeName = regexp.MustCompile(`^[0-9a-f]+(` + regexp.QuoteMeta(keySuffix) + `)?$`)

// census is what the names of the keys under a prefix tell.
type census struct {
	heads map[string]*mvccpb.KeyValue // by election
	sets  map[string]map[int64]*share // by name and lease
}

type share struct {
	sample *mvccpb.KeyValue // names the owner
	keys   int
}

// count reports false for a key that is no part of an election or a set.
func (c *census) count(folder, path string, kv *mvccpb.KeyValue) bool {
	name, isSet := strings.CutSuffix(folder, setSuffix)
	switch {
	case driver.CheckName(name) != nil:
		return false
	case !isSet && (kv.Lease == 0 || !placeName.MatchString(path)):
		return false
	case !isSet:
		if head := c.heads[name]; head == nil || kv.CreateRevision < head.CreateRevision {
			c.heads[name] = kv
		}
	case kv.Lease != 0:
		if c.sets[name] == nil {
			c.sets[name] = map[int64]*share{}
		}
		owner := cmp.Or(c.sets[name][kv.Lease], &share{sample: kv})
		if c.sets[name][kv.Lease] = owner; strings.HasPrefix(path, keysFolder) {
			owner.keys++
		}
	}
	return true
}

// list reads the names of the keys, and then the few values that it needs. The prefix
// may be empty, and so hold much else: it skips a folder where a page ends in another's key.
func (s *session) list(ctx context.Context) (listing status.Listing, _ error) {
	found := census{map[string]*mvccpb.KeyValue{}, map[string]map[int64]*share{}}
	var revision int64
	for from, more := s.prefix+"\x00", true; more; {
		page, _, err := s.getAt(ctx, from, clientv3.WithRange(clientv3.GetPrefixRangeEnd(s.prefix)), clientv3.WithKeysOnly(), clientv3.WithLimit(listPage), clientv3.WithRev(revision))
		if err != nil {
			return listing, err
		}
		revision, more = cmp.Or(revision, page.Header.GetRevision()), page.More
		for _, kv := range page.Kvs {
			folder, path, nested := strings.Cut(string(kv.Key[len(s.prefix):]), "/")
			if from = string(kv.Key) + "\x00"; nested && !found.count(folder, path, kv) {
				from = clientv3.GetPrefixRangeEnd(s.prefix + folder + "/")
			}
		}
	}

	var wanted []*mvccpb.KeyValue
	for _, head := range found.heads {
		wanted = append(wanted, head)
	}
	for _, shares := range found.sets {
		for _, owner := range shares {
			wanted = append(wanted, owner.sample)
		}
	}
	if err := s.fill(ctx, wanted, revision); err != nil {
		return listing, err
	}

	for election, head := range found.heads {
		var leader driver.View
		if sight := (&line{keys: []*mvccpb.KeyValue{head}}).sight(0); sight.Doubt == "" {
			leader = driver.View{Leader: sight.Holder.Name, Token: sight.Token, Address: sight.Holder.Address}
		}
		listing.Elections = append(listing.Elections, leader.Line(election))
	}
	for set, shares := range found.sets {
		spread := status.Spread{Set: set, Owners: map[string]int{}}
		for _, owner := range shares {
			spread.Owners[holding(owner.sample).Name] += owner.keys
		}
		listing.ShardSets = append(listing.ShardSets, spread)
	}
	return listing, nil
}

// fill reads the values that keys had at a revision.
func (s *session) fill(ctx context.Context, keys []*mvccpb.KeyValue, revision int64) error {
	for batch := range slices.Chunk(keys, mostOperations) {
		var reads []clientv3.Op
		for _, kv := range batch {
			reads = append(reads, clientv3.OpGet(string(kv.Key), clientv3.WithRev(revision)))
		}
		answer, err := s.commit(ctx, all(reads...))
		if err := s.outcome("read", err); err != nil {
			return err
		}
		for i, kv := range batch {
			for _, read := range answer.Responses[i].GetResponseRange().Kvs {
				kv.Value = read.Value
			}
		}
	}
	return nil
}
