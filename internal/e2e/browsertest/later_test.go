//go:build browser

package browsertest

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestCrashedLeaderIsReplaced(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.prefer("prefers-reduced-motion", "reduce")
	p.open(lab + "#algorithm=lcr&topology=ring:4")
	for _, name := range []string{"bully", "bully-direct", "candidate-ordinary", "next-in-line", "invitation", "ring-list"} {
		p.choose("[name=algorithm]", name)
		p.shows("algorithm=" + name + "&")
		p.press(kb.End)
		p.sees("#leader", "5 leads")
		p.click(".node.leads circle")
		p.click("#harm")
		p.shows("crash=5@")
		p.press(kb.End)
		p.sees("#leader", "4 leads")
		p.sees("#election", "Election 2 of 2")
		p.sees("#judgement", "One leader, known to all")
	}

	p.choose("[name=algorithm]", "lcr")
	p.shows("algorithm=lcr&")
	p.click(`.node[data-id="3"] circle`)
	p.until(`$("#notice").hidden`)
	p.click("#harm")
	p.shows("crash=3@")
	p.press(kb.End)
	p.sees("#judgement", "lcr tolerates no crash")
}

func TestReaderChoosesWhoNotices(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.prefer("prefers-reduced-motion", "reduce")
	p.open(lab + "#algorithm=bully&topology=complete:4&crash=4@5&step=999")
	p.sees("#leader", "3 leads")
	const seen = `$("#narration").textContent + $("#scrubber").value + $$(".node").map(e => e.textContent)`
	past := eval[string](p, seen)
	p.click(`.node[data-id="1"] circle`)
	p.click("#notice")
	p.shows("notice=1@13")
	if now := eval[string](p, seen); now != past {
		t.Errorf("the past went from %q to %q", past, now)
	}
	p.press(kb.ArrowRight)
	p.sees("#narration", "1 notices")
	p.sees("#handler", "1 runs Notice")
	p.sees(`.node[data-id="1"]`, "asking")
	p.sees("#election", "Election 3 of 3")
	p.press(kb.End)
	p.sees("#judgement", "One leader, known to all")
	p.until(`JSON.parse(%q).elections[2].messages == $("#messages strong").textContent`, p.inTerminal())
}

func TestCheckOffersRecoveries(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab + "#view=check&algorithm=bully&topology=complete:2")
	p.pick("recoveries", "1")
	p.sees("#verdict", "up to 1 crashed, up to 1 recovered")
	p.until(`JSON.parse(%q).model.endsWith("1 recovered")`, p.inTerminal())
	p.pick("crashes", "0")
	p.until(`!$("#verdict").textContent.includes("recovered") && $("[name=recoveries]").value === "0"`)
	p.click(".worth summary")
	for _, link := range eval[[]string](p, `$$(".proofs a").map(a => a.hash)`) {
		p.click(`.proofs a[href="` + link + `"]`)
		p.shows(link)
		p.sees("#verdict", "Holds")
	}
	p.retype("terms", "1"+kb.Enter)
	p.sees("#verdict", "terms up to 1")
	p.open(lab + "#view=check&algorithm=lcr&crashes=1")
	p.sees("#verdict", "lcr tolerates no crash")
}

func TestDrawsAndTermsAreShown(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab + "#algorithm=itai-rodeh&topology=ring:3&step=3")
	p.sees("#anonymous", "No process has an id")
	p.until(`!$("[name=ids]") && $$(".caption").map(e => e.textContent).join("") === "bidding 3bidding 2bidding 3"`)
	p.press(strings.Repeat(kb.ArrowRight, 3))
	p.until(`$$(".letter:not([hidden]) text").some(e => e.textContent.endsWith("3,2 tied"))`)
	p.press(kb.End)
	p.sees(".score", "known to 3 of 3")
	p.until(`$("#judgement").textContent.endsWith("known to all.")`) // it has no bound to be within

	p.open(lab + "#algorithm=raft&topology=complete:3&crash=2@20&step=999")
	p.sees(".node.leads", "term 5") // after three split votes
	p.sees(".node.decided", "follows 3, term 5")
	p.sees("#judgement", "One leader")
	p.open(lab + "#algorithm=raft&topology=complete:3&crash=1@20&crash=2@20&step=40") // the second election never ends
	p.sees("#election", "Election 2 of 2")
	p.sees("#leader", "No leader")
}

func TestReaderChoosesTheWeights(t *testing.T) {
	lab, p := serve(t, "ui"), newPage(t, false)
	p.open(lab)
	p.shows("ghs")
	p.upload(writeFile(t, "links.csv", "source,target,latency,hops\na,b,1,9\nb,c,2,5\nc,a,3,1\n"))
	p.shows("links.csv")
	p.sees(".setup", "latency")
	for name, weight := range map[string]string{"latency": "3", "hops": "6"} {
		p.pick("weight", name)
		p.shows("weight=" + name)
		p.press(kb.End)
		p.sees("#judgement", "The tree weighs "+weight+".")
		p.sees("#command", "--weight "+name)
	}
}
