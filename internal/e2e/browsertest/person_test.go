//go:build browser

package browsertest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// middle scrolls to an element and returns its centre.
func (p *page) middle(selector string) [2]float64 {
	p.Helper()
	p.until(`$(%q)`, selector)
	return eval[[2]float64](p, fmt.Sprintf(`(e => (e.scrollIntoView({block: "nearest"}), (r => [r.x + r.width/2, r.y + r.height/2])(e.getBoundingClientRect())))($(%q))`, selector))
}

// clickSlowly holds the button down on an element until a condition is true, as a finger is slower than the page.
func (p *page) clickSlowly(selector, condition string) {
	p.Helper()
	at := p.middle(selector)
	p.do(chromedp.MouseEvent("mousePressed", at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	p.until("%s", condition)
	p.do(chromedp.MouseEvent("mouseReleased", at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

// retype clicks in a field and types over what it holds, without pressing Enter.
func (p *page) retype(name, text string) {
	p.Helper()
	p.click("[name=" + name + "]")
	p.press(kb.End + strings.Repeat(kb.Backspace, eval[int](p, `document.activeElement.value.length`)) + text)
}

// pick clicks on a menu and types the start of an entry.
func (p *page) pick(name, entry string) {
	p.Helper()
	p.click("[name=" + name + "]")
	p.press(entry)
	// The menu swallows a real Enter. The character that press would send after it opens the menu again.
	for _, event := range kb.Encode('\r') {
		if event.Type == "char" {
			continue
		}
		if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *event); err != nil {
			p.Fatal(err)
		}
	}
	p.until(`!$("select:open")`)
}

func (p *page) upload(path string) {
	p.Helper()
	p.do(chromedp.Focus(chromedp.CSS("[type=file]")), chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{path}))
}

// obeysKeys checks that the keys do what the page says, wherever the focus is.
func (p *page) obeysKeys() {
	p.Helper()
	const setup = `location.hash.replace(/&step=\d+/, "")`
	before := eval[string](p, setup)
	p.press(kb.End)
	p.until(`$("#scrubber").value === $("#scrubber").max`)
	p.press(kb.Home + kb.ArrowRight + kb.ArrowRight + kb.ArrowLeft)
	p.until(`$("#scrubber").value == 1`)
	p.press(" ")
	p.until(`$("#play").title.startsWith("Pause")`)
	p.press(" ")
	p.until(`$("#play").title.startsWith("Play") && %s === %q`, setup, before)
}

func TestNothingTypedOrClickedIsLost(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab + "#view=check&algorithm=bully&topology=complete:3")
	p.sees("#verdict", "Holds")
	p.retype("size", "2")
	p.clickSlowly("[name=late-timeouts]", `$("#verdict").textContent.includes("complete:2")`)
	p.sees("#verdict", "Violated")
	p.sees("#command", "--topology complete:2 --late-timeouts")

	// The answer to one field arrives while the next is being typed in.
	p.open(lab + "#algorithm=lcr&topology=ring:3")
	p.retype("size", "4")
	p.retype("ids", "4,3")
	p.sees("h1", "ring:4")
	p.press(",1,2" + kb.Enter)
	p.shows("topology=ring:4&ids=4,3,1,2")
}

func TestKeysWorkAfterEveryControl(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.prefer("prefers-reduced-motion", "reduce")
	p.open(lab + "#algorithm=bully&topology=complete:4&schedule=random")
	p.click("[name=reorder]")
	p.shows("reorder=1")
	p.obeysKeys()
	p.click(`[title="Zoom out"]`)
	p.obeysKeys()
	p.pick("schedule", "Lock")
	p.shows("schedule=lockstep")
	p.obeysKeys()
	p.click(`.node[data-id="2"] circle`)
	p.click("#harm")
	p.shows("crash=2@")
	p.until(`document.activeElement.id === "harm"`)
	p.obeysKeys()
	p.upload(writeFile(t, "sites.csv", hostileFile))
	p.shows("file=sites.csv")
	p.obeysKeys()

	// Someone who has only a keyboard can still tick a box.
	p.open(lab + "#algorithm=bully&topology=complete:4&schedule=random")
	p.click("[name=loss]")
	p.press(kb.Tab + " ")
	p.shows("reorder=1")
	p.press(kb.End)
	p.sees("#leader", "4 leads")
}

func TestMendedFileIsReadAgain(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, true)
	p.do(chromedp.EmulateViewport(390, 600))
	p.open(lab)
	p.click("#fold")
	path := writeFile(t, "sites.gml", "graph [ node [")
	p.upload(path)
	p.sees("#problem", "sites.gml")
	p.until(`(r => r.top >= 0 && r.bottom <= innerHeight + 1)($("#problem").getBoundingClientRect())`)
	// A browser tells of a choice only if it differs from the last.
	p.until(`$("[type=file]").value === ""`)
	if err := os.WriteFile(path, []byte("graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.upload(path)
	p.sees("h1", "sites.gml, 2 nodes")
	p.until(`$("#problem").textContent === ""`)
}

func TestCompareSaysWhatItShows(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	const largest = `$$(".chart")[0].querySelectorAll(".series")[%d].querySelector(".mark:last-of-type, .mark:has(+ .pointer)").textContent === %q`
	for _, address := range []string{lab + "#view=compare&algorithms=lcr,peterson,hs&sizes=8,64", export(t, "compare lcr peterson hs --sizes 8,64")} {
		p.open(address)
		p.sees("#shown", "ascending, descending and random ids, in lock step")
		p.sees(".chart .legend", "lcr ≤ N(N+1)/2")
		p.until(largest, 0, "lcr, 64 nodes, descending ids: 2,080")
		p.pick("show", "asc")
		p.until(largest, 0, "lcr, 64 nodes, ascending ids: 127")
	}

	p.open(lab + "#view=compare&algorithms=lcr,hs&sizes=4,8")
	p.pick("topology", "Two")
	p.sees("#left-out", "lcr needs a one-way ring")
	p.sees("#command", "compare hs --")
	p.pick("topology", "The one")
	p.until(`$$(".series").length === 4 && !$("#left-out") && $$("fieldset :checked").map(box => box.name).join() === "lcr,hs"`)
}

// inTerminal runs the command that the page offers, and returns what it prints as JSON.
func (p *page) inTerminal() string {
	p.Helper()
	output, err := exec.Command("sh", "-c", `"$0"`+strings.TrimPrefix(p.text("#command"), "hustings")+" --json", os.Args[0]).Output()
	if len(output) == 0 {
		p.Fatalf("%s: %v", p.text("#command"), err)
	}
	return string(output)
}

func TestCommandGivesWhatThePageShows(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab + "#view=compare&algorithms=lcr&sizes=4&seed=3&crash=1@1")
	p.retype("sizes", "8 12  16"+kb.Enter)
	p.sees("tbody", "ring:16")
	p.until(`JSON.parse(%q).rows.map(row => row.topology + row.ids).join() === $$("tbody tr").map(row => row.cells[1].textContent + row.cells[2].textContent).join()`, p.inTerminal())
	p.retype("seeds", "1.5"+kb.Enter)
	p.sees("#problem", `seeds must be a whole number below a billion, not "1.5"`)
	p.until(`!$("#command")`)
	p.retype("seeds", "0"+kb.Enter)
	p.shows("seeds=0")
	p.until(`JSON.parse(%q).rows.map(row => row.runs).join() === $$("tbody tr").map(row => row.cells[3].textContent).join()`, p.inTerminal())
	for _, fragment := range []string{"algorithm=lcr", "algorithm=hs&ids=2,1,4,3&schedule=random&diameter=0", "algorithm=lelann&initiators=1&all-initiators=1"} {
		p.open(lab + "#view=check&" + fragment)
		p.sees("#verdict", "Holds")
		p.until(`(r => $("#verdict").textContent.includes(r.topology + "; " + r.model + ". " + r.states.toLocaleString("en") + " states"))(JSON.parse(%q))`, p.inTerminal())
	}
	p.open(lab + "#algorithm=lcr&ids=random&seed=010&seed=2&crashes=1&step=999")
	p.sees("#judgement", "One leader")
	p.until(`JSON.parse(%q).messages.election == $("#messages strong").textContent`, p.inTerminal())
}

func TestWordsFit(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab + "#view=check&algorithm=lcr&reorder=1&safety-only=1")
	p.sees("#verdict", "let messages be lost or a process crash.")
	p.click("[name=loss]")
	p.pick("crashes", "1")
	p.sees("#verdict", "let a process recover.")
	p.pick("recoveries", "1")
	p.sees("#verdict", "It survives every kind of fault on this network.")
	p.open(export(t, "check ring-list --topology complete:6 --timeout 1ms"))
	p.sees("#verdict", "--timeout and --max-memory set the limits")
	p.open(export(t, "sim lcr --topology ring:3000"))
	p.sees("#messages", "of 4,501,500")
	p.until(`!/bound\s*(;|$)/m.test($("main").innerText)`)

	for weights, tree := range map[string]string{"0.012 0.007 0.021": "0.019", "10001 10002 10003": "20003", "0.1 0.2 0.7": "0.3"} {
		w := strings.Fields(weights)
		p.open(export(t, "sim ghs --topology", writeFile(t, "w.csv", fmt.Sprintf("source,target,weight\na,b,%s\nb,c,%s\nc,a,%s\n", w[0], w[1], w[2]))) + "#step=999")
		p.until(`$("#judgement")?.textContent.endsWith("weighs %s.")`, tree)
		p.until(`$$(".costs text").map(e => e.textContent).sort().join() === %q.split(" ").sort().join()`, weights)
	}
}

func TestViewsAreAsTheyWereLeft(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab + "#algorithm=lcr")
	p.shows("lcr")
	p.press(kb.Home)
	p.until(`location.hash.endsWith("&step=0")`)
	p.open(eval[string](p, `location.href`))
	p.until(`$("#play")?.title.startsWith("Play") && $("#scrubber").value == 0`)
	p.press(strings.Repeat(kb.ArrowRight, 3))
	p.sees("#step", "3 /")

	p.click("#compare-tab")
	p.click("[name=linear-y]")
	p.click("#watch-tab")
	p.until(`$("#play")?.title.startsWith("Play") && $("#scrubber").value == 3`)
	p.click("#compare-tab")
	p.until(`$("[name=linear-y]")?.checked === false && $$(".label").some(label => label.textContent === "Election messages")`)
}

func TestCodeFollowsTheStep(t *testing.T) {
	shipped, err := os.ReadFile("../../../algorithm/ring/lcr.go")
	if err != nil {
		t.Fatal(err)
	}
	lab, p := serve(t, "ui"), newPage(t, false)
	const marked = `(line => line?.textContent.includes(%q) && (r => document.elementFromPoint(r.x + 9, r.y + 5) === line)(line.getBoundingClientRect()))($(".listing .own"))`
	for _, address := range []string{lab + "#algorithm=lcr&ids=3,1,2&step=1", export(t, "sim lcr --ids 3,1,2") + "#step=1"} {
		p.open(address)
		p.until(`$(".listing")?.textContent === %q`, shipped)
		p.until(marked, "func (p *lcr) Start(")
		p.press(strings.Repeat(kb.ArrowRight, 3))
		p.sees("#handler", "1 runs Receive on Token")
		p.until(marked, "case Token:")
		p.press(kb.End)
		p.until(marked, "case spread.Announce:")
		p.click(`.files [title$="spread.go"]`)
		p.sees(".listing .runs", "func (r *Result) Hear(")
	}
}

// These addresses are as the first release wrote them.
func TestReleasedAddressesOpen(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	for _, c := range [][3]string{
		{"view=watch&algorithm=ghs&topology=grid:3x4&ids=random&schedule=random&seed=1&step=46", "#narration", "10 receives Initiate(Level=1"},
		{"algorithm=bully&topology=complete:5&initiators=1&crash=5@0&step=999", "#leader", "4 leads"},
		{"view=watch&algorithm=kkm&topology=torus:3x4&traversal=dfs&cut=1-2@90&heal=91&loss=0&step=1", "#narration", "1 starts"},
		{"view=watch&algorithm=ghs&file=a.csv&gzip=H4sIAAAAAAAAAyvOLy1KTtUpSSxKTy3RKU/NTM8o4UrUSdIx5ErSSdYx4krWSdSx5AIAYamNzicAAAA%3D&step=999", "#judgement", "The tree weighs 3."},
		{"view=compare&algorithms=lcr,lelann,peterson,hs&sizes=4,8,16&ids=random&seeds=0&linear-y=1&topology=", "#shown", "with random ids"},
		{"view=check&algorithm=bully&topology=complete:3&late-timeouts=1&crashes=0&step=999", "#leader", "both lead"},
	} {
		p.open(lab + "#" + c[0])
		p.sees(c[1], c[2])
	}
}
