//go:build browser

package browsertest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/simulator"
	"github.com/hustings/hustings/internal/lab/trace"
)

// painted resolves once the browser has laid out and painted its next frame.
const painted = `new Promise(done => requestAnimationFrame(() => setTimeout(done)))`

// newTimedPage opens a tab that notes, in window.pictured, when a network is first on the screen.
func newTimedPage(b *testing.B) *page {
	p := newPage(b, false)
	const watch = `new MutationObserver((_, observer) => {
		if (!document.querySelector(".wires[d]")) return;
		observer.disconnect();
		` + painted + `.then(() => { window.pictured = performance.now() });
	}).observe(document, {childList: true, subtree: true})`
	if _, err := chromedp.Call(p.ctx, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: watch}); err != nil {
		b.Fatal(err)
	}
	if _, err := chromedp.Call(p.ctx, performance.Enable, performance.EnableParams{}); err != nil {
		b.Fatal(err)
	}
	return p
}

// threadTime returns the milliseconds of CPU that the page's main thread has used, which a busy machine does not inflate.
func (p *page) threadTime() float64 {
	result, err := chromedp.Call(p.ctx, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		p.Fatal(err)
	}
	return 1000 * result.Metrics[slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "ThreadTime" })].Value
}

// firstPicture returns the time from asking for an address until its network is on the screen.
func (p *page) firstPicture(address string) float64 {
	p.open(address)
	p.until(`window.pictured`)
	return eval[float64](p, `window.pictured`)
}

// report gives the median and the worst of some times, and the worst as a part of its target.
func report(b *testing.B, milliseconds []float64, target time.Duration) {
	slices.Sort(milliseconds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(milliseconds[len(milliseconds)/2], "median-ms")
	b.ReportMetric(slices.Max(milliseconds), "worst-ms")
	b.ReportMetric(slices.Max(milliseconds)/float64(target.Milliseconds()), "worst/target")
}

func BenchmarkFirstPicture(b *testing.B) {
	lab, p := serve(b, "ui"), newTimedPage(b)
	var times []float64
	for b.Loop() {
		times = append(times, p.firstPicture(lab))
	}
	report(b, times, time.Second)
}

// BenchmarkSeek scrubs to and fro through a run of at least 50,000 events on 750 nodes.
func BenchmarkSeek(b *testing.B) {
	spec := instance.Spec{Algorithm: "extinction", Topology: "random:750", IDs: "random", Schedule: "random", Seed: 1}
	events := countEvents(b, spec)
	if events < 50_000 {
		b.Fatalf("the run has only %d events", events)
	}
	lab, p := serve(b, "ui"), newTimedPage(b)
	opening := p.firstPicture(fmt.Sprintf("%s#algorithm=%s&topology=%s&ids=%s&schedule=%s&seed=%d&step=0",
		lab, spec.Algorithm, spec.Topology, spec.IDs, spec.Schedule, spec.Seed))
	var times, work []float64
	for b.Loop() {
		// Nearly every node changes in each of these leaps.
		for _, part := range []float64{1, 0, 0.5, 0.05, 0.9, 0.1, 0.7, 0.2, 1, 0.3} {
			before := p.threadTime()
			times = append(times, eval[float64](p, fmt.Sprintf(`(async (scrubber, began) => {
				scrubber.value = Math.round(scrubber.max * %v);
				scrubber.dispatchEvent(new Event("input"));
				await %s;
				return performance.now() - began;
			})($("#scrubber"), performance.now())`, part, painted)))
			work = append(work, p.threadTime()-before)
		}
	}
	report(b, times, 100*time.Millisecond)
	b.ReportMetric(slices.Max(work), "worst-cpu-ms")
	b.ReportMetric(float64(events), "events")
	b.ReportMetric(opening, "opening-ms")
}

func countEvents(b *testing.B, spec instance.Spec) int {
	s, err := resolve.Resolve(spec)
	if err != nil {
		b.Fatal(err)
	}
	var ending trace.Ending
	if _, err := simulator.Run(b.Context(), s, simulator.Options{Schedule: instance.Schedule(spec.Schedule), Seed: spec.Seed, Trace: &ending}); err != nil {
		b.Fatal(err)
	}
	return ending.Events
}
