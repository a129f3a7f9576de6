package lab

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// progress tells how far a long command has got: on a terminal in one line that
// it redraws, and elsewhere in a new line now and then.
type progress struct {
	w        io.Writer
	terminal bool
	due      time.Time
	drawn    bool
}

const (
	redrawEvery = 100 * time.Millisecond
	logEvery    = 10 * time.Second
	eraseLine   = "\r\x1b[K"
)

func newProgress(w io.Writer) *progress {
	if isTerminal(w) {
		return &progress{w: w, terminal: true}
	}
	return &progress{w: w, due: time.Now().Add(logEvery / 2)}
}

func (p *progress) show(format string, args ...any) {
	switch now := time.Now(); {
	case now.Before(p.due):
	case p.terminal:
		p.due, p.drawn = now.Add(redrawEvery), true
		numbers.Fprintf(p.w, eraseLine+format, args...)
	default:
		p.due = now.Add(logEvery)
		numbers.Fprintf(p.w, "progress: "+format+"\n", args...)
	}
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(p.w, eraseLine)
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
