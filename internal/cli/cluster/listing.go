package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

func list(ctx context.Context, client driver.Client) (status.Listing, error) {
	lister, ok := client.(driver.Lister)
	if !ok {
		return status.Listing{}, fmt.Errorf("%w: this arbiter cannot list its elections", errors.ErrUnsupported)
	}
	listing, err := lister.List(ctx)
	return listing.Sorted(), err
}

func vacant(election status.Election) bool { return election.Leader == nil }

// listingText is a listing for a person to read.
func listingText(listing status.Listing) string {
	var elections, sets [][]string
	led := 0
	for _, e := range listing.Elections {
		row := []string{e.Election, "-", "-", ""}
		if !vacant(e) {
			led++
			row = []string{e.Election, *e.Leader, strconv.FormatUint(*e.Token, 10), e.LeaderAddress}
		}
		elections = append(elections, row)
	}
	for _, set := range listing.ShardSets {
		if len(set.Owners) == 0 {
			sets = append(sets, []string{set.Set, "-", "0"})
		}
		for _, owner := range slices.Sorted(maps.Keys(set.Owners)) {
			sets = append(sets, []string{set.Set, owner, strconv.Itoa(set.Owners[owner])})
		}
	}
	parts := []string{fmt.Sprintf("%s, %d with a leader, and %s.\n", count(len(elections), "election"), led, count(len(listing.ShardSets), "shard set"))}
	if elections != nil {
		parts = append(parts, table("ELECTION\tLEADER\tTOKEN\tADVERTISES", elections))
	}
	if sets != nil {
		parts = append(parts, table("SHARD SET\tOWNER\tKEYS", sets))
	}
	if listing.Partial {
		parts = append(parts, "Warning: no member that answered hears a majority, so this may be incomplete or out of date.\n")
	}
	return strings.Join(parts, "\n")
}

// elsewhere points whoever asked about an election that is not in use to those that are.
func elsewhere(ctx context.Context, client driver.Client, election string) string {
	listing, err := list(ctx, client)
	if err != nil || len(listing.Elections)+len(listing.ShardSets) == 0 ||
		slices.ContainsFunc(listing.Elections, func(e status.Election) bool { return e.Election == election }) ||
		slices.ContainsFunc(listing.ShardSets, func(s status.Spread) bool { return s.Set == election }) {
		return ""
	}
	return fmt.Sprintf("\nNobody stands in %q. The cluster has %s and %s: see them with --all.\n",
		election, count(len(listing.Elections), "other election"), count(len(listing.ShardSets), "shard set"))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
