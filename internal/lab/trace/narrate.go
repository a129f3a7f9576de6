package trace

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/hustings/hustings/election"
)

// Narrate tells an event in one line of plain words, such as
// "3 receives Token(ID=5) from 2". Processes go by their ids.
func (h *Header) Narrate(e Event) string {
	if e.Kind == Heal {
		return "every link is restored"
	}
	id := h.Nodes[e.Node].ID
	switch e.Kind {
	case Send:
		return fmt.Sprintf("%d sends %v to %d", id, e.Message, h.Nodes[*e.Peer].ID)
	case Deliver:
		return fmt.Sprintf("%d receives %v from %d", id, e.Message, h.Nodes[*e.Peer].ID)
	case Drop:
		return fmt.Sprintf("%v from %d to %d is lost%s", e.Message, h.Nodes[*e.Peer].ID, id, causes[e.Cause])
	case Cut:
		return fmt.Sprintf("the link between %d and %d is cut", id, h.Nodes[*e.Peer].ID)
	case Decide:
		return fmt.Sprintf("%d %s", id, decision(id, e.Leader))
	case Recover:
		if e.Kept {
			return fmt.Sprintf("%d recovers, with what it had stored", id)
		}
		return fmt.Sprintf("%d recovers, remembering nothing", id)
	case State:
		return fmt.Sprintf("%d %s", id, e.View.phrase())
	default:
		return fmt.Sprintf("%d %s", id, verbs[e.Kind])
	}
}

func decision(id, leader election.ID) string {
	switch leader {
	case id:
		return "claims to lead"
	case election.None:
		return "has no leader now"
	case election.Another:
		return "learns that another leads"
	default:
		return fmt.Sprintf("takes %d as its leader", leader)
	}
}

var (
	verbs = map[Kind]string{
		Start: "starts", Timeout: "times out", Halt: "halts", Crash: "crashes", Notice: "notices that no leader is heard",
	}
	causes = map[string]string{
		"cut": ": the link is cut", "crashed": ": the receiver has crashed", "halted": ": the receiver has halted",
	}
	unquote = strings.NewReplacer(`":`, "=", `"`, "", ",", ", ")
)

// String returns the message as "Probe(ID=7, Hops=2)", shortened if it is long.
func (m *Message) String() string {
	const longest = 100
	fields := string(m.Fields)
	if inner, isStruct := strings.CutPrefix(fields, "{"); isStruct {
		fields = strings.TrimSuffix(inner, "}")
	}
	if fields == "" {
		return Printable(m.Type)
	}
	fields = unquote.Replace(fields)
	if short := fmt.Sprintf("%.*s", longest, fields); short != fields {
		fields = short + "…"
	}
	return Printable(m.Type + "(" + fields + ")")
}

func (v *View) phrase() string {
	switch {
	case v == nil || v.Role == "" && v.Group == "":
		return "changes its state"
	case v.Group == "":
		return "is now " + Printable(v.Role)
	case v.Role == "":
		return "is now in " + Printable(v.Group)
	default:
		return "is now " + Printable(v.Role) + " (" + Printable(v.Group) + ")"
	}
}

// Printable replaces whatever in a text could command a terminal or break a line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// Narrator is a [Sink] that tells a run step by step, with what a process did
// indented under what it was told.
type Narrator struct {
	out    *bufio.Writer
	header *Header
	roles  []string // how each node was last described
	last   Event
}

// NewNarrator returns a Narrator that writes to w.
func NewNarrator(w io.Writer) *Narrator { return &Narrator{out: bufio.NewWriter(w)} }

// Begin notes who takes part.
func (n *Narrator) Begin(header *Header) error {
	n.header, n.roles = header, make([]string, len(header.Nodes))
	return nil
}

// Add tells an event. Of the changes of state, it tells those of role or group.
func (n *Narrator) Add(e Event) error {
	if e.Kind == State {
		role := e.View.phrase()
		if n.roles[e.Node] == role || e.View == nil || e.View.Role+e.View.Group == "" {
			return nil
		}
		n.roles[e.Node] = role
	}
	tick, indent := "", ""
	if n.last.Kind == "" || e.Tick != n.last.Tick {
		tick = fmt.Sprintf("tick %d", e.Tick)
	}
	lostAtOnce := e.Kind == Drop && n.last.Kind == Send && n.last.Number == e.Number && tick == ""
	if e.Kind == Send || e.Kind == Decide || e.Kind == Halt || e.Kind == State || lostAtOnce {
		indent = "  "
	}
	n.last = e
	_, err := fmt.Fprintf(n.out, "%-9s %s%s\n", tick, indent, n.header.Narrate(e))
	return err
}

// Finish ends the story with a blank line.
func (n *Narrator) Finish(end End) error {
	if end.Truncated {
		fmt.Fprintf(n.out, "The run goes on: only its first %d events were recorded.\n", end.Events)
	}
	fmt.Fprintln(n.out)
	return n.out.Flush()
}
