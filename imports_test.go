package hustings_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// An area is a set of packages, by their folders. The root package is ".", and
// a folder stands for all below it.
type area struct{ in, except []string }

func in(folders ...string) area { return area{in: folders} }

func (a area) but(folders ...string) area { return area{a.in, folders} }

func (a area) holds(pkg string) bool {
	covers := func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") || folder == "*" }
	return slices.ContainsFunc(a.in, covers) && !slices.ContainsFunc(a.except, covers)
}

// An importRule bans imports by source files. Tests may import anything.
type importRule struct {
	from, banned area
	// direct allows the banned packages to be reached through others.
	direct bool
	// onlyWith, if set, limits the rule to packages that reach this area too.
	onlyWith area
	reason   string
	// breach is a chain of imports that the rule must catch.
	breach string
}

var (
	// runtimeHalf is the half that elects in earnest, less the pure logic that the lab checks and draws.
	runtimeHalf = in("internal/cluster", "internal/daemon").
			but("internal/cluster/lease", "internal/cluster/protocol", "internal/cluster/timing")

	importRules = []importRule{
		{
			from: in("internal/common"), banned: in("*").but("internal/common", "election"),
			reason: "both halves build on common, so it may know neither",
			breach: "internal/common/wire internal/cluster/lease",
		},
		{
			from: in("internal/cluster"), banned: in("*").but("internal/cluster", "internal/common", "driver", "election", "status"),
			reason: "every service that imports Hustings links cluster, and should get nothing else with it",
			breach: "internal/cluster/quorum election internal/daemon/config",
		},
		{
			from: in("internal/daemon"), banned: in("internal/lab"),
			reason: "what runs in production must not depend on the tools for study",
			breach: "internal/daemon/service sim internal/lab/simulator",
		},
		{
			from: in("internal/lab"), banned: runtimeHalf,
			reason: "the lab checks and draws the cluster's pure logic, and needs none of its runtime",
			breach: "internal/lab/ui . internal/cluster/quorum",
		},
		{
			from:   in("*").but("internal/cli", "internal/e2e", "cmd", "bench", "arbiter/cmd", "arbiter/internal/fleet"),
			banned: in("internal/lab"), onlyWith: runtimeHalf,
			reason: "only the commands and the tests of the whole see both halves, so a program links just the one that it uses",
			breach: "hustingstest internal/cluster/memory internal/lab/trace",
		},
		{
			from: in("arbiter").but("arbiter/cmd", "arbiter/internal/fleet"), banned: in("internal"), direct: true,
			reason: "an arbiter stands on the public driver alone, so its users need not keep two modules at equal versions",
			breach: "arbiter/internal/remote internal/cluster/clock",
		},
	}
)

// An importGraph maps each package of the repository to those of them that it imports.
type importGraph map[string][]string

// readImports reads every source file, whatever its build tags.
func readImports(t *testing.T) importGraph {
	graph := importGraph{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go"):
			return nil
		}
		imports := graph[path.Dir(name)]
		if !strings.HasSuffix(name, "_test.go") {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range file.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				if folder, ours := strings.CutPrefix(imported+"/", module); ours {
					imports = append(imports, path.Clean(folder))
				}
			}
		}
		graph[path.Dir(name)] = imports
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// chain returns a shortest chain of imports from a package into an area, or nil.
func (g importGraph) chain(from string, to area) []string {
	seen := map[string]bool{from: true}
	for queue := [][]string{{from}}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g[queue[0][len(queue[0])-1]] {
			longer := append(slices.Clone(queue[0]), next)
			if to.holds(next) {
				return longer
			}
			if !seen[next] {
				seen[next], queue = true, append(queue, longer)
			}
		}
	}
	return nil
}

func (r importRule) breaches(g importGraph) (found []string) {
	for _, pkg := range slices.Sorted(maps.Keys(g)) {
		if !r.from.holds(pkg) || r.onlyWith.in != nil && g.chain(pkg, r.onlyWith) == nil {
			continue
		}
		if chain := g.chain(pkg, r.banned); chain != nil && (!r.direct || len(chain) == 2) {
			found = append(found, fmt.Sprintf("%s: %s", strings.Join(chain, " imports "), r.reason))
		}
	}
	return found
}

func TestImportRules(t *testing.T) {
	graph := readImports(t)
	if graph.chain("cmd/hustings", in("internal/cluster/lease")) == nil {
		t.Fatal("the imports were not read: the command does not reach the lease")
	}
	for _, rule := range importRules {
		for _, breach := range rule.breaches(graph) {
			t.Error(breach)
		}
		planted, chain := importGraph{}, strings.Fields(rule.breach)
		for i, imported := range chain[1:] {
			planted[chain[i]] = []string{imported}
		}
		if rule.breaches(planted) == nil {
			t.Errorf("the rule that %s lets %q pass", rule.reason, chain)
		}
	}
}

// Each row of the map names a group, and then the packages directly in it.
func TestTheMapMatchesTheFolders(t *testing.T) {
	text, err := os.ReadFile("CONTRIBUTING.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(text), "## The map")
	section, _, _ = strings.Cut(section, "\n## ")
	if lines := strings.Count(section, "\n"); lines > 30 {
		t.Errorf("the map has %d lines, which is more than a screen", lines)
	}
	onMap, folders := map[string]bool{}, map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| (?:`(.*?)`|Public) \\|(.*)").FindAllStringSubmatch(section, -1) {
		for _, name := range regexp.MustCompile("`(.*?)`").FindAllStringSubmatch(row[2], -1) {
			onMap[path.Join(row[1], name[1])] = true
		}
	}
	for pkg := range readImports(t) {
		parts := strings.Split(pkg, "/")
		switch {
		case parts[0] == "internal" && len(parts) >= 3:
			folders[path.Join(parts[:3]...)] = true
		case !in(".", "internal", "cmd", "arbiter", "bench", "examples").holds(pkg):
			folders[parts[0]] = true
		}
	}
	for folder := range folders {
		if !onMap[folder] {
			t.Errorf("add %s to the map in CONTRIBUTING.md", folder)
		}
	}
	for folder := range onMap {
		if !folders[folder] {
			t.Errorf("the map in CONTRIBUTING.md has %s, which is no package", folder)
		}
	}
}
