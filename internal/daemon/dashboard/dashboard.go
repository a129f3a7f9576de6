// Package dashboard is the page that shows a running cluster.
package dashboard

import (
	"embed"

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
