package etcdqueue

import (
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

// folders returns the elections and sets that have keys. The prefix may be empty, and
// so hold much else: it reads only names, and skips the rest of the folder where a page ends.
func (s *session) folders(ctx context.Context) (found []string, _ error) {
	for from, more := s.prefix+"\x00", true; more; {
		page, _, err := s.getAt(ctx, from, clientv3.WithRange(clientv3.GetPrefixRangeEnd(s.prefix)), clientv3.WithKeysOnly(), clientv3.WithLimit(listPage))
		if err != nil {
			return nil, err
		}
		more = page.More
		for _, kv := range page.Kvs {
			folder, path, nested := strings.Cut(string(kv.Key[len(s.prefix):]), "/")
			if from = string(kv.Key) + "\x00"; nested {
				from = clientv3.GetPrefixRangeEnd(s.prefix + folder + "/")
			}
			if name, isSet := strings.CutSuffix(folder, setSuffix); nested && driver.CheckName(name) == nil && (isSet || placeName.MatchString(path)) {
				found = append(found, folder)
			}
		}
	}
	return slices.Compact(found), nil
}

// list reads the first key of each election, and all the keys of each set.
func (s *session) list(ctx context.Context) (listing status.Listing, _ error) {
	folders, err := s.folders(ctx)
	if err != nil {
		return listing, err
	}
	for batch := range slices.Chunk(folders, mostOperations) {
		var reads []clientv3.Op
		for _, folder := range batch {
			options := clientv3.WithFirstCreate()
			if strings.HasSuffix(folder, setSuffix) {
				options = []clientv3.OpOption{clientv3.WithPrefix()}
			}
			reads = append(reads, clientv3.OpGet(s.prefix+folder+"/", options...))
		}
		answer, err := s.commit(ctx, all(reads...))
		if err := s.outcome("read", err); err != nil {
			return listing, err
		}
		for i, folder := range batch {
			keys := slices.DeleteFunc(answer.Responses[i].GetResponseRange().Kvs, func(kv *mvccpb.KeyValue) bool { return kv.Lease == 0 })
			switch name, isSet := strings.CutSuffix(folder, setSuffix); {
			case len(keys) == 0:
			case isSet:
				listing.ShardSets = append(listing.ShardSets, status.Spread{Set: name, Owners: owners(s.prefix+folder+"/", keys)})
			default:
				var leader driver.View
				if sight := (&line{keys: keys}).sight(0); sight.Doubt == "" {
					leader = driver.View{Leader: sight.Holder.Name, Token: sight.Token, Address: sight.Holder.Address}
				}
				listing.Elections = append(listing.Elections, leader.Line(name))
			}
		}
	}
	return listing, nil
}

// owners counts the keys of each member of a set.
func owners(prefix string, keys []*mvccpb.KeyValue) map[string]int {
	counts := map[string]int{}
	for _, kv := range keys {
		owned := 0 // for its key on the roster
		if strings.HasPrefix(string(kv.Key), prefix+keysFolder) {
			owned = 1
		}
		counts[holding(kv).Name] += owned
	}
	return counts
}
