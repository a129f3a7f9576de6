// Package listing finds an algorithm's code in the files that were compiled, and
// the lines that handle each event. It reads only syntax, so it knows no algorithm.
package listing

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/hustings/hustings/algorithm"
)

// Listing is the code of one algorithm.
type Listing struct {
	// Files holds the algorithm's own file, and then those that its handlers call into.
	Files []File `json:"files"`
	// Handlers is keyed by method, as in "Timeout", and also by "Receive Token" for
	// each type of message that has a branch of its own. The first mark is the place to look.
	Handlers map[string][]Mark `json:"handlers"`
}

// File is a whole source file.
type File struct {
	Path string `json:"path"` // within the repository
	Text string `json:"text"`
}

// Mark is a range of lines, counted from 1.
type Mark struct {
	File  int  `json:"file"`
	First int  `json:"first"`
	Last  int  `json:"last"`
	Own   bool `json:"own"` // it is for this event alone, and does not merely surround or serve it
}

var shipped = sync.OnceValue(func() *program { return parse(algorithm.Source()) })

// Of returns the code of an algorithm in the catalogue, or nil if there is none of that name.
func Of(name string) *Listing { return shipped().list(name) }

func (p *program) list(name string) *Listing {
	constructor := p.constructor(name)
	if constructor == nil {
		return nil
	}
	l := lister{program: p, Listing: Listing{Handlers: map[string][]Mark{}}}
	l.index(constructor.file)
	for _, handler := range p.handlers(p.process(constructor)) {
		l.Handlers[handler.Name.Name] = l.marks(handler, nil)
		if handler.Name.Name == "Receive" {
			l.addMessages(handler)
		}
		for _, called := range p.reach(handler, func(*function, *ast.CallExpr) bool { return true }) {
			l.index(called.file)
		}
	}
	return &l.Listing
}

// constructor returns the function that gives an algorithm that name.
func (p *program) constructor(name string) *function {
	for _, f := range p.functions {
		for field := range all[*ast.KeyValueExpr](f.FuncDecl) {
			value, isLiteral := field.Value.(*ast.BasicLit)
			if isLiteral && identifier(field.Key) == "Name" && value.Value == strconv.Quote(name) && p.process(f) != (named{}) {
				return f
			}
		}
	}
	return nil
}

// process returns the type that a function builds, itself or through another, and that can start.
func (p *program) process(f *function) named {
	builders := []*function{f}
	for i := 0; i < len(builders); i++ {
		for literal := range all[*ast.CompositeLit](builders[i].FuncDecl) {
			if t := builders[i].file.resolve(literal.Type); p.method(t, "Start") != nil {
				return t
			}
		}
		for used := range all[*ast.Ident](builders[i].FuncDecl) {
			if builder := p.method(named{pkg: f.file.pkg}, used.Name); builder != nil && !slices.Contains(builders, builder) {
				builders = append(builders, builder)
			}
		}
	}
	return named{}
}

// handlers returns the methods of a process that a host calls with an Env.
func (p *program) handlers(process named) (found []*function) {
	for _, f := range p.functions {
		parameters := f.Type.Params.List
		takesEnv := len(parameters) > 0 && f.file.resolve(parameters[0].Type).name == "Env"
		if takesEnv && f.Name.IsExported() && p.method(process, f.Name.Name) == f {
			found = append(found, f)
		}
	}
	return found
}

type lister struct {
	*program
	Listing
}

// index returns a file's place in the listing, to which it adds the file if need be.
func (l *lister) index(f *file) int {
	i := slices.IndexFunc(l.Files, func(listed File) bool { return listed.Path == f.Path })
	if i < 0 {
		i, l.Files = len(l.Files), append(l.Files, f.File)
	}
	return i
}

// branch is the code that a type switch or assertion keeps for one type of message.
type branch struct {
	ast.Node
	in   *function
	body []ast.Stmt
}

// addMessages follows a message from Receive through the functions that it is passed to.
func (l *lister) addMessages(receive *function) {
	branches := map[string][]branch{}
	for _, f := range l.reach(receive, passesMessage) {
		for t, b := range f.branches() {
			key := "Receive " + t.name
			if _, isInterface := l.types[t].(*ast.InterfaceType); isInterface {
				key = "Receive"
			}
			branches[key] = append(branches[key], b)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(branches)) { // so that the files have one order
		l.Handlers[key] = l.marks(receive, branches[key])
	}
}

// marks returns the lines of a handler, of its branches for one event, and of what those call.
func (l *lister) marks(handler *function, branches []branch) []Mark {
	if branches == nil {
		branches = []branch{{handler.FuncDecl, handler, handler.Body.List}}
	}
	var marks []Mark
	for _, b := range branches {
		called := l.calledBy(b.in, b.Node)
		// Code that only hands the event on is less worth reading than the method that takes it.
		if len(b.body) == 1 && len(called) == 1 && called[0].file == b.in.file && isCall(b.body[0]) {
			marks = append(marks, l.mark(called[0].file, called[0], true))
		}
		marks = append(marks, l.mark(b.in.file, b, true), l.mark(b.in.file, b.in, false))
		for _, f := range called {
			marks = append(marks, l.mark(f.file, f, false))
		}
	}
	return append(marks, l.mark(handler.file, handler, false))
}

func (l *lister) mark(f *file, node ast.Node, own bool) Mark {
	line := func(at token.Pos) int { return l.positions.Position(at).Line }
	return Mark{File: l.index(f), First: line(node.Pos()), Last: line(node.End()), Own: own}
}

func isCall(statement ast.Stmt) bool {
	_, is := statement.(*ast.ExprStmt)
	return is
}
