//go:build release && linux

package release

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The packages that a page's Go may use, with ~ for this module.
var snippetImports = strings.Fields(`context errors fmt log net/http os slices testing testing/synctest time
	~ ~/arbiter/postgres ~/check ~/election ~/hustingshttp ~/hustingsprom ~/hustingstest ~/sim ~/topology
	github.com/jackc/pgx/v5 github.com/jackc/pgx/v5/pgxpool github.com/prometheus/client_golang/prometheus`)

// goIn joins the Go that a page shows, under the imports that it leaves out.
func goIn(t *testing.T, page string) (source string) {
	for _, block := range fence.FindAllStringSubmatch(read(t, page), -1) {
		if block[1] == "go" {
			source += block[2]
		}
	}
	if source == "" {
		return ""
	}
	header := "package main\n"
	for _, imported := range snippetImports {
		imported = strings.Replace(imported, "~", module, 1)
		if regexp.MustCompile(`[^\w.]` + path.Base(strings.TrimSuffix(imported, "/v5")) + `\.[A-Z]`).MatchString(source) {
			header += fmt.Sprintf("import %q\n", imported)
		}
	}
	return header + source
}

// Each page's Go is compiled as one package, and its tests are run. The arbiters'
// module lends its dependencies.
func TestGoInTheDocs(t *testing.T) {
	compiled := 0
	for _, page := range pages() {
		source := goIn(t, page)
		if source == "" {
			continue
		}
		dir, arbiter := t.TempDir(), filepath.Join(checkout, "arbiter")
		name := filepath.Join(dir, filepath.Base(page)+".go")
		overlay, _ := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(arbiter, "page", "page_test.go"): name}}) // plain data
		for file, text := range map[string][]byte{name: []byte(source), dir + "/overlay": overlay} {
			if err := os.WriteFile(file, text, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		run(t, arbiter, "go", "test", "-c", "-vet=off", "-overlay", dir+"/overlay", "-o", dir+"/test", "./page")
		run(t, dir, dir+"/test", "-test.timeout=1m")
		compiled++
	}
	if compiled == 0 {
		t.Error("the docs show no Go")
	}
}
