package trace_test

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/simulator"
	"github.com/hustings/hustings/internal/lab/trace"
)

func fixture(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r", "")
}

func TestVersion1ReadsAndWritesUnchanged(t *testing.T) {
	clean := fixture(t)
	for name, text := range map[string]string{
		"clean":   clean,
		"windows": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
	} {
		var read trace.Trace
		if err := trace.Read(name, strings.NewReader(text), &read); err != nil {
			t.Fatal(err)
		}
		var written bytes.Buffer
		if err := read.Play(trace.NewWriter(&written)); err != nil {
			t.Fatal(err)
		}
		if written.String() != clean {
			t.Errorf("%s: written back as\n%s", name, &written)
		}
	}
}

func TestVersion2ReadsAndWritesUnchanged(t *testing.T) {
	text, err := os.ReadFile("testdata/version2.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var written bytes.Buffer
	if err := trace.Read("f", bytes.NewReader(text), trace.NewWriter(&written)); err != nil || written.String() != strings.ReplaceAll(string(text), "\r", "") {
		t.Errorf("%v: written back as\n%s", err, &written)
	}
}

func TestDamageIsNamedWithItsLine(t *testing.T) {
	clean := fixture(t)
	change := func(old, replacement string) string { return strings.Replace(clean, old, replacement, 1) }
	lines := strings.SplitAfter(clean, "\n")
	for want, text := range map[string]string{
		"f: the file is empty":                "\n",
		"f:1: not a trace":                    "a,b\n1,2\n",
		"f:1: the trace is of version 3":      change(`"hustings_trace":1`, `"hustings_trace":3`),
		"f:1: the edge from 0 to 7":           change(`"to":1`, `"to":7`),
		"f:1: the graph is past the limits":   change(`"nodes":[`, `"nodes":[`+strings.Repeat("{},", 1<<21)),
		"f:2: the event names a node":         change(`"node":2`, `"node":3`),
		"f:2: unknown kind":                   change(`"kind":"crash"`, `"kind":"explode"`),
		"f:2: not an event":                   lines[0] + strings.Repeat("[", 1<<16),
		"f:3: time runs backwards":            change(`"tick":0`, `"tick":9`),
		"f:3: the trace is cut short":         strings.Join(lines[:3], ""),
		"message 5 is sent where 1 should be": change(`"number":1`, `"number":5`),
		"was never sent on this link":         change(`"kind":"send"`, `"kind":"deliver"`),
		"a send needs a peer and a message":   change(`"message":`, `"massage":`),
		"events, and has":                     change(lines[1], ""),
		"there is more after the result":      clean + lines[1],
		"ok exactly if it has no violations":  change(`"ok":true`, `"ok":false`),
	} {
		if err := trace.Read("f", strings.NewReader(text), &trace.Ending{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestNarrationKeepsAFilesTextInert(t *testing.T) {
	hostile := strings.ReplaceAll(fixture(t), `"Victory"`, `"\u001b[2J\nVictory"`)
	var told strings.Builder
	if err := trace.Read("f", strings.NewReader(hostile), trace.NewNarrator(&told)); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(told.String(), "sends \ufffd[2J\ufffdVictory") {
		t.Errorf("told as %q", &told)
	}
}

func TestATruncatedTraceStillHasTheResult(t *testing.T) {
	s, err := resolve.Resolve(instance.Spec{Algorithm: "hs"})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	options := simulator.Options{Trace: trace.NewWriter(&file), TraceOptions: trace.Options{MaxEvents: 50}}
	if _, err := simulator.Run(t.Context(), s, options); err != nil {
		t.Fatal(err)
	}
	var read trace.Trace
	if err := trace.Read("f", &file, &read); err != nil {
		t.Fatal(err)
	}
	if len(read.Events) != 50 || !read.End.Truncated || !read.End.Result.OK {
		t.Errorf("%d events, ending %+v", len(read.Events), read.End)
	}
}

// Whatever the reader accepts can be narrated, written and read again.
func FuzzRead(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, text string) {
		var written bytes.Buffer
		if trace.Read("f", strings.NewReader(text), trace.Sinks{trace.NewNarrator(io.Discard), trace.NewWriter(&written)}) != nil {
			return
		}
		if err := trace.Read("written", &written, &trace.Ending{}); err != nil {
			t.Fatal(err)
		}
	})
}
