package topology

import (
	"bytes"
	"cmp"
	"strings"
)

// blame finds where a syntax error begins. A quote or bracket that is left open
// pairs with a later one, so a reader fails far from the cause. It tells blame
// of the pairs that it meets, and asks for the first odd one if it fails.
type blame struct {
	text           []byte
	quote, bracket int // 1 + the offset of the first that looks left open, or 0
}

// quoted suspects a string that runs over lines and ends where a word begins.
func (b *blame) quoted(opening, closing int) {
	if b.quote == 0 && closing+1 < len(b.text) && !strings.ContainsRune(" \t\n[]{},;:=+-", rune(b.text[closing+1])) &&
		bytes.IndexByte(b.text[opening:closing], '\n') >= 0 {
		b.quote = opening + 1
	}
}

// bracketed suspects a pair whose end starts a line, to the left of the line that opened it.
func (b *blame) bracketed(opening, closing int) {
	before := bytes.TrimRight(b.text[:closing], " \t")
	if b.bracket != 0 || !bytes.HasSuffix(before, []byte("\n")) {
		return
	}
	line := b.text[bytes.LastIndexByte(b.text[:opening], '\n')+1:]
	if closing-len(before) < len(line)-len(bytes.TrimLeft(line, " \t")) {
		b.suspect(opening)
	}
}

func (b *blame) suspect(bracket int) { b.bracket = cmp.Or(b.bracket, bracket+1) }

// unclosed is the error for a text that ends inside the quote or bracket at an offset.
func (b *blame) unclosed(opening int) error {
	if b.text[opening] == '"' {
		b.quote = cmp.Or(b.quote, opening+1)
	} else if b.bracket != 0 {
		opening = b.bracket - 1
	}
	return b.errorAt(opening, "this %q is never closed", b.text[opening:opening+1])
}

// errorAt places a syntax error, unless a quote that was left open explains it.
func (b *blame) errorAt(offset int, format string, args ...any) error {
	if b.quote != 0 {
		return errorAt(lineOf(b.text, b.quote-1), "a quoted string is never closed")
	}
	return errorAt(lineOf(b.text, offset), format, args...)
}
