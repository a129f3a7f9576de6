//go:build browser

package browsertest

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/resolve"
)

const twelveSites = `source,target,weight
San Francisco,Los Angeles,559.1
San Francisco,Salt Lake City,965.4
San Francisco,Seattle,1093.2
Seattle,Salt Lake City,1127
Los Angeles,Albuquerque,1066.5
Salt Lake City,Kansas City,1487.3
Albuquerque,Houston,1211.8
Albuquerque,Kansas City,1158
Houston,Atlanta,1129.6
Houston,Kansas City,1040.2
Kansas City,Indianapolis,728.9
Indianapolis,Chicago,265.3
Indianapolis,Atlanta,687
Chicago,New York City,1145.7
Atlanta,Washington DC,872.4
Washington DC,New York City,328.1
`

// measure goes through a run, and returns what the browser has drawn over what, or cut off.
// Boxes may share a pixel, as a line of text is taller than its letters.
const measure = `(async stops => {
	await ` + painted + `; await ` + painted + `;
	const faults = new Set(), most = {Captions: 0, Letters: 0, Weights: 0}, scrubber = $("#scrubber");
	// Firefox counts a text's halo in its client rectangle, so shapes are measured by their own boxes.
	const outline = (b, m) => new DOMRect(m.e + m.a * b.x, m.f + m.d * b.y, m.a * b.width, m.d * b.height);
	const boxes = selector => $$(selector).filter(e => e.getBoundingClientRect().width > 0)
		.map(e => ({e, r: e.getBBox ? outline(e.getBBox(), e.getScreenCTM()) : e.getBoundingClientRect()})).filter(({r}) => r.width > 0);
	const name = ({e}) => e.getAttribute("class") + " " + (e.matches("text") ? e : e.parentNode).textContent;
	for (let stop = 1; stop <= stops; stop++) {
		scrubber.value = Math.ceil(scrubber.max * stop / stops);
		scrubber.dispatchEvent(new Event("input"));
		const labels = boxes(".network :is(.caption, .id, .crown, .costs text, .letter rect)");
		const picture = $(".network").getBoundingClientRect();
		for (const [i, a] of labels.entries()) {
			if (a.r.left < picture.left - 1 || a.r.right > picture.right + 1 || a.r.top < picture.top - 1 || a.r.bottom > picture.bottom + 1) faults.add(name(a) + " is off the edge");
			for (const b of labels.slice(0, i)) {
				const across = Math.min(a.r.right, b.r.right) - Math.max(a.r.left, b.r.left), down = Math.min(a.r.bottom, b.r.bottom) - Math.max(a.r.top, b.r.top);
				if (across > 1 && down > 1) faults.add(name(a) + " overlaps " + name(b));
			}
		}
		const told = new Range(), card = $("#narration").parentNode.getBoundingClientRect();
		told.selectNodeContents($("#narration"));
		if (told.getBoundingClientRect().bottom > Math.min(card.bottom, $("#play").getBoundingClientRect().top)) faults.add("the narration is cut");
		for (const [kind, selector] of [["Captions", ".caption:not(.detail)"], ["Letters", ".letter rect"], ["Weights", ".costs text"]])
			most[kind] = Math.max(most[kind], labels.filter(({e}) => e.matches(selector)).length);
	}
	if (boxes(".zoom button").length !== 3) faults.add("there is no zoom");
	if (document.documentElement.scrollWidth > innerWidth) faults.add("the page is wider than the screen");
	return {Faults: [...faults].slice(0, 5), Nodes: $$(".node").length, ...most};
})(%d)`

type measured struct {
	Faults                            []string
	Nodes, Captions, Letters, Weights int
}

func TestNoLabelHidesAnother(t *testing.T) {
	var runs []string
	for _, a := range algorithm.All() {
		topologies := map[election.Network][]string{
			election.AnyNetwork: {"grid:3x4", "tree:11"}, election.Undirected: {"grid:3x4", "tree:11"},
			election.Tree: {"tree:11"}, election.Complete: {"complete:5"},
		}[a.Model.Network]
		if topologies == nil {
			topologies = []string{resolve.Family(a.Model.Network) + ":8"}
		}
		for _, topology := range topologies {
			runs = append(runs, fmt.Sprintf("algorithm=%s&topology=%s&ids=random", a.Name, topology))
		}
	}
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab + "#algorithm=ghs&schedule=random")
	p.shows("ghs")
	p.upload(writeFile(t, "sites.csv", twelveSites))
	p.shows("sites.csv")
	sites := eval[string](p, `location.hash.slice(1).replace(/&step=\d+/, "")`)
	runs = append(runs, sites, "algorithm=ghs&topology=random:10&schedule=random")

	for _, screen := range [][2]int64{{390, 844}, {1280, 800}} {
		p.do(chromedp.EmulateViewport(screen[0], screen[1]))
		p.open(lab + "#algorithm=lcr&step=0")
		letters := 0
		for _, run := range runs {
			eval[string](p, fmt.Sprintf(`location.hash = %q`, run+"&step=0"))
			p.shows(run)
			got := eval[measured](p, fmt.Sprintf(measure, 12))
			letters += got.Letters
			// Drawing no labels would be an easy way to have none overlap.
			bare := 4*got.Captions < 3*got.Nodes || got.Nodes == 0 || run == sites && screen[0] == 1280 && (got.Captions < 12 || got.Weights < 14)
			if len(got.Faults) > 0 || bare {
				t.Errorf("%.60s at %d px: %+v", run, screen[0], got)
			}
		}
		if letters < 2*len(runs) {
			t.Errorf("only %d messages were labelled in %d runs at %d px", letters, len(runs), screen[0])
		}
	}
}
