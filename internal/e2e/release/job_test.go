//go:build release && linux

package release

import (
	"context"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// requireMainJob has a binary fail over in the demo, which exits with 0 only if each
// step worked, and run a command under a lease. For hustings-fleet that lease is etcd's.
func requireMainJob(t *testing.T, binary string) {
	t.Helper()
	run(t, t.TempDir(), binary, "demo", "--ttl", "500ms")

	arbiter := "--peers=a=" + freeAddress(t)
	if filepath.Base(binary) == "hustings-fleet" {
		arbiter = "--arbiter=etcd://" + startEtcd(t)
	}
	ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
	defer cancel()
	member := exec.CommandContext(ctx, binary, "run", "--name=a", arbiter, "--", "printenv", "HUSTINGS_TOKEN")
	member.Dir, member.Env = t.TempDir(), local.Environ()
	if token, err := strconv.ParseUint(output(t, member), 10, 64); token == 0 {
		t.Errorf("the command got no token: %v", err)
	}
	requireThisCommit(t, run(t, t.TempDir(), binary, "version"))
}

func requireThisCommit(t *testing.T, version string) {
	t.Helper()
	commit := run(t, checkout, "git", "rev-parse", "--short=12", "HEAD")
	tags := strings.Fields(run(t, checkout, "git", "tag", "--points-at", "HEAD"))
	if !slices.ContainsFunc(append(tags, commit), func(name string) bool { return strings.Contains(version, name) }) {
		t.Errorf("%q does not name the commit %s", version, commit)
	}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// startEtcd returns a server's address without waiting for it, as a member does that.
func startEtcd(t *testing.T) string {
	t.Helper()
	address, peer := freeAddress(t), "http://"+freeAddress(t)
	server := exec.CommandContext(t.Context(), "etcd", "--data-dir", t.TempDir(), "--log-level", "error",
		"--listen-client-urls", "http://"+address, "--advertise-client-urls", "http://"+address,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	server.Stderr = t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // it has been killed
	return address
}
