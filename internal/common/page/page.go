// Package page holds the pages that a browser is given, and the guard of the
// servers that only this machine may use.
//
// A page is one file, whether it is served or exported: its modules are data
// URLs in an import map, so they need neither a bundler nor a network.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"path"
)

//go:embed assets
var common embed.FS

// App is a directory called assets, whose main.js draws the page. Its modules are
// imported as "#NAME/file.js".
type App struct {
	Name   string
	Assets fs.FS
}

// Page is an app and what it starts with.
type Page[Data any] struct {
	App   App
	Title string
	Data  Data // given to the app as JSON
}

//go:embed page.html
var shellText string

var shell = template.Must(template.New("page").Parse(shellText))

// Write writes the page as HTML. The same page gives the same bytes.
func (p Page[Data]) Write(w io.Writer) error {
	data, err := json.Marshal(p.Data) // escapes "<", so no text can end the script
	if err != nil {
		return err
	}
	style, imports, err := gather(App{"common", common}, p.App)
	if err != nil {
		return err
	}
	// A text cannot hold its own hash, so nothing in the data can know the nonce.
	nonce := fmt.Sprintf("%.16x", sha256.Sum256(data))
	return shell.Execute(w, struct {
		App, Title, Nonce string
		Style             template.CSS
		Imports           template.HTML // the template takes an import map for plain HTML
		Data              template.JS
	}{p.App.Name, p.Title, nonce, template.CSS(style), template.HTML(imports), template.JS(data)})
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

// gather returns the style sheets of some apps, joined, and the import map of their modules.
func gather(apps ...App) (style, importMap []byte, err error) {
	modules := map[string]string{}
	for _, app := range apps {
		names, err := fs.Glob(app.Assets, "assets/*")
		if err != nil {
			return nil, nil, err
		}
		for _, name := range names {
			text, err := fs.ReadFile(app.Assets, name)
			if err != nil {
				return nil, nil, err
			}
			switch name = path.Join(app.Name, path.Base(name)); path.Ext(name) {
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
