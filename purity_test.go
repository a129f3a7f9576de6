package hustings_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/hustings/hustings/"

// purePackages hold protocol logic. They may import each other and pureImports,
// and so no clock, network, file or random source.
var (
	purePackages = []string{
		"election", "algorithm/ring", "algorithm/mesh", "algorithm/clique", "algorithm/wave",
		"algorithm/internal/formula", "algorithm/internal/spread",
		"internal/cluster/lease", "internal/cluster/timing", "internal/cluster/protocol", "internal/cluster/shard", "internal/common/wire", "internal/lab/netrun/synchroniser",
	}
	pureImports = []string{
		"cmp", "container/heap", "errors", "fmt", "iter", "maps", "math", "math/bits", "reflect", "slices", "strconv", "strings",
		"unicode", "unicode/utf8", "github.com/fxamacker/cbor/v2",
		module + "status", // plain data
	}
)

func impurities(t *testing.T, files *token.FileSet, name string, source any) (found []string) { // any, as the parser takes it
	file, err := parser.ParseFile(files, name, source, 0)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		var what string
		switch node := node.(type) {
		case *ast.ImportSpec:
			path, _ := strconv.Unquote(node.Path.Value)
			if !slices.Contains(pureImports, path) && !slices.Contains(purePackages, strings.TrimPrefix(path, module)) {
				what = "imports " + path
			}
		case *ast.GoStmt:
			what = "starts a goroutine"
		case *ast.ChanType:
			what = "uses a channel"
		}
		if what != "" {
			found = append(found, fmt.Sprintf("%v %s", files.Position(node.Pos()), what))
		}
		return true
	})
	return found
}

func TestProtocolLogicIsPure(t *testing.T) {
	files := token.NewFileSet()
	for _, directory := range purePackages {
		names, _ := filepath.Glob(filepath.Join(directory, "*.go"))
		if len(names) == 0 {
			t.Errorf("%s has no Go files", directory)
		}
		for _, name := range names {
			if !strings.HasSuffix(name, "_test.go") {
				for _, impurity := range impurities(t, files, name, nil) {
					t.Error(impurity)
				}
			}
		}
	}
	if found := impurities(t, files, "impure.go", `package p; import ("net"; "time"; "math/rand/v2"); func f() { go f() }`); len(found) != 4 {
		t.Errorf("in a file with four impurities, found %q", found)
	}
}
