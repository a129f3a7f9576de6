package page

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestGuard(t *testing.T) {
	for _, c := range []struct {
		host, origin string
		admitted     bool
	}{
		{"127.0.0.1:7480", "", true},
		{"localhost:7480", "http://localhost:7480", true},
		{"LOCALHOST", "", true},
		{"[::1]:7480", "http://[::1]:7480", true},
		{"rebound.example:7480", "", false},
		{"rebound.example:7480", "http://rebound.example:7480", false},
		{"localhost.example", "", false},
		{"127.0.0.1.example", "", false},
		{"", "", false},
		{"127.0.0.1:7480", "https://other.example", false},
		{"127.0.0.1:7480", "http://127.0.0.1:8080", false},
		{"127.0.0.1:7480", "null", false},
	} {
		request, answer, reached := httptest.NewRequest(http.MethodPost, "/", nil), httptest.NewRecorder(), false
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true })).ServeHTTP(answer, request)
		if reached != c.admitted || (answer.Code == http.StatusForbidden) == c.admitted {
			t.Errorf("Host %q, Origin %q: reached %v, status %d", c.host, c.origin, reached, answer.Code)
		}
	}
}

func TestListenKeepsToLoopback(t *testing.T) {
	for _, address := range []string{":0", "localhost:0", "127.0.0.1:0"} {
		listener, err := Listen(address)
		if err != nil {
			t.Fatal(err)
		}
		if listener.Close(); !strings.HasPrefix(listener.Addr().String(), "127.0.0.1:") {
			t.Errorf("%s was bound as %v", address, listener.Addr())
		}
	}
	for address, cause := range map[string]string{"0.0.0.0:0": "not a loopback", "[::]:0": "not a loopback", "8080": "not HOST:PORT"} {
		if _, err := Listen(address); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", address, err, cause)
		}
	}
}

var apps = []App{{"lab", os.DirFS("../../lab/ui")}, {"dashboard", os.DirFS("../../daemon/dashboard")}}

func write(t *testing.T, page Page[string]) string {
	t.Helper()
	var out bytes.Buffer
	if err := page.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextStaysText(t *testing.T) {
	const hostile = `</script></title><!--<img src=x onerror="alert(1)">` + "\u2028"
	page := write(t, Page[string]{App: apps[0], Title: hostile, Data: hostile})
	if strings.Contains(page, "<img") || strings.Contains(page, "<!--") {
		t.Error("the text became markup")
	}
	var data string
	script := regexp.MustCompile(`id="data">(.*?)</script>`).FindStringSubmatch(page)[1]
	if err := json.Unmarshal([]byte(script), &data); err != nil || data != hostile {
		t.Errorf("the data came back as %q, %v", data, err)
	}
}

func TestPageHoldsAllThatItImports(t *testing.T) {
	imports := regexp.MustCompile(`from "(.*?)"`)
	for _, app := range apps {
		page := write(t, Page[string]{App: app})
		if page != write(t, Page[string]{App: app}) {
			t.Errorf("%s differs from one writing to the next", app.Name)
		}
		for name, text := range assets(t, "*.js", app) {
			for _, module := range imports.FindAllStringSubmatch(text, -1) {
				if !strings.Contains(page, `"`+module[1]+`":"data:`) {
					t.Errorf("%s imports %s, which %s does not hold", name, module[1], app.Name)
				}
			}
		}
	}
}

func TestAssetsParseNoMarkupAndNameNoHost(t *testing.T) {
	banned := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|\beval\(|https?://[^"]*`)
	for name, text := range assets(t, "*", apps...) {
		for _, found := range banned.FindAllString(text, -1) {
			if found != "http://www.w3.org/2000/svg" {
				t.Errorf("%s has %s", name, found)
			}
		}
	}
}

func assets(t *testing.T, pattern string, apps ...App) map[string]string {
	texts := map[string]string{}
	for _, app := range append(apps, App{"common", common}) {
		names, err := fs.Glob(app.Assets, "assets/"+pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("%s matches nothing: %v", pattern, err)
		}
		for _, name := range names {
			text, err := fs.ReadFile(app.Assets, name)
			if err != nil {
				t.Fatal(err)
			}
			texts[app.Name+"/"+name] = string(text)
		}
	}
	return texts
}

func TestLibraryLinksNoPages(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", "../../..").Output()
	if err != nil || !bytes.Contains(linked, []byte("/internal/cluster/lease\n")) {
		t.Fatalf("go list: %v\n%s", err, linked)
	}
	if bytes.Contains(linked, []byte("/internal/common/page")) {
		t.Error("the root package links the web pages")
	}
}
