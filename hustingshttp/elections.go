package hustingshttp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hustings/hustings/status"
)

const (
	usualPage   = 100
	longestPage = 1000
)

// page is a part of a listing. Elections and shard sets are paged together, by name.
type page struct {
	status.Listing
	Next *string `json:"next"` // the value of ?after= for the next page, or nil on the last
	// What matches the filter, on all pages:
	TotalElections int `json:"total_elections"`
	TotalLed       int `json:"total_led"`
	TotalShardSets int `json:"total_shard_sets"`
}

func (a *api) elections(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(usualPage)))
	if err != nil || limit < 1 || limit > longestPage {
		http.Error(w, fmt.Sprintf("limit must be a whole number from 1 to %d", longestPage), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), askTimeout)
	defer cancel()
	listing, err := a.node.List(ctx)
	if err != nil {
		answer(w, false, err.Error())
		return
	}
	writeJSON(w, pageOf(listing, query.Get("filter"), query.Get("after"), limit))
}

// pageOf returns what bears the first limit names above after, of those that hold filter.
func pageOf(listing status.Listing, filter, after string, limit int) page {
	filter = strings.ToLower(filter)
	misses := func(name string) bool { return !strings.Contains(strings.ToLower(name), filter) }
	p := page{Listing: listing}
	keep := func(drop func(name string) bool) {
		p.Elections = slices.DeleteFunc(p.Elections, func(e status.Election) bool { return drop(e.Election) })
		p.ShardSets = slices.DeleteFunc(p.ShardSets, func(s status.Spread) bool { return drop(s.Set) })
	}
	keep(misses)
	p.TotalElections, p.TotalShardSets = len(p.Elections), len(p.ShardSets)
	for _, election := range p.Elections {
		if election.Leader != nil {
			p.TotalLed++
		}
	}

	keep(func(name string) bool { return name <= after })
	var names []string
	for _, election := range p.Elections[:min(limit+1, len(p.Elections))] {
		names = append(names, election.Election)
	}
	for _, set := range p.ShardSets {
		names = append(names, set.Set)
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > limit {
		p.Next = &names[limit-1]
		keep(func(name string) bool { return name > *p.Next })
	}
	return p
}
