package resolve

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/topology"
)

// idStream keeps the shuffle of the ids apart from the delays of the same seed.
const idStream = 1

func arrangeIDs(spec instance.Spec, graph *topology.Graph) ([]election.ID, error) {
	ids := instance.Ascending(graph.Nodes())
	switch strings.ToLower(spec.IDs) {
	case "":
		if named := idsFromLabels(graph); named != nil {
			return named, nil
		}
	case "ascending":
	case "descending":
		slices.Reverse(ids)
	case "random":
		rand.New(rand.NewPCG(spec.Seed, idStream)).Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	default:
		listed, err := parseIDs("ids", spec.IDs)
		if err != nil {
			return nil, fmt.Errorf("%w; give a list such as 3,1,2, or ascending, descending or random", err)
		}
		return listed, nil
	}
	return ids, nil
}

// idsFromLabels returns the names that a file gave its nodes, if all can serve as ids.
func idsFromLabels(graph *topology.Graph) []election.ID {
	if !graph.Labelled() {
		return nil
	}
	ids := make([]election.ID, graph.Nodes())
	for node := range ids {
		id, err := parseID(graph.Label(node))
		if err != nil {
			return nil
		}
		ids[node] = id
	}
	if len(slices.Compact(slices.Sorted(slices.Values(ids)))) < len(ids) {
		return nil
	}
	return ids
}

// parseIDs reads a list of ids. It returns nil for an empty text.
func parseIDs(what, text string) ([]election.ID, error) {
	var ids []election.ID
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		id, err := parseID(word)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
		ids = append(ids, id)
	}
	if ids == nil && text != "" {
		return nil, fmt.Errorf("%s: %.40q lists no id", what, text)
	}
	return ids, nil
}

func parseID(word string) (election.ID, error) {
	id, err := strconv.ParseInt(strings.TrimSpace(word), 10, 64)
	if err != nil || id <= 0 {
		return 0, fmt.Errorf("%.40q is not an id, which is a positive whole number below 2^63", word)
	}
	return election.ID(id), nil
}
