package config

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/pflag"
)

// Peers are the voters' addresses, by name.
type Peers map[string]string

// Set adds peers written as NAME=HOST:PORT, with commas or spaces between them.
func (p *Peers) Set(list string) error {
	if *p == nil {
		*p = Peers{}
	}
	for _, entry := range split(list) {
		name, address, _ := strings.Cut(entry, "=")
		if name == "" || address == "" {
			return fmt.Errorf("%q is not of the form NAME=HOST:PORT", entry)
		}
		if _, listed := (*p)[name]; listed {
			return fmt.Errorf("the name %q is listed twice", name)
		}
		(*p)[name] = address
	}
	return nil
}

// Names returns the names in order.
func (p *Peers) Names() []string { return slices.Sorted(maps.Keys(*p)) }

func (p *Peers) String() string {
	entries := p.Names()
	for i, name := range entries {
		entries[i] += "=" + (*p)[name]
	}
	return strings.Join(entries, ",")
}

// Type completes [pflag.Value].
func (p *Peers) Type() string { return "peers" }

func split(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Words are names or addresses, written with commas or spaces between them.
type Words []string

// Set adds some.
func (w *Words) Set(list string) error {
	*w = append(*w, split(list)...)
	return nil
}

func (w *Words) String() string { return strings.Join(*w, ",") }

// Type completes [pflag.Value].
func (w *Words) Type() string { return "words" }

// duration is a positive length of time. Unlike pflag's, it shows how to write one.
type duration struct {
	value     *time.Duration
	mayBeZero bool
}

func durationVar(flags *pflag.FlagSet, value *time.Duration, name string, initial time.Duration, usage string) {
	*value = initial
	flags.Var(&duration{value: value}, name, usage)
}

func (d *duration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return errors.New("write a number and its unit, such as 500ms, 2s or 1m30s")
	case parsed < 0, parsed == 0 && !d.mayBeZero:
		return errors.New("it must be positive")
	}
	*d.value = parsed
	return nil
}

func (d *duration) String() string {
	if *d.value == 0 {
		return "0" // which the help takes for no default
	}
	return d.value.String()
}

func (d *duration) Type() string { return "duration" }

// integer is always decimal. To pflag, 010 is eight, and so ranks below 9.
type integer int

func (i *integer) Set(text string) error {
	parsed, err := strconv.Atoi(text)
	if err != nil {
		return errors.New("write a whole number that fits 64 bits")
	}
	*i = integer(parsed)
	return nil
}

func (i *integer) String() string { return strconv.Itoa(int(*i)) }
func (i *integer) Type() string   { return "int" }

// level is a level of the log, whose zero value is info.
type level slog.Level

func (l *level) Set(text string) error {
	if (*slog.Level)(l).UnmarshalText([]byte(text)) != nil {
		return errors.New("choose from debug, info, warn, error")
	}
	return nil
}

func (l *level) String() string { return strings.ToLower(slog.Level(*l).String()) }
func (l *level) Type() string   { return "level" }

// choice is one of a few words, of which the first is the default.
type choice struct {
	value *string
	words []string
}

func choiceVar(flags *pflag.FlagSet, value *string, name, usage string, words ...string) {
	*value = words[0]
	flags.Var(&choice{value, words}, name, usage+": "+strings.Join(words, ", "))
}

func (c *choice) Set(text string) error {
	word := strings.ToLower(text)
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

func (c *choice) String() string { return *c.value }
func (c *choice) Type() string   { return "word" }

// sole is a text that may be given only one value. Elsewhere the last wins, but whoever
// names two elections expects a member of both.
type sole struct {
	value *string
	given bool
}

func (s *sole) Set(text string) error {
	if s.given && text != *s.value {
		return fmt.Errorf("%q has been given already, and one process takes part in one election", *s.value)
	}
	*s.value, s.given = text, true
	return nil
}

func (s *sole) String() string { return *s.value }
func (s *sole) Type() string   { return "string" }
