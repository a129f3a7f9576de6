package local

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckTenures(t *testing.T) {
	first := Tenure{Member: "a", Token: 5, Since: 10, Until: 20}
	for want, tenures := range map[string][]Tenure{
		"<nil>":                  {first, {Member: "b", Token: 6, Since: 20, Until: 30}},
		"both led for 1ns":       {first, {Member: "b", Token: 6, Since: 19, Until: 30}},
		"both led for 3ns":       {first, {Member: "b", Token: 6, Since: 12, Until: 15}},
		"token 5 is not above 5": {first, {Member: "b", Token: 5, Since: 21, Until: 30}},
		"no member":              nil,
	} {
		if got := fmt.Sprint(CheckTenures(tenures)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATenureLastsUntilItsLatestDeadlineOrItsEnd(t *testing.T) {
	var c Cluster
	say := func(message string, until int) {
		c.history.take(Event{Member: "a"}, fmt.Appendf(nil, `{"msg":%q,"token":7,"since_ns":1,"until_ns":%d}`, message, until))
	}
	say("lease held", 10)
	say("lease held", 20)
	if got := c.Tenures(); len(got) != 1 || got[0].Until != 20 {
		t.Errorf("got %+v", got)
	}
	say("lease ended", 15)
	say("lease held", 30)
	if got := c.Tenures(); len(got) != 1 || got[0].Until != 15 {
		t.Errorf("got %+v", got)
	}
}
