package leasecheck

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const leaseDir = "../../../cluster/lease"

// patch replaces text that occurs once in a file of package lease, inside a function.
type patch struct{ file, old, new string }

// finder is a test that passes on the real lease.
type finder struct {
	dir       string
	arguments []string
	slow      bool
}

func searching(model string) finder {
	return finder{".", []string{"-test.run=^TestSmallModelsHold$", "-model=" + model}, true}
}

func walking() finder {
	return finder{".", []string{"-test.run=^TestWalksKeepThePromises$", fmt.Sprint("-seeds=", DefaultBounds().Walks)}, true}
}

func scripted(test string) finder {
	return finder{leaseDir, []string{"-test.run=^" + test + "$"}, false}
}

func TestScriptsFindPlantedFaults(t *testing.T) { demandBreaches(t, false) }

// A patch that no longer fits the lease shows here, and not only in the slow tests.
func TestEveryFaultCanBePlanted(t *testing.T) { plant(t, faults) }

func demandBreaches(t *testing.T, slow bool) {
	chosen := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.finder.slow != slow })
	run := build(t, chosen)
	for i, f := range chosen {
		t.Run(fmt.Sprintf("rule %d: %s", f.rule, f.name), func(t *testing.T) {
			t.Parallel()
			output := run(t, i)
			if !strings.Contains(output, "--- FAIL") || strings.Contains(output, "panic") || !strings.Contains(output, string(f.breaks)) {
				t.Fatalf("want the test to fail %s, got:\n%s", f.breaks, output)
			}
			t.Log(output)
		})
	}
}

// build compiles the finders of some faults, which are all in one package, and
// returns a way to run one with its fault.
func build(t *testing.T, faults []fault) (run func(t *testing.T, fault int) (output string)) {
	binary := filepath.Join(t.TempDir(), "planted.exe")
	compile := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay="+plant(t, faults), "-o", binary, faults[0].finder.dir)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return func(t *testing.T, fault int) string {
		test := exec.CommandContext(t.Context(), binary, append([]string{"-test.failfast"}, faults[fault].finder.arguments...)...)
		test.Env = append(os.Environ(), fmt.Sprint("PLANTED=", fault))
		output, _ := test.CombinedOutput() // the caller reads the verdict from it
		return string(output)
	}
}

// plant writes a copy of the lease in which $PLANTED switches on one of some
// faults, so that one build serves them all. It returns the overlay for that build.
func plant(t *testing.T, faults []fault) (overlay string) {
	dir, err := filepath.Abs(leaseDir)
	check(t, err)
	texts := map[string]string{"planted.go": "package lease\nimport \"os\"\nvar planted = os.Getenv(\"PLANTED\")\n"}
	for _, f := range faults {
		if texts[f.patch.file] == "" {
			texts[f.patch.file] = withFaults(t, filepath.Join(dir, f.patch.file), faults)
		}
	}
	copies, replace := t.TempDir(), map[string]string{}
	for name, text := range texts {
		replace[filepath.Join(dir, name)] = filepath.Join(copies, name)
		check(t, os.WriteFile(filepath.Join(copies, name), []byte(text), 0o600))
	}
	encoded, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	check(t, err)
	overlay = filepath.Join(copies, "overlay.json")
	check(t, os.WriteFile(overlay, encoded, 0o600))
	return overlay
}

// withFaults returns a file in which each function chooses between its own body and patched ones.
func withFaults(t *testing.T, path string, faults []fault) string {
	source, err := os.ReadFile(path)
	check(t, err)
	file, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
	check(t, err)
	text, planted := string(source), make([]int, len(faults))
	for _, declaration := range slices.Backward(file.Decls) {
		function, ok := declaration.(*ast.FuncDecl)
		if !ok {
			continue
		}
		from, to := function.Body.Lbrace-file.FileStart+1, function.Body.Rbrace-file.FileStart
		body, cases := text[from:to], ""
		for i, f := range faults {
			if n := strings.Count(body, f.patch.old); n > 0 && f.patch.file == filepath.Base(path) {
				planted[i] += n
				cases += fmt.Sprintf("case \"%d\":\n%s\n", i, strings.Replace(body, f.patch.old, f.patch.new, 1))
			}
		}
		if cases != "" {
			text = fmt.Sprintf("%s\nswitch planted {\n%sdefault:\n%s\n}\n%s", text[:from], cases, body, text[to:])
		}
	}
	for i, f := range faults {
		if f.patch.file == filepath.Base(path) && planted[i] != 1 {
			t.Fatalf("%s has %q %d times, not once: bring the fault %q up to date", f.patch.file, f.patch.old, planted[i], f.name)
		}
	}
	return text
}

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}
