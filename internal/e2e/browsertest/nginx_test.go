//go:build browser

package browsertest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// nginx runs the real one with some locations, and returns its address.
func nginx(t *testing.T, locations string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	config := writeFile(t, "nginx.conf", fmt.Sprintf(`daemon off; pid nginx.pid; error_log stderr notice; events {}
		http {
			access_log off;
			client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
			server { listen %s; %s }
		}`, free.Addr(), locations))
	cmd := exec.CommandContext(t.Context(), "nginx", "-e", "stderr", "-p", filepath.Dir(config), "-c", config)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // a kill would leave its worker
	log, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // its error is the cancellation
	for lines := bufio.NewScanner(log); lines.Scan(); t.Log(lines.Text()) {
		if strings.Contains(lines.Text(), "start worker process") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return "http://" + free.Addr().String()
		}
	}
	t.Fatal("nginx did not start")
	return ""
}

func TestDashboardBehindNginx(t *testing.T) {
	cluster, p := testcluster.Start(t, local.Spec{Binary: os.Args[0], Size: 1, TTL: time.Second}), newPage(t, true)
	a := cluster.Member(cluster.Elected(0).Member)
	proxy := nginx(t, strings.ReplaceAll(`
		location / { proxy_pass http://MEMBER; }
		location /slash/ { proxy_pass http://MEMBER/; }
		location /bare { proxy_pass http://MEMBER/; }`, "MEMBER", a.HTTP))
	p.open(proxy + "/unstripped/")
	p.sees("body", "end proxy_pass with a slash")
	for _, path := range []string{"/", "/slash/", "/slash", "/bare/", "/bare", "/bare?election=default"} {
		p.open(proxy + path)
		p.sees("#leader", "a leads")
	}

	cluster.Must(a.Kill())
	p.until(`/^This page has lost its node: a proxy answers 502 Bad Gateway\. What is shown is from [\d:]+\. It keeps trying\.$/.test($("#lost").textContent)`)
	cluster.Must(a.Start())
	p.sees("#leader", "a leads")
	p.sees("#pulse", "Live")
}

func TestDemoBehindNginxWorksOrSaysWhatToSet(t *testing.T) {
	const setting = "proxy_set_header Host $http_host;"
	demo, p := serve(t, "demo", "--ui"), newPage(t, true)
	proxy := nginx(t, fmt.Sprintf("location /plain { proxy_pass %s; } location /mended { proxy_pass %[1]s; %s }", demo, setting))
	for _, c := range [][3]string{{"/plain", "#refusal", setting}, {"/mended", "#changes", "e was frozen"}} {
		p.open(proxy + c[0])
		p.leaderOtherThan("")
		p.click(`[aria-label="Freeze e"]`)
		p.sees(c[1], c[2])
	}
}
