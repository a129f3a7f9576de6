//go:build release && linux

package release

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// shown is a hustings command in a page.
type shown struct {
	line   string
	code   string // as a comment above or beside it says: "exits with 1"
	output string // what follows it, if it has a prompt
}

var (
	commandLine = regexp.MustCompile(`^(\$ )?(hustings(?:-fleet)? .*)`)
	exitCode    = regexp.MustCompile(`#.*exits? with (\d+)`)
	endless     = regexp.MustCompile(`^\S+ (node|run|cron|ui|demo --ui)\b`)
	// These need a cluster or other hosts, or take minutes. The tutorial and other tests run them.
	onlyParsed = regexp.MustCompile(`^\S+ (status|resign|check lease)\b|--peers`)
)

func commandsIn(block string) (commands []shown) {
	code, prompted := "0", false
	for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", " ")) {
		if match := exitCode.FindStringSubmatch(line); match != nil {
			code = match[1]
		}
		switch match := commandLine.FindStringSubmatch(strings.TrimSpace(line)); {
		case match != nil:
			commands, prompted = append(commands, shown{line: match[2], code: code}), match[1] != ""
			if exitCode.MatchString(line) {
				code = "0"
			}
		case prompted:
			commands[len(commands)-1].output += line
		case strings.TrimSpace(line) == "":
			code = "0"
		}
	}
	return commands
}

// Each page's commands run in order, in a directory of its own.
func TestCommandsInTheDocs(t *testing.T) {
	path := programs(t)
	measured := regexp.MustCompile(`\d[\d.,]* ?(µs|ms|s|kB|KiB|MiB|GiB)\b`)
	ran := 0
	for _, page := range pages() {
		if filepath.Base(page) == tutorial {
			continue
		}
		dir := t.TempDir()
		for _, block := range fence.FindAllStringSubmatch(read(t, page), -1) {
			for _, command := range commandsIn(block[2]) {
				if endless.MatchString(command.line) {
					stay(t, path, command.line)
					continue
				}
				if onlyParsed.MatchString(command.line) {
					flags := regexp.MustCompile(` (-- |&|#|>).*`).ReplaceAllString(command.line, "")
					command = shown{line: flags + " --help", code: "0"}
				}
				shell := exec.Command("sh", "-c", command.line)
				var log strings.Builder
				shell.Dir, shell.Env, shell.Stderr = dir, append(local.Environ(), "PATH="+path), &log
				text, _ := shell.Output() // the code is judged next
				if code := fmt.Sprint(shell.ProcessState.ExitCode()); code != command.code {
					t.Errorf("%s: %s exits with %s, not %s: %s", page, command.line, code, command.code, &log)
				}
				got, want := measured.ReplaceAllString(string(text), "_"), measured.ReplaceAllString(command.output, "_")
				if want != "" && strings.TrimSpace(got) != strings.TrimSpace(want) {
					t.Errorf("%s: %s prints\n%s\nand the page shows\n%s", page, command.line, text, command.output)
				}
				ran++
			}
		}
	}
	if ran == 0 {
		t.Error("the docs show no command")
	}
}

// outsideModule makes a module of one file that imports Hustings, as a user would.
func outsideModule(t *testing.T, name, source string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	fromGit(t, dir, "mod", "init", "example.com/outside")
	fromGit(t, dir, "get", module+"@"+run(t, checkout, "git", "rev-parse", "HEAD"))
	fromGit(t, dir, "get", ".")
	return dir
}

func TestProgramInTheReadme(t *testing.T) {
	source := goIn(t, filepath.Join(checkout, "README.md"))
	source = regexp.MustCompile(`localhost:\d+`).ReplaceAllStringFunc(source, func(string) string { return freeAddress(t) })
	dir := outsideModule(t, "main.go", source)
	fromGit(t, dir, "build", "-o", "service")

	said, sink, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer said.Close()
	defer sink.Close()
	for _, name := range []string{"b", "c"} { // a majority
		member := exec.CommandContext(t.Context(), filepath.Join(dir, "service"), name)
		member.Stderr = sink
		if err := member.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = member.Wait() }) // it has been killed
	}
	if err := said.SetReadDeadline(time.Now().Add(testcluster.Patience)); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	for buffer := make([]byte, 4096); !strings.Contains(log.String(), "leading with token"); {
		n, err := said.Read(buffer)
		if log.Write(buffer[:n]); err != nil {
			t.Fatalf("nobody led: %v\n%s", err, &log)
		}
	}
}

// The tutorial is one session in a shell. Where a reader would wait a moment and look
// again, so does this.
func TestTutorial(t *testing.T) {
	script := `set -e
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
eventually() { until "$@"; do sleep 0.1; done; }
fails() { "$@"; [ $? = 1 ]; }
`
	for _, block := range fence.FindAllStringSubmatch(read(t, find(t, tutorial)), -1) {
		script += block[2]
	}
	script = regexp.MustCompile(`(?m)^hustings status +# exits with 1`).ReplaceAllString(script, "eventually fails hustings status")
	script = regexp.MustCompile(`(?m)^hustings status$`).ReplaceAllString(script, `eventually hustings status; eventually sh -c 'grep $(hustings status --json | sed -n "s/^  .token.: \([0-9]*\),/\1/p") work.log </dev/null'`)
	script = regexp.MustCompile(`localhost:\d+`).ReplaceAllStringFunc(script, func(string) string { return freeAddress(t) })
	ctx, cancel := context.WithTimeout(t.Context(), 2*testcluster.Patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-c", script)
	shell.Dir, shell.Env = t.TempDir(), append(local.Environ(), "PATH="+programs(t))
	shell.Cancel = func() error { return shell.Process.Signal(syscall.SIGTERM) }
	output(t, shell)
	worked := regexp.MustCompile(`(?m)^(.) works, with token (\d+)$`).FindAllStringSubmatch(read(t, shell.Dir+"/work.log"), -1)
	if len(worked) < 3 || worked[0][1] != "a" || !slices.IsSortedFunc(worked, func(a, b []string) int { return strings.Compare(a[2], b[2]) }) {
		t.Errorf("the log has %q", worked)
	}
}

const tutorial = "tutorial.md"

func find(t *testing.T, name string) string {
	i := slices.IndexFunc(pages(), func(page string) bool { return filepath.Base(page) == name })
	if i < 0 {
		t.Fatalf("there is no page %s", name)
	}
	return pages()[i]
}

// programs returns a PATH with both programs on it.
func programs(t *testing.T) string {
	dir := filepath.Dir(testcluster.Build(t))
	run(t, filepath.Join(checkout, "arbiter"), "go", "build", "-o", dir, "./cmd/hustings-fleet")
	return dir + string(os.PathListSeparator) + os.Getenv("PATH")
}

// stay runs a command that would go on for ever, with this machine for every host
// and a stand-in for every file. It must get as far as its first line, and then stop in good order.
func stay(t *testing.T, path, line string) {
	dir, addresses := t.TempDir(), map[string]string{}
	line = regexp.MustCompile(` +(&|#.*)$`).ReplaceAllString(line, "")
	line = regexp.MustCompile(`[\w.]+:\d{4}\b`).ReplaceAllStringFunc(line, func(address string) string {
		addresses[address] = cmp.Or(addresses[address], freeAddress(t))
		return addresses[address]
	})
	line = regexp.MustCompile(`--secret-file \S+`).ReplaceAllString(line, "--secret-file secret")
	line = regexp.MustCompile(` -- .*`).ReplaceAllString(line, " -- true")
	line = strings.Replace(line, "@127.0.0.1/", "@"+freeAddress(t)+"/", 1)
	if strings.HasSuffix(line, "ui") {
		line += " --http " + freeAddress(t)
	}
	ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", "hustings keygen > secret; exec "+line+" 2>&1")
	shell.Dir, shell.Env = dir, append(local.Environ(), "PATH="+path)
	pipe, err := shell.StdoutPipe()
	if err := cmp.Or(err, shell.Start()); err != nil {
		t.Fatal(err)
	}
	said := ""
	for lines, up := bufio.NewScanner(pipe), false; lines.Scan(); {
		if said += lines.Text() + "\n"; !up && (strings.Contains(said, "msg=started") || strings.Contains(said, "http://")) {
			up = shell.Process.Signal(syscall.SIGTERM) == nil
		}
	}
	if err := shell.Wait(); err != nil {
		t.Errorf("%s: %v\n%s", line, err, said)
	}
}
