//go:build release && linux

package release

import (
	"debug/elf"
	"errors"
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
		if said, err := install(t, t.TempDir(), "hustings", "250").CombinedOutput(); err == nil || !strings.Contains(string(said), "depends on systemd (>= 251)") {
			t.Errorf("beside an old systemd, dpkg said (%v):\n%s", err, said)
		}
		root := t.TempDir()
		output(t, install(t, root, "hustings", "251"))
		requireMainJob(t, filepath.Join(root, "usr/bin/hustings"))
		for file, text := range map[string]string{
			"lib/systemd/system/hustings.service":               "ExecStart=/usr/bin/hustings run",
			"lib/systemd/system/hustings-witness.service":       "ExecStart=/usr/bin/hustings node --witness",
			"lib/systemd/system/hustings-worker.service":        "--config /etc/hustings/worker.yaml",
			"etc/hustings/worker.yaml":                          "join:",
			"etc/hustings/config.yaml":                          "peers:",
			"var/lib/dpkg/info/hustings.conffiles":              "/etc/hustings/config.yaml",
			"usr/share/man/man1/hustings.1.gz":                  "hustings-run(1)",
			"usr/share/man/man1/hustings-run.1.gz":              "--stop-timeout",
			"usr/share/bash-completion/completions/hustings":    "__start_hustings",
			"usr/share/zsh/vendor-completions/_hustings":        "#compdef hustings",
			"usr/share/fish/vendor_completions.d/hustings.fish": "complete -c hustings",
			"usr/share/doc/hustings/docs/cluster/production.md": "systemctl",
		} {
			if !strings.Contains(run(t, root, "zcat", "--force", file), text) {
				t.Errorf("/%s lacks %q", file, text)
			}
		}
	})

	t.Run("Debian package of hustings-fleet", func(t *testing.T) {
		t.Parallel()
		root := t.TempDir()
		output(t, install(t, root, "hustings-fleet", "250"))
		requireMainJob(t, filepath.Join(root, "usr/bin/hustings-fleet"))
	})

	t.Run("container image", func(t *testing.T) {
		t.Parallel()
		testImage(t)
	})

	run(t, filepath.Join(checkout, "dist"), "sha256sum", "--check", "checksums.txt")
}

// install returns the command that installs a package under a root which has
// nothing but the record of some version of systemd.
func install(t *testing.T, root, name, systemd string) *exec.Cmd {
	t.Helper()
	database := filepath.Join(root, "var/lib/dpkg")
	record := "Package: systemd\nStatus: install ok installed\nArchitecture: all\nVersion: " + systemd + "\n"
	if err := errors.Join(os.MkdirAll(database, 0o755), os.WriteFile(filepath.Join(database, "status"), []byte(record), 0o644)); err != nil {
		t.Fatal(err)
	}
	return exec.Command("dpkg", "--root", root, "--log", os.DevNull, "--force-not-root", "--force-bad-path", "--install", onlyFile(t, name+"_*.deb"))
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
	for _, program := range []string{"cmd/hustings", "arbiter/cmd/hustings-fleet"} {
		t.Run(filepath.Base(program), func(t *testing.T) {
			if strings.HasPrefix(program, "arbiter") {
				needHistory(t)
			}
			dir := t.TempDir()
			fromGit(t, dir, "install", module+"/"+program+"@"+run(t, checkout, "git", "rev-parse", "HEAD"))
			requireMainJob(t, filepath.Join(dir, filepath.Base(program)))
		})
	}
}

func needHistory(t *testing.T) {
	if run(t, checkout, "git", "rev-parse", "--is-shallow-repository") == "true" {
		t.Skip("the pin is an earlier commit, which a shallow clone lacks: git fetch --unshallow")
	}
}

func TestArbitersInstallOnTheirPin(t *testing.T) {
	needHistory(t)
	run(t, checkout, "scripts/pin-arbiter", "--check")
}
