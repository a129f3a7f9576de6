package etcdqueue

import "testing"

func TestValuesOfBothVersionsAreRead(t *testing.T) {
	for text, want := range map[string]value{
		`a`: {Name: "a"},
		`{"version":2,"name":"a","address":"http://10.0.0.1/?x=1, y"}`: {Name: "a", Address: "http://10.0.0.1/?x=1, y"},
		`{"version":2,"name":"a","offset":33}`:                         {Name: "a", Offset: 33},
	} {
		if got, ours := parseValue([]byte(text)); !ours || got != want || want.String() != text {
			t.Errorf("%s is read as %#v (%v), and written as %s", text, got, ours, want)
		}
	}
	for _, text := range []string{"", "two words", `{"version":3,"name":"a"}`, `{"version":2,"name":""}`, `{"version":2,"name":"a","address":"\u001b"}`} {
		if got, ours := parseValue([]byte(text)); ours {
			t.Errorf("%q is read as %#v", text, got)
		}
	}
}
