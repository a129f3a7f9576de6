//go:build release && linux

package release

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func onlyFile(t *testing.T, pattern string) string {
	t.Helper()
	matches, err := filepath.Glob(filepath.Join(checkout, "dist", pattern))
	if err != nil || len(matches) != 1 {
		t.Fatalf("dist/%s matches %q (%v)", pattern, matches, err)
	}
	return matches[0]
}

func requireStatic(t *testing.T, binary string) {
	t.Helper()
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Errorf("%s is linked dynamically", binary)
	}
}

// requireMainJob runs the demo, which exits with 0 only if every failover worked,
// and checks that the binary knows which commit it is.
func requireMainJob(t *testing.T, binary string) {
	t.Helper()
	run(t, t.TempDir(), binary, "demo", "--ttl", "500ms")
	commit := run(t, checkout, "git", "rev-parse", "--short=12", "HEAD")
	tags := strings.Fields(run(t, checkout, "git", "tag", "--points-at", "HEAD"))
	version := run(t, t.TempDir(), binary, "version")
	if !slices.ContainsFunc(append(tags, commit), func(name string) bool { return strings.Contains(version, name) }) {
		t.Errorf("%q does not name the commit %s", version, commit)
	}
}

func TestBuiltRelease(t *testing.T) {
	run(t, checkout, "scripts/release", "--here")

	for _, name := range []string{"hustings", "hustings-fleet"} {
		t.Run(name+" archive", func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			run(t, dir, "tar", "xzf", onlyFile(t, name+"_*.tar.gz"))
			requireStatic(t, filepath.Join(dir, name))
			requireMainJob(t, filepath.Join(dir, name))
		})
	}

	t.Run("Debian package", func(t *testing.T) {
		t.Parallel()
		root := t.TempDir()
		if err := os.MkdirAll(filepath.Join(root, "var/lib/dpkg"), 0o755); err != nil {
			t.Fatal(err)
		}
		run(t, root, "dpkg", "--root", root, "--log", os.DevNull, "--force-not-root", "--force-bad-path", "--install", onlyFile(t, "*.deb"))
		requireMainJob(t, filepath.Join(root, "usr/bin/hustings"))
		for file, text := range map[string]string{
			"lib/systemd/system/hustings.service":               "ExecStart=/usr/bin/hustings run",
			"etc/hustings/config.yaml":                          "peers:",
			"var/lib/dpkg/info/hustings.conffiles":              "/etc/hustings/config.yaml",
			"usr/share/man/man1/hustings.1.gz":                  "hustings-run(1)",
			"usr/share/man/man1/hustings-run.1.gz":              "--stop-timeout",
			"usr/share/bash-completion/completions/hustings":    "__start_hustings",
			"usr/share/zsh/vendor-completions/_hustings":        "#compdef hustings",
			"usr/share/fish/vendor_completions.d/hustings.fish": "complete -c hustings",
			"usr/share/doc/hustings/docs/production.md":         "systemctl",
		} {
			if !strings.Contains(run(t, root, "zcat", "--force", file), text) {
				t.Errorf("/%s lacks %q", file, text)
			}
		}
	})
}

// fromGit has the go command fetch this module from the checkout's own history.
func fromGit(t *testing.T, dir string, arguments ...string) {
	t.Helper()
	command := exec.Command("go", arguments...)
	command.Dir = dir
	command.Env = append(os.Environ(), "GOWORK=off", "GOBIN="+dir, "GOPRIVATE="+module, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+checkout+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	output(t, command)
}

func TestGoInstall(t *testing.T) {
	dir := t.TempDir()
	fromGit(t, dir, "install", module+"/cmd/hustings@"+run(t, checkout, "git", "rev-parse", "HEAD"))
	requireMainJob(t, filepath.Join(dir, "hustings"))
}

func TestArbitersInstallOnTheirPin(t *testing.T) {
	if run(t, checkout, "git", "rev-parse", "--is-shallow-repository") == "true" {
		t.Skip("the pin is an earlier commit, which a shallow clone lacks: git fetch --unshallow")
	}
	run(t, checkout, "scripts/pin-arbiter", "--check")
}
