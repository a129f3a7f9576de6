package labserver

import (
	"io"

	"github.com/hustings/hustings/internal/compare"
	"github.com/hustings/hustings/internal/verify"
	"github.com/hustings/hustings/internal/web"
	"github.com/hustings/hustings/internal/web/scene"
)

// opening is what the page starts with: the catalogue if it has a server, and
// otherwise the one thing that it shows.
type opening struct {
	Catalogue *catalogue     `json:"catalogue,omitempty"`
	Run       *scene.Scene   `json:"run,omitempty"`
	Compare   *compare.Table `json:"compare,omitempty"`
	Check     *checked       `json:"check,omitempty"`
}

// checked is a verdict, and its counterexample if it has one.
type checked struct {
	Report verify.Report `json:"report"`
	Scene  *scene.Scene  `json:"scene,omitempty"`
}

func newChecked(report verify.Report) *checked {
	c := &checked{Report: report}
	if report.Counterexample != nil {
		c.Scene = scene.Of(report.Trace)
	}
	return c
}

func page(title string, data opening) web.Page[opening] {
	return web.Page[opening]{App: web.Lab, Title: title, Data: data}
}

// WriteRun writes a page that plays a run, and needs no server.
func WriteRun(w io.Writer, run *scene.Scene) error {
	return page(run.Result.Algorithm+" on "+run.Result.Topology, opening{Run: run}).Write(w)
}

// WriteComparison writes a page that charts a comparison, and needs no server.
func WriteComparison(w io.Writer, table compare.Table) error {
	return page("Election algorithms compared", opening{Compare: &table}).Write(w)
}

// WriteCheck writes a page that gives a verdict and plays its counterexample, and needs no server.
func WriteCheck(w io.Writer, report verify.Report) error {
	return page("A check of "+report.Algorithm+" on "+report.Topology, opening{Check: newChecked(report)}).Write(w)
}
