package topology

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hustings/hustings/internal/lab/budget"
)

// Limits on a file, past which it is refused.
const (
	MaxFileSize = 64 << 20 // bytes
	MaxDOTSize  = 8 << 20  // bytes of DOT, in which a few can stand for many edges
	MaxRowSize  = 1 << 20  // bytes in one row of an edge list or CSV
	MaxNesting  = 100      // levels of elements, lists, objects or subgraphs
)

var (
	errTooBig  = fmt.Errorf("larger than the limit of %d MiB", MaxFileSize>>20)
	errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", MaxNesting)
)

// FileError says what is wrong with a file, and where.
type FileError struct {
	Name string
	Line int // from 1, or 0 if the fault is in no one line
	Err  error
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Name, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.Name, e.Line, e.Err)
}

func (e *FileError) Unwrap() error { return e.Err }

// atLine places an error, if there is one and it has no place yet.
func atLine(line int, err error) error {
	if _, placed := errors.AsType[*FileError](err); placed || err == nil {
		return err
	}
	return &FileError{Line: line, Err: err}
}

func errorAt(line int, format string, args ...any) error {
	return atLine(line, fmt.Errorf(format, args...))
}

func lineOf(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

// Options say how to read a file. The zero value suits most.
type Options struct {
	// Weight names the attribute or column that holds the weights, in any letter
	// case, or is "none" to ignore them. By default it is "weight", "value" or
	// "cost", or else the only one that holds numbers.
	Weight string
}

// Open returns the graph that a spec names: a generator's, as for [Generate],
// or else that in a file, as for [Read].
func Open(spec string) (*Graph, error) { return Options{}.Open(spec) }

// Read reads a graph in GraphML, GML, DOT, node-link JSON or TGF, or from an edge
// list or CSV. The name's extension gives the format, or failing that the
// content does. An error is always a [*FileError].
func Read(name string, r io.Reader) (*Graph, error) { return Options{}.Read(name, r) }

// Open is the function [Open], with these options.
func (o Options) Open(spec string) (*Graph, error) {
	_, _, generated := findGenerator(spec)
	if generated && strings.Contains(spec, ":") {
		if o.Weight != "" && !strings.EqualFold(o.Weight, unweighted) {
			return nil, fmt.Errorf("topology %q has no %.40q to take for the weight: only a file's edges have attributes", spec, o.Weight)
		}
		return Generate(spec)
	}
	file, err := os.Open(spec)
	if errors.Is(err, fs.ErrNotExist) {
		if generated {
			return Generate(spec) // which asks for the size
		}
		return nil, fmt.Errorf("topology %q: %w, and the generators are %s", spec, fs.ErrNotExist, strings.Join(Generators(), ", "))
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return o.Read(spec, file)
}

// Read is the function [Read], with these options.
func (o Options) Read(name string, r io.Reader) (*Graph, error) {
	graph, err := o.read(strings.ToLower(filepath.Ext(name)), r)
	if failure, failed := errors.AsType[*FileError](atLine(0, err)); failed {
		failure.Name = name
		return nil, failure
	}
	graph.name = name
	return graph, nil
}

func (o Options) read(extension string, r io.Reader) (*Graph, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	assumed := !utf8.Valid(text) && !declaresEncoding(text)
	if assumed {
		if text, err = charmap.Windows1252.NewDecoder().Bytes(text); err != nil {
			return nil, err
		}
	}
	reader := readerFor(extension, text)
	parse := func(weight string) (*draft, error) {
		d := newDraft(weight)
		d.assumedEncoding = assumed
		return d, reader(d, text)
	}
	d, err := parse(o.Weight)
	if err != nil {
		return nil, err
	}
	// Reading twice spares every other file the keeping of all its attributes.
	if name := d.otherWeight(); name != "" {
		if d, err = parse(name); err != nil {
			return nil, err
		}
		d.note("took %.40q for the weight", name)
	}
	return d.finish()
}

// readText returns a file without its byte order mark, and with "\n" ending its lines.
func readText(r io.Reader) ([]byte, error) {
	var file bytes.Buffer
	for {
		_, err := io.CopyN(&file, r, 1<<20)
		if file.Len() > MaxFileSize {
			return nil, errTooBig
		}
		if errors.Is(err, io.EOF) {
			break
		}
		// The buffer may double, and decoding it takes as much again.
		if err := cmp.Or(err, budget.Reserve("reading it", 3*int64(file.Len()))); err != nil {
			return nil, err
		}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Bytes())
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("this is not UTF-8 text: unpack it if it is compressed, or save it as CSV if it is a spreadsheet")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the file is empty")
	}
	for _, ending := range []string{"\r\n", "\r"} {
		if bytes.Contains(text, []byte(ending)) {
			text = bytes.ReplaceAll(text, []byte(ending), []byte("\n"))
		}
	}
	return text, nil
}

const leadingComments = `^(?:\s|(?:#|//).*\n|/\*(?s:.*?)\*/)*`

var (
	startOfXML  = regexp.MustCompile(`^\s*<(?:[?!]|graphml)`)
	startOfJSON = regexp.MustCompile(`^\s*(?:\{|\[\s*[\[{])`)
	startOfDOT  = regexp.MustCompile(`(?i)` + leadingComments + `(?:strict\s+)?(?:di)?graph\s*(?:"[^"]*"|[^\s{]*)\s*\{`)
	startOfGML  = regexp.MustCompile(`(?i)` + leadingComments + `(?:(?:creator|version|comment)\s.*\n\s*)*graph\s*\[`)

	startOfPajek  = regexp.MustCompile(`(?i)^(?:\s|%.*\n|\*network.*\n)*\*vertices\s`)
	startOfDIMACS = regexp.MustCompile(`^(?:\s|c\b.*\n)*p [a-z]+ +\d+ +\d+`)
)

func readerFor(extension string, text []byte) func(*draft, []byte) error {
	switch extension {
	case ".graphml", ".xml":
		return readGraphML
	case ".gml":
		return readGML
	case ".dot", ".gv":
		return readDOT
	case ".json":
		return readJSON
	case ".tgf":
		return readTGF
	case ".csv", ".tsv":
		return readCSV
	case ".adjlist", ".mtx", ".net": // which could pass for edge lists, and be misread
		return refuse(extension)
	}
	switch start := sample(text); {
	case startOfXML.Match(start):
		return readGraphML
	case startOfJSON.Match(start):
		return readJSON
	case startOfDOT.Match(start):
		return readDOT
	case startOfGML.Match(start):
		return readGML
	case startOfPajek.Match(start):
		return refuse("Pajek")
	case startOfDIMACS.Match(start):
		return refuse("DIMACS")
	case isTGF(text):
		return readTGF
	}
	return readEdgeList
}

func refuse(format string) func(*draft, []byte) error {
	return func(*draft, []byte) error {
		return fmt.Errorf("%s files are not read: convert it to GraphML, GML, DOT, node-link JSON, an edge list or CSV", format)
	}
}

// sample returns enough of a file to tell how it is written.
func sample(text []byte) []byte { return text[:min(len(text), 64<<10)] }
