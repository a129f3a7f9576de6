//go:build browser

package browsertest

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// walk steps through the lease's view, and returns the most crowns on each side and what is drawn over what.
const walk = `(async () => {
	const most = {Bully: 0, Lease: 0}, faults = new Set(), scrubber = $("#scrubber");
	for (let step = 0; step <= scrubber.max; step++) {
		scrubber.value = step;
		scrubber.dispatchEvent(new Event("input"));
		for (const side in most) most[side] = Math.max(most[side], $$("#" + side.toLowerCase() + " .leads").length);
		const boxes = $$(".council :is(.says, .disc, .leads .crown, .narration, .headline)").map(e => ({e, r: e.getBoundingClientRect()}));
		for (const [i, a] of boxes.entries()) {
			const card = a.e.closest(".card").getBoundingClientRect();
			if (a.r.left < card.left || a.r.right > card.right) faults.add(a.e.textContent + " is off the edge");
			for (const b of boxes.slice(0, i))
				if (Math.min(a.r.right, b.r.right) - Math.max(a.r.left, b.r.left) > 1 && Math.min(a.r.bottom, b.r.bottom) - Math.max(a.r.top, b.r.top) > 1)
					faults.add(a.e.textContent + " overlaps " + b.e.textContent);
		}
	}
	return {...most, Faults: [...faults].slice(0, 5)};
})()`

func TestBullyBesideTheLease(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, true)
	p.prefer("prefers-reduced-motion", "reduce")
	p.open(lab)
	p.click("#lease-tab")
	for _, screen := range [][2]int64{{390, 844}, {1280, 800}} {
		p.do(chromedp.EmulateViewport(screen[0], screen[1]))
		for _, fault := range []string{"freeze", "crash", "partition"} {
			p.until(`$(".stage:not([inert]) #%s")`, fault)
			p.click("#" + fault)
			p.until(`$(".stage:not([inert]) #%s[aria-current]")`, fault)
			got := eval[struct {
				Bully, Lease int
				Faults       []string
			}](p, walk)
			if got.Bully != 2 || got.Lease != 1 || len(got.Faults) > 0 {
				t.Errorf("a %s at %d px: %+v", fault, screen[0], got)
			}
			p.until(`$("#bully-lanes .overlap") && !$("#lease-lanes .overlap") && $$("#lease-lanes .tenure").length === 3`)
		}
	}

	// The grant of a voter that is cut off from the leader runs down.
	const left = `Number($('#lease [data-id="1"]').style.getPropertyValue("--part"))`
	p.press(kb.Home)
	p.until(left + ` > 0.9`)
	p.press(kb.ArrowRight + kb.ArrowRight + kb.ArrowRight)
	p.sees("#lease .narration p", "It must wait")
	p.until(`%s > 0.3 && %[1]s < 0.7`, left)
	p.until(`location.hash.endsWith("&step=3")`)
	p.open(eval[string](p, `location.href`))
	p.sees("#bully .headline", "3 and 5 both lead")
	p.sees("#lease .headline", "5 leads")

	// A leader that keeps a majority keeps the lease.
	p.click("[name=victim-3]")
	p.sees("h1", "3, 4 and 5 are cut off")
	p.sees("#bully-lanes", "Leaders overlap")
	p.until(`$$("#lease-lanes .tenure").length === 1`)
	p.pick("seconds", "0.5")
	p.sees("#bully-lanes", "never overlap")
	p.click("[name=victim-2]")
	p.click("[name=victim-1]")
	p.sees("#problem", "a partition needs two sides")
}
