package cluster

import (
	"cmp"
	"fmt"
	"strconv"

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
