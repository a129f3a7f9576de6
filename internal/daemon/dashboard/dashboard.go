// Package dashboard is the page that shows a running cluster.
package dashboard

import (
	"embed"
	"net/http"
	"path"

	"github.com/hustings/hustings/internal/common/page"
)

//go:embed assets
var assets embed.FS

// Data tells the dashboard what it watches.
type Data struct {
	Demo bool `json:"demo"` // a whole local cluster, and not one node
}

// Page returns the dashboard.
func Page(data Data) page.Page[Data] {
	return page.Page[Data]{App: page.App{Name: "dashboard", Assets: assets}, Title: "Hustings", Data: data}
}

// Mount serves routes wherever a proxy or a mux has put them. Those may leave a slash
// too many or too few, and a redirect would lead out of their prefix.
func Mount(routes *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = path.Clean("/"+r.URL.Path), ""
		if r.Method == http.MethodGet && !routed(routes, *r, http.MethodGet) && !routed(routes, *r, http.MethodPost) {
			http.Error(w, "Hustings has no such route. Under a sub-path, strip the prefix: "+
				"in nginx, end proxy_pass with a slash; in Go, use http.StripPrefix.", http.StatusNotFound)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

func routed(routes *http.ServeMux, r http.Request, method string) bool {
	r.Method = method
	_, pattern := routes.Handler(&r)
	return pattern != ""
}
