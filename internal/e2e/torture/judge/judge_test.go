package judge

import (
	"fmt"
	"go/build"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

var rules = Rules{Members: []string{"a", "b", "c", "d", "e"}, Bound: 100}

func read(log string) (Verdict, error) {
	return Read(strings.NewReader(strings.ReplaceAll(log, "; ", "\n")), rules)
}

func TestViolations(t *testing.T) {
	for _, test := range []struct{ name, log, want string }{
		{"a handover", "0 broken; 1 work a 1 9; 2 work a 1 9; 3 work b 2 8; 4 work a 3 7", ""},
		{"a late write", "1 work a 1 9; 2 work b 2 8; 3 work a 1 9", "3: no overlap"},
		{"a late write with an early time", "1 work a 1 9; 5 work b 2 8; 2 work a 1 9", "3: no overlap"},
		{"two at once are reported once", "1 work a 1 9; 2 work b 2 8; 3 work a 1 9; 4 work b 2 8; 5 work a 1 9", "3: no overlap"},
		{"two on one member", "1 work a 1 9; 2 work a 2 8; 3 work a 1 9", "3: no overlap"},
		{"a lower token", "1 work a 5 9; 2 work b 4 8", "2: rising tokens"},
		{"a token below the highest but above the last", "1 work a 5 9; 2 work b 3 8; 3 work c 4 7", "2: rising tokens, 3: rising tokens"},
		{"one token for two members", "1 work a 5 9; 2 work b 5 9", "2: rising tokens"},
		{"one token for two runs", "1 work a 5 9; 2 work a 5 8", "2: rising tokens"},
		{"a leader just in time", "0 broken; 100 work a 1 9", ""},
		{"a leader just too late", "0 broken; 101 work a 1 9", "2: a leader comes"},
		{"no leader ever", "0 broken; 101 note; 500 note", "2: a leader comes"},
		{"no leader at the end", "0 broken; 1 work a 1 9; 102 note", "3: a leader comes"},
		{"two long waits", "0 broken; 101 work a 1 9; 202 work b 2 8", "2: a leader comes, 3: a leader comes"},
		{"a long wait that a fault ends", "0 broken; 101 broken a b c; 102 work d 1 9", "2: a leader comes"},
		{"no majority", "0 broken a b c; 900 broken a b; 1000 work c 1 9", ""},
		{"a bare majority", "0 broken a b; 101 work c 1 9", "2: a leader comes"},
		{"a one-way cut inside the majority", "0 broken a b c>d; 900 work e 1 9", ""},
		{"cuts outside the majority", "0 broken a>c c>a b>d e>b; 101 work e 1 9", "2: a leader comes"},
		{"faults that change outside the majority", "0 broken a; 60 broken b; 101 work e 1 9", "3: a leader comes"},
		{"majorities that take turns", "0 broken a b; 90 broken d e; 180 work a 1 9", ""},
		{"a majority of only one list", "0 lists a,b,c a,b,c,d,e; 0 broken a b; 900 work c 1 9", ""},
		{"a majority of both lists", "0 lists a,b,c a,b,c,d,e; 0 broken a e; 101 work c 1 9", "3: a leader comes"},
		{"a majority of a shorter list", "0 broken c d e; 50 lists a,b,c; 151 work a 1 9", "3: a leader comes"},
		{"a majority that is interrupted", "0 broken a b; 90 broken a b c; 91 broken a b; 190 work c 1 9", ""},
	} {
		verdict, err := read(test.log)
		var got []string
		for _, v := range verdict.Violations {
			got = append(got, fmt.Sprintf("%d: %s", v.Line, v.Property))
		}
		if err != nil || strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %v (%v), want %q", test.name, verdict.Violations, err, test.want)
		}
	}
}

func TestEachKeyIsJudgedByItself(t *testing.T) {
	const log = "0 broken; 1 work a 5 9 x; 2 work b 3 8 y; 3 work a 5 9 x; 4 work c 6 7 x; 5 work a 5 9 x; 103 work c 6 7 x"
	verdict, err := Read(strings.NewReader(strings.ReplaceAll(log, "; ", "\n")), Rules{Members: rules.Members, Keys: []string{"x", "y"}, Bound: 100})
	got := fmt.Sprint(verdict.Violations)
	if err != nil || len(verdict.Violations) != 2 || !strings.Contains(got, "had begun, on key x") || !strings.Contains(got, "100ns, on key y") {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestFigures(t *testing.T) {
	got, err := read("0 broken; 30 work a 1 9; 40 work a 1 9; 110 broken a b c; 500 broken a; 520 work b 2 8; 521 broken a b c; 530 work a 3 7")
	want := Verdict{
		Writes: 4, Tenures: 3, Leaders: map[string]int{"a": 2, "b": 1},
		Recoveries: []time.Duration{20, 30}, LongestWait: 70,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestALogThatCannotBeUnderstoodDoesNotPass(t *testing.T) {
	for _, line := range []string{"2", "x note", "2 rest", "2 work a 1", "2 work z 1 9", "2 work a -1 9", "2 work a 1 x", "2 work a 1 9 k", "2 lists a,z", "2 broken z", "2 broken a>"} {
		if _, err := read("1 work a 1 9; " + line); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: got %v, want an error that names line 2", line, err)
		}
	}
	if _, err := read("0 broken a b c; 900 note"); err == nil {
		t.Error("a log with no work passed")
	}
}

func TestTheJudgeSharesNoCodeWithTheProduct(t *testing.T) {
	self, err := build.ImportDir(".", 0)
	if err != nil || !slices.Contains(self.GoFiles, "judge.go") {
		t.Fatalf("cannot find the judge's source: %v", err)
	}
	for _, path := range self.Imports {
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") {
			t.Errorf("the judge imports %s, which is not in the standard library", path)
		}
	}
}
