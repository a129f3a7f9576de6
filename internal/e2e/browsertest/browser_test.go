//go:build browser

package browsertest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/hustings/hustings/internal/cli"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// browser is the context of the one Chromium, in which each test has a tab.
var browser context.Context

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") { // the test binary is also the hustings command
		os.Exit(cli.Main())
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "disable-quic"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	defer release()
	browser, _ = chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		log.Panicf("these tests need chromium on the PATH: %v", err)
	}
	m.Run()
}

// page is a tab. Anything written to its console fails the test.
type page struct {
	testing.TB
	ctx context.Context
}

// newPage opens a tab. It excuses failed requests if the test means to cause some.
func newPage(tb testing.TB, requestsMayFail bool) *page {
	ctx, closeTab := chromedp.NewContext(browser)
	console, complaints := chromedp.Console(ctx), make(chan []string)
	go func() {
		var texts []string
		for message, err := range console {
			if err == nil && (message.Source != "network" || !requestsMayFail) {
				texts = append(texts, message.String())
			}
		}
		complaints <- texts
	}()
	tb.Cleanup(func() {
		closeTab()
		for _, text := range <-complaints {
			tb.Errorf("console: %.500s", text)
		}
	})
	p := &page{tb, ctx}
	p.do(chromedp.EmulateViewport(1440, 900))
	return p
}

func (p *page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testcluster.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

// open loads an address afresh, even if only its fragment is new.
func (p *page) open(address string) {
	p.Helper()
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

func (p *page) prefer(feature, value string) {
	p.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: feature, Value: value}}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, media); err != nil {
		p.Fatal(err)
	}
}

// prelude gives scripts their shorthands.
const prelude = `const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];`

func eval[T any](p *page, expression string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T]("(async () => {"+prelude+"return "+expression+"})()", chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatalf("%s: %v", expression, err)
	}
	return value
}

// until waits for a condition in the page.
func (p *page) until(format string, arguments ...any) {
	p.Helper()
	condition := fmt.Sprintf(format, arguments...)
	const poll = `(async deadline => {
		while (!(%s)) {
			if (performance.now() > deadline) return false;
			await new Promise(requestAnimationFrame);
		}
		return true;
	})(performance.now() + %d)`
	if !eval[bool](p, fmt.Sprintf(poll, condition, testcluster.Patience.Milliseconds())) {
		p.Fatalf("never true: %s\nthe page says: %.1500s", condition, eval[string](p, `$("main").innerText`))
	}
}

// sees waits for an element to hold a text.
func (p *page) sees(selector, text string) {
	p.Helper()
	p.until(`$(%q)?.textContent.includes(%q)`, selector, text)
}

// shows waits for the lab to show what its address describes, which must hold a text.
func (p *page) shows(address string) {
	p.Helper()
	p.until(`location.hash.includes(%q) && $(".stage:not([inert]) > *") && !$(".wires:not([d])") &&
		$("[aria-current]").hash.replace(/&step=\d+/, "") === location.hash.replace(/&step=\d+/, "")`, address)
}

func (p *page) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p *page) press(keys string) {
	p.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// choose sets a field of a form.
func (p *page) choose(selector, value string) {
	p.Helper()
	if !eval[bool](p, fmt.Sprintf(`(f => (f.value = %q, f.dispatchEvent(new Event("change")), f.value === %[1]q))($(%q))`, value, selector)) {
		p.Fatalf("%s does not offer %q", selector, value)
	}
}

func (p *page) text(selector string) string {
	p.Helper()
	return eval[string](p, fmt.Sprintf(`$(%q).textContent`, selector))
}

// serve runs a command that serves a page until the test ends, and returns its address.
func serve(tb testing.TB, arguments ...string) string {
	cmd := exec.Command(os.Args[0], append(arguments, "--http", "127.0.0.1:0")...)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil {
			tb.Errorf("%s did not end in good order: %v", arguments[0], err)
		}
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		tb.Fatal(err)
	}
	return regexp.MustCompile(`http://\S+`).FindString(line)
}

// export runs a command with --html, and returns the file's address.
func export(tb testing.TB, command string, more ...string) string {
	path := filepath.Join(tb.TempDir(), "page.html")
	output, _ := exec.Command(os.Args[0], append(strings.Fields(command), append(more, "--html", path)...)...).CombinedOutput()
	if _, err := os.Stat(path); err != nil {
		tb.Fatalf("%s wrote no page: %s", command, output)
	}
	return "file://" + path
}

func writeFile(tb testing.TB, name, text string) string {
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}
