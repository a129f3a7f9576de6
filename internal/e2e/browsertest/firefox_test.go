//go:build browser

package browsertest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// firefox is driven through Marionette, its own carrier of WebDriver's commands, as it does not speak Chromium's protocol.
type firefox struct {
	*testing.T
	link    net.Conn
	replies *bufio.Reader
}

// Whatever Firefox would fetch for itself goes to a proxy that has nothing.
const firefoxSettings = `user_pref("marionette.port", 0);
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", %[1]d);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", %[1]d);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.proxy.failover_direct", false);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
`

func newFirefox(t *testing.T) *firefox {
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	profile := filepath.Dir(writeFile(t, "user.js", fmt.Sprintf(firefoxSettings, proxy.Listener.Addr().(*net.TCPAddr).Port)))
	cmd := exec.Command("firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = append(os.Environ(), "HOME="+profile)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatalf("this test needs firefox-esr on the PATH: %v", err)
	}
	ended := make(chan struct{})
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended // its other processes have left the profile too
		_ = cmd.Wait()
	})
	ports := make(chan string, 1)
	go func() {
		defer close(ended)
		defer close(ports)
		listening := regexp.MustCompile(`Marionette.*Listening on port (\d+)`)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if port := listening.FindStringSubmatch(lines.Text()); port != nil {
				ports <- port[1]
			}
		}
	}()
	link, err := net.Dial("tcp", "127.0.0.1:"+<-ports)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { link.Close() })
	f := &firefox{t, link, bufio.NewReader(link)}
	f.read() // its greeting
	f.call("NewSession", `{"timeouts": {"implicit": %d, "script": %[1]d}}`, testcluster.Patience.Milliseconds())
	f.call("SetWindowRect", `{"width": 1280, "height": 900}`)
	return f
}

// read returns the next packet, which is its length, a colon and JSON.
func (f *firefox) read() []byte {
	f.Helper()
	_ = f.link.SetReadDeadline(time.Now().Add(4 * testcluster.Patience))
	var length int
	_, err := fmt.Fscanf(f.replies, "%d:", &length)
	packet := make([]byte, length)
	if err == nil {
		_, err = io.ReadFull(f.replies, packet)
	}
	if err != nil {
		f.Fatal(err)
	}
	return packet
}

// call gives a command, whose parameters are JSON, and returns its result.
func (f *firefox) call(command, parameters string, arguments ...any) string {
	f.Helper()
	packet := fmt.Sprintf(`[0, 1, "WebDriver:%s", %s]`, command, fmt.Sprintf(parameters, arguments...))
	fmt.Fprintf(f.link, "%d:%s", len(packet), packet)
	var reply [4]json.RawMessage // its kind, its number, an error and the result
	if err := json.Unmarshal(f.read(), &reply); err != nil || string(reply[2]) != "null" {
		f.Fatalf("%s: %.400s %v", packet, reply[2], err)
	}
	return string(reply[3])
}

func (f *firefox) open(address string) {
	f.Helper()
	f.call("Navigate", `{"url": %q}`, address)
}

// eval returns the value of an expression, as JSON.
func (f *firefox) eval(expression string) string {
	f.Helper()
	return f.call("ExecuteScript", `{"script": %q, "args": [], "sandbox": null}`, prelude+"return "+expression)
}

func (f *firefox) until(format string, arguments ...any) {
	f.Helper()
	f.eval("(async () => { while (!(" + fmt.Sprintf(format, arguments...) + ")) await new Promise(requestAnimationFrame) })()")
}

func (f *firefox) sees(selector, text string) {
	f.Helper()
	f.until(`$(".stage:not([inert])") && $(%q)?.textContent.includes(%q)`, selector, text)
}

func (f *firefox) click(selector string) {
	f.Helper()
	found := f.call("FindElement", `{"using": "css selector", "value": %q}`, selector)
	f.call("PerformActions", `{"actions": [{"type": "pointer", "id": "mouse", "actions": [{"type": "pointerMove", "x": 0, "y": 0, "origin": %s},
		{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]}]}`, strings.TrimSuffix(strings.TrimPrefix(found, `{"value":`), "}"))
}

func (f *firefox) press(key string) {
	f.Helper()
	f.call("PerformActions", `{"actions": [{"type": "key", "id": "keys", "actions": [{"type": "keyDown", "value": %+q}, {"type": "keyUp", "value": %+[1]q}]}]}`, key)
}

func TestFirefoxShowsTheLabAndAnExport(t *testing.T) {
	const end = "\ue010" // as WebDriver names the key
	lab, f := serve(t, "ui"), newFirefox(t)
	f.open(lab)
	f.until(`$("#scrubber")?.value > 12 && $(".letter:not([hidden])") && $(".branches path") && $(".listing .own")`)
	f.press(" ")
	if got := f.eval(fmt.Sprintf(measure, 6)); !strings.Contains(got, `"Faults":[]`) || !strings.Contains(got, `"Captions":12`) {
		t.Errorf("the labels: %s", got)
	}

	f.open(lab + "#algorithm=bully&topology=complete:4&schedule=random")
	f.sees("h1", "bully")
	f.press(end)
	f.sees("#leader", "4 leads")
	f.click(".node.leads .id")
	f.click("#harm")
	f.sees(".fault", "crash 4@")
	f.press(end)
	f.sees("#leader", "3 leads")
	f.click("[name=reorder]")
	f.sees("#command", "--reorder")
	f.press(" ") // which must not untick the box
	f.until(`$("#play").title.startsWith("Play") && $("[name=reorder]").checked`)

	f.click("#compare-tab")
	f.until(`$$(".series").length === 8`)
	f.click("#check-tab")
	f.sees("#verdict", "Violated")
	f.click("#lease-tab")
	f.sees("#bully-lanes", "Leaders overlap")
	f.until(`$$("#bully .leads").length === 2 && $(".grants path").getBoundingClientRect().width > 50`)

	f.open(export(t, "sim hs --topology biring:5"))
	f.sees("h1", "hs on biring:5")
	f.press(end)
	f.sees("#leader", "5 leads")
	f.sees(".listing", "func HS(")
}
