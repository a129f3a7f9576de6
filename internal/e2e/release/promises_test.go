//go:build release && linux

package release

import (
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hustings/hustings/internal/cli"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

var record = flag.Bool("record", false, "add what is new to the records, if nothing in them is broken")

const apidiff = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5"

func TestExportedAPIKeepsToItsRecord(t *testing.T) {
	t.Setenv("GOBIN", t.TempDir())
	run(t, checkout, "go", "install", apidiff)
	tool := filepath.Join(os.Getenv("GOBIN"), "apidiff")
	t.Setenv("GOFLAGS", run(t, checkout, "go", "env", "GOFLAGS")+" -trimpath") // a record names source files

	for _, dir := range []string{checkout, filepath.Join(checkout, "arbiter")} {
		for _, path := range strings.Fields(run(t, dir, "go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./...")) {
			if _, err := os.Stat(apiFile(path)); err == nil || strings.Contains(path, "/internal/") {
				continue
			} else if !*record {
				t.Fatalf("%s has no record: run this test with -record", path)
			}
			run(t, dir, tool, "-w", apiFile(path), path)
		}
	}
	files, _ := filepath.Glob(apiFile("*")) // the pattern is valid
	for _, file := range files {
		name := strings.ReplaceAll(strings.TrimSuffix(filepath.Base(file), ".api"), "-", "/")
		path, dir := filepath.Join(filepath.Dir(module), name), checkout
		if strings.Contains(name, "/arbiter/") {
			dir = filepath.Join(checkout, "arbiter")
		}
		// apidiff exits with 0 whatever it finds.
		switch changes := run(t, dir, tool, file, path); {
		case changes == "":
		case strings.Contains(changes, "Incompatible changes"):
			t.Errorf("%s:\n%s", path, changes)
		case *record:
			run(t, dir, tool, "-w", file, path)
		default:
			t.Errorf("%s has grown; if that is meant for good, run this test with -record:\n%s", path, changes)
		}
	}
}

func apiFile(path string) string {
	name := strings.ReplaceAll(strings.TrimPrefix(path, filepath.Dir(module)+"/"), "/", "-")
	return filepath.Join(checkout, "internal/e2e/release/testdata/api", name+".api")
}

// names are what scripts depend on, one to a line.
type names []string

func (n *names) addCommand(command *cobra.Command) {
	if command.Hidden {
		return
	}
	*n = append(*n, "command "+command.CommandPath())
	command.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			*n = append(*n, "flag "+command.CommandPath()+" --"+f.Name)
		}
	})
	for _, child := range command.Commands() {
		n.addCommand(child)
	}
}

// addKeys takes JSON of any shape.
func (n *names) addKeys(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			*n = append(*n, path+"."+key)
			n.addKeys(path+"."+key, inner)
		}
	case []any:
		for _, inner := range value {
			n.addKeys(path+"[]", inner)
		}
	}
}

func (n *names) addJSON(t *testing.T, source, text string) {
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%s: %v in %q", source, err, text)
	}
	n.addKeys("json "+source+" ", value)
}

func (n *names) addCluster(t *testing.T, binary string) {
	c := testcluster.Start(t, local.Spec{Binary: binary, Size: 3})
	c.Until("a", func(r status.Report) bool { return r.IsLeader && r.NextInLine != nil })
	bodies := map[string]string{}
	for _, route := range []string{"/", "/leader", "/healthz", "/readyz", "/metrics", "/v1/status", "/v1/watch"} {
		method := http.MethodGet
		if route == "/v1/watch" {
			method = http.MethodHead // it never ends
		}
		request, err := http.NewRequestWithContext(c.Context(), method, "http://"+c.Member("a").HTTP+route, nil)
		c.Must(err)
		response, err := http.DefaultClient.Do(request)
		c.Must(err)
		body, err := io.ReadAll(response.Body)
		c.Must(err)
		c.Must(response.Body.Close())
		if bodies[route] = string(body); response.StatusCode == http.StatusOK {
			*n = append(*n, "route "+route)
		}
	}
	n.addJSON(t, "status", bodies["/v1/status"])
	for _, match := range regexp.MustCompile(`(?m)^# TYPE (hustings_.*)`).FindAllStringSubmatch(bodies["/metrics"], -1) {
		*n = append(*n, "metric "+match[1])
	}
	peers := c.Peers()
	n.addJSON(t, "resign", run(t, c.Dir, binary, "resign", "--json", "--peers", peers.String(), "--secret-file", c.SecretFile))
}

func TestCommandsFlagsRoutesAndKeysKeepToTheirRecord(t *testing.T) {
	binary := testcluster.Build(t)
	var now names
	now.addCommand(cli.Root())
	now.addCluster(t, binary)
	for _, line := range []string{
		"version", "list", "list --topology ring:3", "topology grid:2x2",
		"sim ghs", "sim bully --topology complete:3 --cut 2-3@0", "compare lcr --topology ring --sizes 4",
		"check lcr", "check bully --topology complete:3 --late-timeouts", "check lease --timeout 1ms", "elect ghs --local",
	} {
		words := strings.Fields(line + " --json")
		text, _ := exec.Command(binary, words...).Output() // some are meant to fail, and all print JSON
		source := words[0]
		if words[1] == "lease" {
			source += " lease"
		}
		now.addJSON(t, source, string(text))
	}
	slices.Sort(now)
	now = slices.Compact(now)

	const file = "testdata/names.txt"
	recorded := strings.FieldsFunc(read(t, file), func(r rune) bool { return r == '\n' })
	for _, name := range recorded {
		if !slices.Contains(now, name) {
			t.Errorf("gone: %s", name)
		}
	}
	for _, name := range now {
		if !slices.Contains(recorded, name) && !*record {
			t.Errorf("new: %s; if that is meant for good, run this test with -record", name)
		}
	}
	if *record && !t.Failed() {
		if err := os.WriteFile(file, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
