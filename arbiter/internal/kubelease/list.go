package kubelease

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// listing describes the namespace from one read. With no time to see a renewal, it
// goes by the stamps, and names no holder whose stamp is out of date.
func (s store) listing(ctx context.Context) (listing status.Listing, _ error) {
	records, _, err := s.list(ctx, metav1.ListOptions{})
	if err != nil {
		return listing, err
	}
	now, live, sets := time.Now(), map[string]bool{}, map[string]map[string]int{}
	for _, r := range records {
		held := r.holder() != "" && !r.stale(now)
		switch set := r.lease.Labels[setLabel]; {
		case set != "" && held:
			if live[r.holder()] = true; sets[set] == nil {
				sets[set] = map[string]int{}
			}
			sets[set][candidate(r.holder()).Name] = 0
		case set == "" && r.lease.Annotations[annotation] != "" && (r.holder() != "" || len(r.note.Line) > 0):
			var leader driver.View
			if sight := r.sight(0); held {
				leader = driver.View{Leader: sight.Holder.Name, Token: sight.Token, Address: sight.Holder.Address}
			}
			line := leader.Line(r.lease.Name)
			if leader.Token == 0 { // client-go's
				line.Token = nil
			}
			listing.Elections = append(listing.Elections, line)
		}
	}
	for _, r := range records {
		t, _ := parseTable(r) // one that cannot be read has no known owners
		for _, e := range t.owners {
			if owners := sets[r.lease.Labels[setLabel]]; owners != nil && live[e.identity] {
				owners[candidate(e.identity).Name]++
			}
		}
	}
	for set, owners := range sets {
		listing.ShardSets = append(listing.ShardSets, status.Spread{Set: set, Owners: owners})
	}
	return listing, nil
}
