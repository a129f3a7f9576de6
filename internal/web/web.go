// Package web holds the pages that a browser is given, and the guard of the
// servers that only this machine may use.
//
// A page is one file, whether it is served or exported: its modules are data
// URLs in an import map, so they need neither a bundler nor a network.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed assets
var files embed.FS

// App names a directory of assets, whose main.js draws the page.
type App string

// The apps.
const (
	Lab       App = "lab"
	Dashboard App = "dashboard"
)

// Page is an app and what it starts with.
type Page[Data any] struct {
	App   App
	Title string
	Data  Data // given to the app as JSON
}

// shell is filled in without html/template, whose use of reflection keeps the linker
// from dropping unused methods, and so costs every member memory.
//
//go:embed page.html
var shell string

// Write writes the page as HTML. The same page gives the same bytes.
func (p Page[Data]) Write(w io.Writer) error {
	data, err := json.Marshal(p.Data) // escapes "<", so no text can end the script
	if err != nil {
		return err
	}
	style, imports, err := gather("common", string(p.App))
	if err != nil {
		return err
	}
	_, err = strings.NewReplacer(
		"{{app}}", string(p.App), "{{title}}", html.EscapeString(p.Title),
		"{{style}}", string(style), "{{imports}}", string(imports), "{{data}}", string(data),
		// A text cannot hold its own hash, so nothing in the data can know the nonce.
		"{{nonce}}", fmt.Sprintf("%.16x", sha256.Sum256(data)),
	).WriteString(w, shell)
	return err
}

// ServeHTTP serves the page.
func (p Page[Data]) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	var page bytes.Buffer
	if err := p.Write(&page); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = page.WriteTo(w) // fails only if the client has gone
}

// gather returns the style sheets of some directories, joined, and the import map of their modules.
func gather(directories ...string) (style, importMap []byte, err error) {
	modules := map[string]string{}
	for _, directory := range directories {
		names, err := fs.Glob(files, path.Join("assets", directory, "*"))
		if err != nil {
			return nil, nil, err
		}
		for _, name := range names {
			text, err := files.ReadFile(name)
			if err != nil {
				return nil, nil, err
			}
			switch name = strings.TrimPrefix(name, "assets/"); path.Ext(name) {
			case ".css":
				style = append(style, text...)
			case ".js":
				text = fmt.Appendf(text, "//# sourceURL=%s\n", name)
				modules["#"+name] = "data:text/javascript;base64," + base64.StdEncoding.EncodeToString(text)
			}
		}
	}
	importMap, err = json.Marshal(map[string]map[string]string{"imports": modules})
	return style, importMap, err
}

// DashboardData tells the dashboard what it watches.
type DashboardData struct {
	Demo bool `json:"demo"` // a whole local cluster, and not one node
}

// DashboardPage returns the dashboard.
func DashboardPage(data DashboardData) Page[DashboardData] {
	return Page[DashboardData]{App: Dashboard, Title: "Hustings", Data: data}
}
