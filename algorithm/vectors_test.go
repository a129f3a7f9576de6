package algorithm_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/algorithm/wave"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
)

// The vectors came from a separate implementation. A dash stands for a value that
// depends on the schedule.
func TestVectors(t *testing.T) {
	file, err := os.Open("testdata/vectors.tsv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	covered := map[string]bool{"franklin": true, "itai-rodeh": true, "raft": true} // the other implementation lacks these
	for i, row := range rows[1:] {
		covered[row[0]] = true
		t.Run(fmt.Sprintf("%s/line%d", row[0], i+2), func(t *testing.T) {
			c := on(t, row[0], generate(t, row[1]))
			c.IDs, c.Initiators = parseIDs(t, row[2]), parseIDs(t, row[3])
			if row[0] == "kkm" && !c.Graph.Directed() {
				c.Algorithm = wave.KKM(wave.Tarry()) // as the vectors have it, even on a complete graph
			}
			agrees(t, c, row[4:])
			if row[0] == "bully" {
				row[5] = "-" // outside lock step, a quick Victory keeps some from starting
			}
			if c.Algorithm.Model.Timing != election.LockStep {
				c.Schedule = sim.Random
				for c.Seed = range 3 {
					agrees(t, c, row[4:])
				}
			}
		})
	}
	for _, name := range algorithm.Names() {
		if !covered[name] {
			t.Errorf("no vector for %s", name)
		}
	}
}

func agrees(t *testing.T, c sim.Config, want []string) {
	t.Helper()
	result := elect(t, c)
	for i, got := range []int64{int64(result.Leader), result.Messages.Election, result.MessageBound} {
		if want[i] != "-" && want[i] != fmt.Sprint(got) {
			t.Errorf("%s: %s is %d, want %s", describe(c), []string{"leader", "count", "bound"}[i], got, want[i])
		}
	}
}

func parseIDs(t *testing.T, field string) (list ids) {
	t.Helper()
	if field == "all" {
		return nil
	}
	for text := range strings.SplitSeq(field, ",") {
		id, err := strconv.Atoi(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, election.ID(id))
	}
	return list
}
