package listing

import (
	"os"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/algorithm"
)

// look returns the file and the first line of the place to look for an event.
func look(l *Listing, event string) string {
	if len(l.Handlers[event]) == 0 {
		return "nowhere"
	}
	mark := l.Handlers[event][0]
	file := l.Files[mark.File]
	return path.Base(file.Path) + ": " + strings.TrimSpace(strings.Split(file.Text, "\n")[mark.First-1])
}

func TestEveryAlgorithmIsListedFromItsOwnFile(t *testing.T) {
	for _, a := range algorithm.All() {
		l := Of(a.Name)
		if l == nil {
			t.Errorf("%s has no listing", a.Name)
			continue
		}
		code := reflect.ValueOf(a.New).Pointer()
		if compiled, _ := runtime.FuncForPC(code).FileLine(code); !strings.HasSuffix(compiled, l.Files[0].Path) {
			t.Errorf("%s was compiled from %s, and is listed from %s", a.Name, compiled, l.Files[0].Path)
		}
		for _, file := range l.Files {
			if text, err := os.ReadFile("../../../../" + file.Path); err != nil || string(text) != file.Text {
				t.Errorf("the listing of %s is not the file: %v", file.Path, err)
			}
		}
		if look(l, "Start") == "nowhere" || look(l, "Receive") == "nowhere" {
			t.Errorf("%s starts at %s, and receives at %s", a.Name, look(l, "Start"), look(l, "Receive"))
		}
	}
	if Of("nonesuch") != nil || Of("tarry") != nil {
		t.Error("what is no algorithm has a listing")
	}
}

func TestEventsLeadToTheirHandlers(t *testing.T) {
	for _, c := range []struct{ algorithm, event, want string }{
		{"lcr", "Start", "lcr.go: func (p *lcr) Start("},
		{"lcr", "Receive Token", "lcr.go: case Token:"},
		{"lcr", "Receive Announce", "lcr.go: case spread.Announce:"},
		{"lcr", "Timeout", "nowhere"},
		{"bully", "Timeout", "bully.go: func (p *bully) Timeout("},
		{"ghs", "Receive Connect", "ghs.go: func (p *ghs) onConnect("},
		{"ghs", "Receive Accept", "ghs.go: case Accept:"},
		{"floodmax", "Receive", "floodmax.go: func (p *floodMax) Receive("},
		{"extinction", "Receive", "extinction.go: case Message:"},
		{"candidate-ordinary", "Receive Grant", "bullydirect.go: case Grant:"},
		{"next-in-line", "Receive Grant", "bullydirect.go: case Grant:"},
	} {
		if got := look(Of(c.algorithm), c.event); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s handles %s at %q, want %q", c.algorithm, c.event, got, c.want)
		}
	}
}

func TestHelpersAreListed(t *testing.T) {
	for name, helper := range map[string]string{"lcr": "spread.go", "bully": "victory.go", "extinction": "echo.go", "kkm": "tarry.go"} {
		if !slices.ContainsFunc(Of(name).Files, func(f File) bool { return path.Base(f.Path) == helper }) {
			t.Errorf("%s is listed without %s", name, helper)
		}
	}
}
