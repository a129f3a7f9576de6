package topology

import (
	"bytes"
	"cmp"
	"strings"
)

// dotToken is a word or a mark of DOT.
type dotToken struct {
	kind   string // a mark or a keyword as itself, in lower case, or one of the kinds below
	text   string
	html   bool
	offset int
}

const (
	dotEnd    = "the end of the file"
	dotWord   = "word"   // a name or a number
	dotString = "string" // in quotes or in <>, which "+" may join to another
)

// dotScanner splits DOT into tokens by Graphviz's rules. After an error it gives only dotEnd.
type dotScanner struct {
	blame
	at    int
	token dotToken
	err   error
}

func (s *dotScanner) fail(err error) {
	s.err = cmp.Or(s.err, err)
	s.at, s.token = len(s.text), dotToken{kind: dotEnd, offset: len(s.text) - 1}
}

// next returns the current token, and moves on.
func (s *dotScanner) next() dotToken {
	current := s.token
	s.skipBlanks()
	s.token = dotToken{offset: s.at}
	switch rest := s.text[s.at:]; {
	case len(rest) == 0:
		s.fail(nil)
	case rest[0] == '"':
		s.scanQuoted()
	case rest[0] == '<':
		s.scanHTML()
	case bytes.HasPrefix(rest, []byte("--")), bytes.HasPrefix(rest, []byte("->")):
		s.token.kind = s.take(2)
	case isDOTLetter(rest[0]):
		s.scanName()
	case numeralLength(rest) > 0:
		s.token.kind, s.token.text = dotWord, s.take(numeralLength(rest))
	default:
		s.token.kind = s.take(1)
	}
	return current
}

func (s *dotScanner) take(length int) string {
	s.at += length
	return string(s.text[s.at-length : s.at])
}

func (s *dotScanner) skipBlanks() {
	for s.at < len(s.text) {
		switch rest := s.text[s.at:]; {
		case rest[0] == ' ', rest[0] == '\t', rest[0] == '\n':
			s.at++
		case rest[0] == '#', bytes.HasPrefix(rest, []byte("//")):
			comment, _, _ := bytes.Cut(rest, []byte("\n"))
			s.at += len(comment)
		case bytes.HasPrefix(rest, []byte("/*")):
			comment, _, closed := bytes.Cut(rest[2:], []byte("*/"))
			if !closed {
				s.fail(s.errorAt(s.at, "this comment is never closed"))
				return
			}
			s.at += len(comment) + 4
		default:
			return
		}
	}
}

func isDOTLetter(c byte) bool { return c == '_' || c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (s *dotScanner) scanName() {
	end := s.at
	for end < len(s.text) && (isDOTLetter(s.text[end]) || isDigit(s.text[end])) {
		end++
	}
	s.token.kind, s.token.text = dotWord, s.take(end-s.at)
	switch keyword := strings.ToLower(s.token.text); keyword {
	case "strict", "graph", "digraph", "subgraph", "node", "edge":
		s.token.kind = keyword
	}
}

// numeralLength measures the likes of -1.5 and .5. DOT has no exponents.
func numeralLength(text []byte) int {
	digits, pointed, length := 0, false, 0
	for ; length < len(text); length++ {
		if c := text[length]; isDigit(c) {
			digits++
		} else if c == '.' && !pointed {
			pointed = true
		} else if c != '-' || length > 0 {
			break
		}
	}
	if digits == 0 {
		return 0
	}
	return length
}

var dotEscapes = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, "\\\n", "")

func (s *dotScanner) scanQuoted() {
	length := quotedLength(s.text[s.at:])
	if length < 0 {
		s.fail(s.unclosed(s.at))
		return
	}
	s.quoted(s.at, s.at+length-1)
	s.token.kind, s.token.text = dotString, s.take(length)[1:length-1]
	if strings.Contains(s.token.text, `\`) {
		s.token.text = dotEscapes.Replace(s.token.text)
	}
}

// quotedLength measures a string in which a backslash escapes, with its quotes.
// It returns -1 if the string is never closed.
func quotedLength(text []byte) int {
	for at := 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return -1
}

func (s *dotScanner) scanHTML() {
	open := 0
	for length, c := range s.text[s.at:] {
		switch c {
		case '<':
			open++
		case '>':
			open--
		}
		if open == 0 {
			s.token.kind, s.token.html, s.token.text = dotString, true, s.take(length + 1)[1:length]
			return
		}
	}
	s.fail(s.errorAt(s.at, `this "<" is never closed`))
}

func (s *dotScanner) accept(kind string) bool {
	found := s.token.kind == kind
	if found {
		s.next()
	}
	return found
}

func (s *dotScanner) expect(kind string) {
	if !s.accept(kind) {
		s.unexpected(`"` + kind + `"`)
	}
}

func (s *dotScanner) unexpected(wanted string) {
	switch {
	case s.err != nil:
	case s.token.kind == dotEnd:
		s.fail(s.errorAt(s.token.offset, "bad DOT: expected %s, found %s", wanted, dotEnd))
	default:
		s.fail(s.errorAt(s.token.offset, "bad DOT: expected %s, found %.40q", wanted, cmp.Or(s.token.text, s.token.kind)))
	}
}

func (s *dotScanner) atID() bool { return s.token.kind == dotWord || s.token.kind == dotString }

// id reads a name, a number, or strings joined by "+".
func (s *dotScanner) id(wanted string) dotToken {
	if !s.atID() {
		s.unexpected(wanted)
	}
	id := s.next()
	if id.kind == dotString && s.token.kind == "+" {
		parts := []string{id.text}
		for s.accept("+") {
			parts = append(parts, s.token.text)
			if !s.accept(dotString) {
				s.unexpected(`a quoted string after "+"`)
			}
		}
		id.text, id.html = strings.Join(parts, ""), false
	}
	return id
}
