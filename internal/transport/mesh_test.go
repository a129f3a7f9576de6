package transport

import (
	"slices"
	"testing"
)

func TestMembersLinkAndExchangeFrames(t *testing.T) {
	for name, credentials := range map[string]Credentials{"none": {}, "insecure": Insecure(), "secret": secrets(t, "one")} {
		t.Run(name, func(t *testing.T) {
			var members []*member
			for _, config := range configs(t, "a", "b", "c") {
				config.Credentials = credentials
				members = append(members, start(t, config))
			}
			for i, m := range members {
				next := members[(i+1)%3]
				converse(t, m, next)
				if l := m.link(next.own.Name); !l.Up || l.Cause != "" || !slices.Equal(l.Voters, []string{"a", "b", "c"}) {
					t.Errorf("link = %+v", l)
				}
				if traffic := m.Traffic(); traffic.BytesSent == 0 || traffic.BytesReceived == 0 {
					t.Errorf("traffic = %+v", traffic)
				}
			}
			for _, m := range members {
				if _, changes := m.history(); len(changes) != 2 || m.logged("\n") != 2 {
					t.Errorf("dialling each other at once gave changes %q and %d log lines", changes, m.logged("\n"))
				}
			}
		})
	}
}
