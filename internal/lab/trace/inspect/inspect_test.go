package inspect_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/trace/inspect"
)

type colour uint8

func (c colour) String() string { return [...]string{"red", "green"}[c] }

type token struct{ ID election.ID }

type process struct {
	election.NoTimers
	info     election.Info
	colour   colour
	best     float64
	queues   [][]int
	seen     map[election.ID]bool
	deferred []election.Message
	next     *process
}

func sample() *process {
	return &process{
		info: election.Info{N: 9}, colour: 1, best: math.Inf(1),
		queues: [][]int{{1, 2}, nil, {3}}, seen: map[election.ID]bool{10: true, 9: false},
		deferred: []election.Message{token{7}},
	}
}

func TestJSONShowsUnexportedState(t *testing.T) {
	const want = `{"colour":"green","best":"+Inf","queues":[[1,2],[],[3]],"seen":{"9":false,"10":true},` +
		`"deferred":[{"token":{"ID":7}}],"next":null}`
	if got := string(inspect.JSON(sample())); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWordsCountsScalars(t *testing.T) {
	var sizer inspect.Sizer
	chain := sample()
	chain.next = sample()
	for _, test := range []struct {
		value any
		want  int
	}{{sample(), 10}, {chain, 20}, {token{}, 1}, {election.Control{}, 0}, {nil, 0}} {
		if got := sizer.Words(test.value); got != test.want {
			t.Errorf("%s has %d words, want %d", inspect.JSON(test.value), got, test.want)
		}
	}
}

func TestCyclesAndHugeValuesAreCutShort(t *testing.T) {
	cycle := sample()
	cycle.next, cycle.deferred = cycle, []election.Message{cycle, cycle}
	for _, value := range []any{cycle, make([]int, 1<<20)} {
		if got := inspect.JSON(value); !json.Valid(got) || len(got) > 20<<10 {
			t.Errorf("%d bytes, valid: %t", len(got), json.Valid(got))
		}
		if new(inspect.Sizer).Words(value) == 0 {
			t.Error("no size")
		}
	}
}
