package ui

import (
	"embed"
	"io"

	"github.com/hustings/hustings/internal/common/page"
	"github.com/hustings/hustings/internal/lab/checker"
	"github.com/hustings/hustings/internal/lab/compare"
	"github.com/hustings/hustings/internal/lab/ui/scene"
)

// opening is what the page starts with: the catalogue if it has a server, and
// otherwise the one thing that it shows.
type opening struct {
	Catalogue *catalogue   `json:"catalogue,omitempty"`
	Run       *scene.Scene `json:"run,omitempty"`
	Compare   *compared    `json:"compare,omitempty"`
	Check     *checked     `json:"check,omitempty"`
}

// checked is a verdict, and its counterexample if it has one.
type checked struct {
	Report checker.Report `json:"report"`
	Scene  *scene.Scene   `json:"scene,omitempty"`
}

func newChecked(report checker.Report) *checked {
	c := &checked{Report: report}
	if report.Counterexample != nil {
		c.Scene = scene.Of(report.Trace)
	}
	return c
}

//go:embed assets
var assets embed.FS

func labPage(title string, data opening) page.Page[opening] {
	return page.Page[opening]{App: page.App{Name: "lab", Assets: assets}, Title: title, Data: data}
}

// WriteRun writes a page that plays a run, and needs no server.
func WriteRun(w io.Writer, run *scene.Scene) error {
	return labPage(run.Result.Algorithm+" on "+run.Result.Topology, opening{Run: run}).Write(w)
}

// WriteComparison writes a page that charts a comparison, and needs no server.
func WriteComparison(w io.Writer, s compare.Sweep, table compare.Table) error {
	return labPage("Election algorithms compared", opening{Compare: newCompared(s, table)}).Write(w)
}

// WriteCheck writes a page that gives a verdict and plays its counterexample, and needs no server.
func WriteCheck(w io.Writer, report checker.Report) error {
	return labPage("A check of "+report.Algorithm+" on "+report.Topology, opening{Check: newChecked(report)}).Write(w)
}
