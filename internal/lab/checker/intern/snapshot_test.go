package intern

import (
	"reflect"
	"strings"
	"testing"
)

type edge struct{ weight int }

type boxed struct{ target *edge }

type sample struct {
	flag    bool
	name    string
	cost    float64
	edges   []edge
	rest    []edge
	best    *edge
	self    *sample
	byName  map[string]*edge
	alias   map[string]*edge
	payload any
	hook    func()
}

func newSample() *sample {
	s := &sample{name: "a", edges: make([]edge, 3)}
	s.rest, s.best, s.self = s.edges[1:], &s.edges[2], s
	s.byName = map[string]*edge{"x": &s.edges[2], "y": {7}, "z": nil}
	s.alias, s.payload = s.byName, boxed{&s.edges[2]}
	return s
}

func TestCopyIsDeepAndKeepsAliases(t *testing.T) {
	original := newSample()
	clone, _, err := Snapshot(new(Copier), original)
	if err != nil || !reflect.DeepEqual(clone, original) {
		t.Fatalf("got %+v, %v", clone, err)
	}
	clone.edges[2].weight, clone.byName["y"].weight, clone.byName["new"] = 5, 8, nil
	if !reflect.DeepEqual(original, newSample()) {
		t.Errorf("a write to the copy reached the original: %+v", original)
	}
	for name, e := range map[string]*edge{
		"subslice": &clone.rest[1], "pointer": clone.best, "map": clone.byName["x"], "interface": clone.payload.(boxed).target,
	} {
		if e != &clone.edges[2] {
			t.Errorf("the alias through a %s was lost", name)
		}
	}
	if clone.self != clone || len(clone.alias) != 4 {
		t.Errorf("the cycle or the shared map was lost: %+v", clone)
	}
}

func TestKeysDifferExactlyWhenValuesDo(t *testing.T) {
	type other boxed
	var copier Copier
	keys := map[string]string{}
	for name, change := range map[string]func(*sample){
		"nothing":        func(*sample) {},
		"bool":           func(s *sample) { s.flag = true },
		"string":         func(s *sample) { s.name = "b" },
		"float":          func(s *sample) { s.cost = 0.5 },
		"element":        func(s *sample) { s.edges[0].weight = -1 },
		"nil slice":      func(s *sample) { s.rest = nil },
		"empty slice":    func(s *sample) { s.rest = s.rest[:0] },
		"pointer target": func(s *sample) { s.best = &s.edges[1] },
		"unaliased":      func(s *sample) { s.best = &edge{} },
		"map value":      func(s *sample) { s.byName["y"].weight++ },
		"map key":        func(s *sample) { delete(s.byName, "z") },
		"dynamic type":   func(s *sample) { s.payload = other{&s.edges[2]} },
	} {
		for range 10 {
			value := newSample()
			change(value)
			clone, key, _ := Snapshot(&copier, value)
			if _, again, _ := Snapshot(&copier, clone); again != key {
				t.Fatalf("%s: the copy has another key", name)
			}
			if earlier, ok := keys[key]; ok && earlier != name {
				t.Fatalf("%s and %s share a key", name, earlier)
			}
			keys[key] = name
		}
	}
	if len(keys) != 12 {
		t.Errorf("12 values have %d keys", len(keys))
	}
}

func TestErrorNamesTheField(t *testing.T) {
	for want, value := range map[string]*sample{
		"field intern.sample.hook, of type func(),":                {hook: func() {}},
		"field intern.sample.self.payload[k][1], of type chan int": {self: &sample{payload: map[string][]chan int{"k": {nil, make(chan int)}}}},
	} {
		if _, _, err := Snapshot(new(Copier), value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
