package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hustings/hustings/election"
)

// Writer is a [Sink] that writes JSON Lines.
type Writer struct {
	buffer  *bufio.Writer
	encoder *json.Encoder
}

// NewWriter returns a Writer to w. It has written everything once Finish returns.
func NewWriter(w io.Writer) *Writer {
	buffer := bufio.NewWriter(w)
	return &Writer{buffer: buffer, encoder: json.NewEncoder(buffer)}
}

// Begin writes the first line.
func (w *Writer) Begin(header *Header) error { return w.encoder.Encode(header) }

// Add writes an event's line.
func (w *Writer) Add(event Event) error { return w.encoder.Encode(event) }

// Finish writes the last line.
func (w *Writer) Finish(end End) error {
	if err := w.encoder.Encode(end); err != nil {
		return err
	}
	return w.buffer.Flush()
}

// Read passes a trace to a sink, a line at a time. What reaches the sink is
// sound: every node exists, and every delivery has had its send. Errors name
// the file and the line.
func Read(name string, r io.Reader, sink Sink) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, MaxLine)
	lines.Split(scanLinesOnce())
	state := reader{sink: sink}
	number := 1
	for ; lines.Scan(); number++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := state.line(line); err != nil {
				return fmt.Errorf("%s:%d: %w", name, number, err)
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than the limit of %d MiB", name, number, MaxLine>>20)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case state.header == nil:
		return fmt.Errorf("%s: the file is empty", name)
	case state.end == nil:
		return fmt.Errorf("%s:%d: the trace is cut short: it has no result", name, number-1)
	}
	return sink.Finish(*state.end)
}

// scanLinesOnce is [bufio.ScanLines], but does not search a long line from its start after every read.
func scanLinesOnce() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

type reader struct {
	sink   Sink
	header *Header
	end    *End
	events int
	tick   election.Time
	sends  [][2]int32 // each one's sender and receiver, by number
}

func (r *reader) line(line []byte) error {
	if r.header == nil {
		return r.begin(line)
	}
	if r.end != nil {
		return errors.New("there is more after the result")
	}
	var event Event
	if err := json.Unmarshal(line, &event); err != nil {
		return fmt.Errorf("not an event: %w", err)
	}
	if event.Kind == Result {
		return r.finish(line)
	}
	if err := r.check(event); err != nil {
		return err
	}
	r.events, r.tick = r.events+1, event.Tick
	return r.sink.Add(event)
}

func (r *reader) begin(line []byte) error {
	// The version is read alone, as another version's header may not fit this one's.
	var first struct {
		Version int `json:"hustings_trace"`
	}
	if err := json.Unmarshal(line, &first); err != nil {
		return fmt.Errorf("not a trace, which is one JSON object to a line: %w", err)
	}
	if first.Version == 0 {
		return errors.New(`not a trace: its first line has no "hustings_trace" version`)
	}
	if first.Version < 1 || first.Version > Version {
		return fmt.Errorf("the trace is of version %d, and this program reads versions 1 to %d", first.Version, Version)
	}
	// Counting braces bounds the nodes and edges before any memory is spent on them.
	if bytes.Count(line, []byte("{")) > 2*(MaxNodes+MaxEdges) {
		return fmt.Errorf("the graph is past the limits of %d nodes and %d edges", MaxNodes, MaxEdges)
	}
	r.header = &Header{}
	if err := json.Unmarshal(line, r.header); err != nil {
		return fmt.Errorf("bad header: %w", err)
	}
	if nodes := len(r.header.Nodes); nodes == 0 || nodes > MaxNodes || len(r.header.Edges) > MaxEdges {
		return fmt.Errorf("the graph must have 1 to %d nodes and at most %d edges", MaxNodes, MaxEdges)
	}
	for _, edge := range r.header.Edges {
		if r.unknown(edge.From) || r.unknown(edge.To) {
			return fmt.Errorf("the edge from %d to %d names a node that does not exist", edge.From, edge.To)
		}
	}
	return r.sink.Begin(r.header)
}

func (r *reader) finish(line []byte) error {
	r.end = &End{}
	if err := json.Unmarshal(line, r.end); err != nil {
		return fmt.Errorf("bad result: %w", err)
	}
	if r.end.Events != r.events {
		return fmt.Errorf("the trace should have %d events, and has %d", r.end.Events, r.events)
	}
	if r.end.Result.OK != (len(r.end.Result.Violations) == 0) {
		return errors.New("bad result: it must be ok exactly if it has no violations")
	}
	return nil
}

func (r *reader) unknown(node int) bool { return node < 0 || node >= len(r.header.Nodes) }

func (r *reader) check(e Event) error {
	switch {
	case r.events >= MaxEvents:
		return fmt.Errorf("the trace is past the limit of %d events", MaxEvents)
	case e.Tick < r.tick:
		return fmt.Errorf("time runs backwards, from tick %d to %d", r.tick, e.Tick)
	case e.Kind != Heal && r.unknown(e.Node), e.Peer != nil && r.unknown(*e.Peer),
		e.View != nil && slices.ContainsFunc(e.View.Tree, r.unknown):
		return errors.New("the event names a node that does not exist")
	}
	switch e.Kind {
	case Start, Timeout, Notice, Decide, Halt, State, Crash, Recover, Heal:
		return nil
	case Cut:
		if e.Peer == nil {
			return errors.New("a cut needs a peer")
		}
		return nil
	case Send, Deliver, Drop:
		return r.checkMessage(e)
	default:
		return fmt.Errorf("unknown kind of event %.40q", e.Kind)
	}
}

func (r *reader) checkMessage(e Event) error {
	switch {
	case e.Peer == nil || e.Message == nil:
		return fmt.Errorf("a %s needs a peer and a message", e.Kind)
	case e.Kind == Send && e.Number != len(r.sends)+1:
		return fmt.Errorf("message %d is sent where %d should be", e.Number, len(r.sends)+1)
	case e.Kind == Send:
		r.sends = append(r.sends, [2]int32{int32(e.Node), int32(*e.Peer)})
	case e.Number < 1 || e.Number > len(r.sends) || r.sends[e.Number-1] != [2]int32{int32(*e.Peer), int32(e.Node)}:
		return fmt.Errorf("message %d was never sent on this link", e.Number)
	}
	return nil
}
