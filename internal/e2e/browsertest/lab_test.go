//go:build browser

package browsertest

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hustings/hustings/algorithm"
)

const (
	hostile     = `</script><img src=x onerror=alert(1)>`
	hostileFile = "Source,Target,Weight\n" + hostile + ",Oslo,3\nOslo,Derry,2\nDerry,Malmö,1\n"
)

func TestLabOpensPlayingAndReachesItsLeader(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab)
	p.until(`$("#scrubber")?.value > 12 && $(".letter:not([hidden])") && $(".branches path")`)
	p.press("+++++")
	p.sees("#judgement", "One leader")
	leader := eval[string](p, `$(".node.leads").dataset.id`)

	// The command that the page offers holds the same election.
	output, err := exec.Command(os.Args[0], append(strings.Fields(p.text("#command"))[1:], "--json")...).Output()
	want := fmt.Sprintf(`"leaders":[%s],"messages":{"election":%s,`, leader, p.text("#messages strong"))
	if err != nil || !strings.Contains(string(output), want) || p.text("#leader") != leader+" leads" {
		t.Errorf("the page has %s, and its command %s %v", want, output, err)
	}
	if groups := eval[int](p, `$$(".branches path").length`); groups != 1 {
		t.Errorf("the tree ends in %d fragments", groups)
	}
}

func TestSteppingBackUndoesEverything(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab + "#algorithm=lcr&ids=3,1,2&step=4")
	p.sees("#narration", "1 receives Token(ID=3) from 3; sends Token(ID=3) to 2")
	p.click(`.node[data-id="1"] circle`)
	const everything = `[$(".side").innerText, $("#narration").innerText, $$(".node, .letter:not([hidden])").map(e => e.textContent), $(".now").getAttribute("x1")].join()`
	before := eval[string](p, everything)

	p.press(kb.End)
	p.sees("#leader", "3 leads")
	p.sees(".inspector", "follows 3")
	p.press(strings.Repeat(kb.ArrowLeft, eval[int](p, `$("#scrubber").max - 4`)))
	p.until(`location.hash.endsWith("&step=4") && $("#scrubber").value == 4 && %s === %q`, everything, before)

	p.press(kb.ArrowRight)
	p.sees("#step", "5 /")
	p.press(kb.Home)
	p.sees("#messages", "0 of 6")
	p.press(" ")
	p.sees("#messages", "3 of 6")
}

func TestFaultsChangeOnlyTheFuture(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.prefer("prefers-reduced-motion", "reduce") // so that nothing plays by itself
	p.open(lab + "#algorithm=bully&topology=complete:4&initiators=1&step=4")
	p.shows("bully")
	past := p.text("#narration")
	p.click(`.node[data-id="4"] circle`)
	p.click("#harm")
	p.shows("crash=4@1")
	if now := p.text("#narration"); now != past {
		t.Errorf("the run went from %q to %q", past, now)
	}
	p.press(kb.End)
	p.sees("#leader", "3 leads")
	p.until(`$(".node.crashed")?.dataset.id === "4"`)

	p.click("#harm")
	p.shows("recover=4@")
	p.press(kb.End)
	p.sees("#leader", "4 leads")

	// The link is the whole of it.
	p.open(eval[string](p, `location.href`))
	p.shows("recover=4@")
	p.press(kb.End)
	p.sees("#leader", "4 leads")

	p.open(lab + "#algorithm=lcr&topology=ring:4")
	p.shows("lcr")
	middle := eval[[2]float64](p, `(w => (p => [p.x, p.y])(w.getPointAtLength(w.getTotalLength() / 9).matrixTransform(w.getScreenCTM())))($(".wires"))`)
	p.do(chromedp.MouseClickXY(middle[0], middle[1]))
	p.click("#harm")
	p.shows("cut=1-2@0")
	p.press(kb.End)
	p.sees("#judgement", "one-leader")
	p.click(".fault")
	p.until(`!location.hash.includes("cut")`)
}

func TestEveryAlgorithmIsDrawn(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab)
	p.shows("ghs")
	for _, name := range algorithm.Names() {
		p.choose("[name=algorithm]", name)
		p.shows("algorithm=" + name + "&")
		p.press(kb.End)
		p.until(`$$(".node.leads").length === 1 && $("#judgement .good") && $(".slant") && !$("svg [d*=NaN], svg [transform*=NaN]")`)
		if name != "time-slice" {
			continue
		}
		offered := eval[[]string](p, `$$("[name=topology] option, [name=schedule] option, [name=initiators]").map(e => e.value)`)
		if !slices.Equal(offered, []string{"ring", "lockstep"}) {
			t.Errorf("time-slice is offered %q", offered)
		}
	}
}

func TestUploadedFileStaysTextAndIsShared(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab + "#algorithm=lcr")
	p.shows("lcr")
	p.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{writeFile(t, "sites.csv", hostileFile)}))
	p.shows("file=sites.csv")
	p.choose("[name=algorithm]", "ghs")
	p.shows("ghs")

	p.open(eval[string](p, `location.href`))
	p.shows("ghs")
	p.press(kb.End)
	p.sees("#judgement", "The tree weighs 6")
	p.click(".node circle")
	p.sees(".inspector", hostile)
	p.until(`!$("img") && $("option[value=lcr]").disabled`)

	eval[bool](p, `(dataTransfer => (dataTransfer.items.add(new File(["a b\nb c\n"], "dropped.edgelist")), dispatchEvent(new DragEvent("drop", {dataTransfer}))))(new DataTransfer())`)
	p.sees("h1", "dropped.edgelist, 3 nodes")
}

func TestErrorsAppearWithTheirCause(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, true)
	for fragment, cause := range map[string]string{
		"algorithm=nonesuch":                   "nonesuch",
		"algorithm=hs&topology=biring:1000000": "limits of 20000 nodes",
		"algorithm=lcr&notice=1@2":             "nothing to notice",
		"view=compare&algorithms=floodmax,phase&topology=complete&sizes=4096": "complete:4096 is past the lab's limits",
		"algorithm=hs&seed=x":                  `whole number below 2^64, not "x"`,
		"algorithm=ghs&file=a.csv&gzip=H4sI":   "cut short",
		"view=compare&algorithms=hs&sizes=big": `"big" is not a size`,
	} {
		p.open(lab + "#" + fragment)
		p.sees("#problem", cause)
	}
	p.open(lab + "#algorithm=ghs&topology=grid:2x2&trace=precious.txt")
	p.shows("ghs")
	if command := p.text("#command"); command != "hustings sim ghs --topology grid:2x2" {
		t.Errorf("the page suggests %q", command)
	}
	for name, c := range map[string][2]string{"bad.gml": {"graph [ node [", "bad.gml"}, "huge.csv": {strings.Repeat("a", 1<<20+1), "1 MiB"}} {
		p.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{writeFile(t, name, c[0])}))
		p.sees("#problem", c[1])
	}
	p.choose("[name=size]", "50x50")
	p.sees("#omitted", "too large to draw")
	p.until(`$("#problem").textContent === "" && $("#judgement .good")`)
}

func TestCompareAndCheck(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab)
	p.click("#compare-tab")
	p.sees(".chart", "Election messages (log scale)")
	p.click("[name=dkr]")
	p.until(`$$(".series").length === 10 && $$(".bound").every(path => path.getTotalLength() > 0)`)
	p.click("[name=linear-y]")
	p.until(`$$(".label").some(label => label.textContent === "Election messages") && location.hash.includes("linear-y")`)

	p.click("#check-tab")
	p.shows("bully")
	p.press(kb.End)
	p.until(`$$(".node.leads").length === 2`)
	p.click(".worth summary")
	for i, link := range eval[[]string](p, `$$(".examples a").map(a => a.hash)`) {
		p.click(fmt.Sprintf(".examples li:nth-child(%d) a", i+1))
		p.shows(link)
		p.sees("#verdict", "Violated")
	}
	p.click("[name=reorder]")
	p.sees("#verdict", "Holds")
}

func TestExportsOpenFromDisk(t *testing.T) {
	p := newPage(t, false)
	for _, c := range []struct{ address, selector, text string }{
		{export(t, "sim tree --topology", writeFile(t, "sites.csv", hostileFile)), ".node.leads", hostile},
		{export(t, "sim lcr --ids 1,9007199254740993"), "#leader", "9007199254740993 leads"},
		{export(t, "sim lcr --topology ring:1"), "#leader", "1 leads"},
		{export(t, "sim lcr --topology ring:300"), ".node.leads", "300"},
		{export(t, "sim lcr --topology ring:5000"), "#omitted", "too large to draw"},
		{export(t, "elect hs --topology biring:4 --local"), "#leader", "4 leads"},
		{export(t, "check bully --late-timeouts"), "#leader", "both lead"},
		{export(t, "check lcr"), "#verdict", "Holds"},
		{export(t, "compare lcr hs --sizes 4,8"), ".chart", "Nodes, N"},
	} {
		p.open(c.address)
		p.press(kb.End)
		p.sees(c.selector, c.text)
		p.until(`!$("img, svg [d*=NaN], svg [transform*=NaN]") && performance.getEntriesByType("resource").length === 0`)
	}
}

func TestEveryViewFitsAPhone(t *testing.T) {
	lab, demo, p := serve(t, "ui"), serve(t, "demo", "--ui"), newPage(t, false)
	p.do(chromedp.EmulateViewport(360, 740))
	p.prefer("prefers-color-scheme", "dark")
	for _, view := range [][2]string{{lab, ".node circle"}, {lab + "#view=compare", ".series"}, {lab + "#view=check", ".node circle"}, {lab + "#view=lease", ".place"}, {demo, ".seat"}} {
		p.open(view[0])
		p.until(`$(%q)`, view[1])
		p.until(`document.documentElement.scrollWidth <= 360 && getComputedStyle(document.body).backgroundColor === "rgb(17, 20, 26)"`)
	}
}
