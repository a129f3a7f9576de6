package transport

import (
	"crypto/tls"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/common/wire"
)

func TestADiallerOfVersion1IsRefusedAndReported(t *testing.T) {
	ca := issue(nil, "ca", time.Hour)
	for name, test := range map[string]struct {
		cluster, subject string
		reports          int
	}{
		"ours":               {"test", "b", 2},
		"another cluster's":  {"other", "b", 0},
		"under a false name": {"test", "c", 0},
	} {
		t.Run(name, func(t *testing.T) {
			reports := make(chan string, 2)
			config := configs(t, "a", "b")[0]
			config.Cluster, config.Credentials, config.Dial = test.cluster, certified(t, ca, "a"), unreachable
			config.Outdated = func(name string, voters []string) { reports <- fmt.Sprint(name, voters) }
			a := start(t, config)
			client, _ := certified(t, ca, test.subject).tlsConfig()
			for range 2 {
				conn := must(tls.Dial("tcp", a.Addr().String(), client))
				defer hangUp(conn)
				must(conn.Write(must(os.ReadFile("testdata/handshake.v1"))))
				var answer hello
				err := wire.Unmarshal(must(readFrame(conn, maxGreeting)), &answer)
				if err != nil || answer.Version != 1 || !strings.Contains(answer.Refusal.Message, "runs a newer release") {
					t.Errorf("answer = %+v, %v", answer, err)
				}
			}
			eventually(t, "both are counted", func() bool { return a.Refusals()[OtherVersion] == 2 })
			if _, changes := a.history(); len(reports) != test.reports || len(changes) > 0 {
				t.Fatalf("%d reports, and changes = %q", len(reports), changes)
			}
			if test.reports > 0 && (<-reports != "b[a b]" || a.link("b").Cause != errOutdated.Message) {
				t.Errorf("the report or the link is wrong: %+v", a.link("b"))
			}
		})
	}
}

func TestAnAcceptorOfVersion1IsReportedAndExplained(t *testing.T) {
	c := configs(t, "a", "b")
	server, _ := Credentials{}.tlsConfig()
	go func() {
		for {
			raw, err := c[1].Listener.Accept()
			if err != nil {
				return
			}
			conn := tls.Server(raw, server)
			_, _ = readFrame(conn, maxGreeting)
			_ = writeGreeting(conn, hello{Version: 1, Refusal: refuse(OtherVersion, "different protocol versions: 1 and 2")})
			hangUp(conn)
		}
	}()
	reports := make(chan string, 100)
	c[0].Outdated = func(name string, voters []string) { reports <- fmt.Sprint(name, voters) }
	a := start(t, c[0])
	const want = "the other side runs an older release, whose protocol is version 1, not 2: upgrade it"
	eventually(t, "a says so", func() bool { return a.link("b").Cause == want })
	if got := <-reports; got != "b[]" {
		t.Errorf("reported %s", got)
	}
	if _, err := Call(t.Context(), Client{Cluster: "test"}, "b", c[0].Peers["b"], nil); err == nil || Cause(err) != want {
		t.Errorf("a client got %v", err)
	}
}
