package listing

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
)

// program is the declarations of some packages.
type program struct {
	positions *token.FileSet
	functions []*function // in the order of their files and lines
	types     map[named]ast.Expr
}

// named is a type's name. With a package alone, it stands for the receiver of plain functions.
type named struct{ pkg, name string }

type file struct {
	File
	pkg string
}

type function struct {
	*ast.FuncDecl
	file     *file
	receiver named
}

// parse reads every file but the tests. They have been compiled, so none can fail.
func parse(files fs.FS) *program {
	p := &program{positions: token.NewFileSet(), types: map[named]ast.Expr{}}
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
			text, _ := fs.ReadFile(files, name)
			syntax, _ := parser.ParseFile(p.positions, name, text, parser.SkipObjectResolution)
			p.declare(&file{File{path.Join("algorithm", name), string(text)}, syntax.Name.Name}, syntax)
		}
		return nil
	})
	return p
}

func (p *program) declare(in *file, syntax *ast.File) {
	for spec := range all[*ast.TypeSpec](syntax) {
		p.types[in.resolve(spec.Name)] = spec.Type
	}
	for declaration := range all[*ast.FuncDecl](syntax) {
		f := &function{declaration, in, named{pkg: in.pkg}}
		if f.Recv != nil {
			f.receiver = in.resolve(f.Recv.List[0].Type)
		}
		p.functions = append(p.functions, f)
	}
}

// resolve returns the named type that an expression in the file is, or points to.
func (f *file) resolve(expression ast.Expr) named {
	switch e := expression.(type) {
	case *ast.Ident:
		return named{f.pkg, e.Name}
	case *ast.SelectorExpr:
		return named{identifier(e.X), e.Sel.Name}
	case *ast.StarExpr:
		return f.resolve(e.X)
	}
	return named{}
}

// fields yields the name and type of each field of a struct, and then those that it
// gets by embedding. The name of an embedded field is yielded as "" too.
func (p *program) fields(t named) iter.Seq2[string, named] {
	return func(yield func(string, named) bool) {
		for queue := []named{t}; len(queue) > 0; queue = queue[1:] {
			structure, isStruct := p.types[queue[0]].(*ast.StructType)
			if !isStruct {
				continue
			}
			for _, field := range structure.Fields.List {
				fieldType := (&file{pkg: queue[0].pkg}).resolve(field.Type)
				var names []string
				for _, name := range field.Names {
					names = append(names, name.Name)
				}
				if names == nil {
					names, queue = []string{"", fieldType.name}, append(queue, fieldType)
				}
				for _, name := range names {
					if !yield(name, fieldType) {
						return
					}
				}
			}
		}
	}
}

// method returns a type's method, which may be promoted, or nil.
func (p *program) method(t named, name string) *function {
	receivers := []named{t}
	for field, embedded := range p.fields(t) {
		if field == "" {
			receivers = append(receivers, embedded)
		}
	}
	for _, receiver := range receivers {
		for _, f := range p.functions {
			if f.receiver == receiver && f.Name.Name == name {
				return f
			}
		}
	}
	return nil
}

// typeOf returns the type of a function's receiver, or of a field reached from it. It takes
// any other identifier for a package.
func (p *program) typeOf(in *function, expression ast.Expr) named {
	if selector, isField := expression.(*ast.SelectorExpr); isField {
		for name, t := range p.fields(p.typeOf(in, selector.X)) {
			if name == selector.Sel.Name {
				return t
			}
		}
	}
	if in.Recv != nil && slices.ContainsFunc(in.Recv.List[0].Names, func(n *ast.Ident) bool { return n.Name == identifier(expression) }) {
		return in.receiver
	}
	return named{pkg: identifier(expression)}
}

// targets returns what a call may run: one function, or for an interface each implementation.
func (p *program) targets(in *function, call *ast.CallExpr) (found []*function) {
	t, name := named{pkg: in.file.pkg}, identifier(call.Fun)
	if selector, isSelector := call.Fun.(*ast.SelectorExpr); isSelector {
		t, name = p.typeOf(in, selector.X), selector.Sel.Name
	}
	if f := p.method(t, name); f != nil {
		return []*function{f}
	}
	if required, isInterface := p.types[t].(*ast.InterfaceType); isInterface {
		for _, f := range p.functions {
			lacks := func(m *ast.Field) bool { return len(m.Names) > 0 && p.method(f.receiver, m.Names[0].Name) == nil }
			if f.Name.Name == name && !slices.ContainsFunc(required.Methods.List, lacks) {
				found = append(found, f)
			}
		}
	}
	return found
}

// calledBy returns the functions that some code in a function is known to call.
func (p *program) calledBy(in *function, code ast.Node) (called []*function) {
	for call := range all[*ast.CallExpr](code) {
		if targets := p.targets(in, call); len(targets) == 1 && !slices.Contains(called, targets[0]) {
			called = append(called, targets[0])
		}
	}
	return called
}

// reach returns a function and all that it leads to by the calls that pass a test, the nearest first.
func (p *program) reach(from *function, follow func(*function, *ast.CallExpr) bool) []*function {
	reached := []*function{from}
	for i := 0; i < len(reached); i++ {
		for call := range all[*ast.CallExpr](reached[i].FuncDecl) {
			for _, f := range p.targets(reached[i], call) {
				if follow(reached[i], call) && !slices.Contains(reached, f) {
					reached = append(reached, f)
				}
			}
		}
	}
	return reached
}

// isMessage reports whether an expression is the function's parameter of the type election.Message.
func (f *function) isMessage(expression ast.Expr) bool {
	return slices.ContainsFunc(f.Type.Params.List, func(parameter *ast.Field) bool {
		return f.file.resolve(parameter.Type) == named{"election", "Message"} &&
			len(parameter.Names) > 0 && parameter.Names[0].Name == identifier(expression)
	})
}

func passesMessage(in *function, call *ast.CallExpr) bool {
	return slices.ContainsFunc(call.Args, in.isMessage)
}

// branches yields the code that a function keeps for each type of its message.
func (f *function) branches() iter.Seq2[named, branch] {
	asserted := func(statement ast.Stmt) (ast.Expr, bool) {
		for assertion := range all[*ast.TypeAssertExpr](statement) {
			return assertion.Type, f.isMessage(assertion.X)
		}
		return nil, false
	}
	return func(yield func(named, branch) bool) {
		for choice := range all[*ast.TypeSwitchStmt](f.FuncDecl) {
			_, onMessage := asserted(choice.Assign)
			for _, statement := range choice.Body.List {
				clause, _ := statement.(*ast.CaseClause)
				for _, t := range clause.List {
					if onMessage && !yield(f.file.resolve(t), branch{clause, f, clause.Body}) {
						return
					}
				}
			}
		}
		for choice := range all[*ast.IfStmt](f.FuncDecl) {
			if _, negated := choice.Cond.(*ast.UnaryExpr); choice.Init == nil || negated {
				continue
			}
			if t, onMessage := asserted(choice.Init); onMessage && !yield(f.file.resolve(t), branch{choice.Body, f, choice.Body.List}) {
				return
			}
		}
	}
}

// all yields the nodes of one type within a node.
func all[Node ast.Node](root ast.Node) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for node := range ast.Preorder(root) {
			if wanted, is := node.(Node); is && !yield(wanted) {
				return
			}
		}
	}
}

// identifier returns an expression's text if it is one name, and otherwise "".
func identifier(expression ast.Expr) string {
	if name, is := expression.(*ast.Ident); is {
		return name.Name
	}
	return ""
}
