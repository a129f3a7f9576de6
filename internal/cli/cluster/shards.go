package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/shard"
	"github.com/hustings/hustings/status"
)

// served reports whether somebody leads, or every shard has an owner.
func served(report status.Report) bool {
	set := report.ShardSet()
	return report.Leader != nil || set != nil && set.Synced && set.Keys > 0 && set.Free == 0
}

func shardHeadline(report status.Report, set *status.Shards) string {
	switch {
	case !set.Synced:
		return fmt.Sprintf("The owners of the shards of %q are not known: %s.", set.Name, cmp.Or(report.NotReady, report.Reason))
	case set.Keys == 0:
		return fmt.Sprintf("No member that serves the shards of %q is in touch.", set.Name)
	case set.Free > 0:
		return fmt.Sprintf("Of the %d shards of %q, %d are waiting for an owner.", set.Keys, set.Name, set.Free)
	default:
		return fmt.Sprintf("All %d shards of %q have owners.", set.Keys, set.Name)
	}
}

func shardTable(set *status.Shards) string {
	var rows [][]string
	for _, member := range set.Members {
		serving := "no"
		if member.Serving {
			serving = "yes"
		}
		rows = append(rows, []string{member.Name, cmp.Or(member.Address, "-"), strconv.Itoa(member.Owned), serving})
	}
	text := table("OWNER\tADDRESS\tSHARDS\tSERVING", rows)
	if !set.ListsAgree {
		text += "\nWarning: the members list different shards, so their counts may be uneven.\n"
	}
	return text
}

// survey describes a shard set on an arbiter whose own report has none. It returns nil
// if the listing has no set of that name.
func survey(ctx context.Context, client driver.Client, name string) (*status.Shards, error) {
	sharder, ok := client.(driver.Sharder)
	if !ok {
		return nil, nil
	}
	listing, _ := list(ctx, client) // a role that may not list has no sets
	if !slices.ContainsFunc(listing.ShardSets, func(set status.Spread) bool { return set.Set == name }) {
		return nil, nil
	}
	member, err := driver.Member{Name: "outsider", Logger: slog.New(slog.DiscardHandler)}.Complete()
	if err != nil {
		return nil, err
	}
	host := &onlooker{notes: map[string]string{}, owners: map[string]string{}, surveyed: make(chan status.Shards, 1)}
	set, err := sharder.JoinSet(name, driver.Settings{Member: member}, host)
	if err != nil {
		return nil, err
	}
	select {
	case surveyed := <-host.surveyed:
		surveyed.Name, surveyed.Synced = name, true
		return &surveyed, set.Leave()
	case <-ctx.Done():
		return nil, errors.Join(context.Cause(ctx), set.Leave())
	}
}

// onlooker is the host of a set that is joined only to be looked at.
type onlooker struct {
	notes, owners map[string]string
	surveyed      chan status.Shards
}

func (o *onlooker) SeeMember(name, note string)           { o.notes[name] = note }
func (o *onlooker) SeeOwner(key string, view driver.View) { o.owners[key] = view.Leader }
func (o *onlooker) Taken(string, *driver.Lease)           {}

func (o *onlooker) Synced(synced bool) {
	if !synced {
		return
	}
	owned := map[string]int{}
	for _, owner := range o.owners {
		owned[owner]++
	}
	delete(owned, "")
	maps.DeleteFunc(o.notes, func(_, note string) bool { return note == "" })
	select {
	case o.surveyed <- shard.Survey(o.notes, owned):
	default:
	}
}
