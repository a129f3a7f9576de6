//go:build release && linux

package release

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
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
	commandLine = regexp.MustCompile(`^(\$ )?(hustings .*)`)
	exitCode    = regexp.MustCompile(`#.*exits? with (\d+)`)
	// These need a cluster, other hosts or a person, or are tested at length elsewhere.
	onlyParsed = regexp.MustCompile(`^hustings (node|run|cron|campaign|copy-to|status|resign|ui|demo|check lease)\b|--peers`)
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
	path := filepath.Dir(testcluster.Build(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	measured := regexp.MustCompile(`\d[\d.,]* ?(µs|ms|s|kB|KiB|MiB|GiB)\b`)
	ran := 0
	for _, page := range pages() {
		dir := t.TempDir()
		for _, block := range fence.FindAllStringSubmatch(read(t, page), -1) {
			for _, command := range commandsIn(block[2]) {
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

// goIn joins the Go that a page shows, under the imports that it leaves out.
func goIn(t *testing.T, page string, imports ...string) string {
	source := "package main\n"
	for _, path := range imports {
		source += fmt.Sprintf("import %q\n", strings.Replace(path, "~", module, 1))
	}
	for _, block := range fence.FindAllStringSubmatch(read(t, filepath.Join(checkout, page)), -1) {
		if block[1] == "go" {
			source += block[2]
		}
	}
	return source
}

func TestProgramInTheReadme(t *testing.T) {
	source := goIn(t, "README.md", "context", "log", "os", "~")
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

func TestAlgorithmInTheDocs(t *testing.T) {
	source := goIn(t, "docs/own-algorithm.md", "slices", "testing", "~/check", "~/election", "~/sim", "~/topology")
	dir := outsideModule(t, "laps_test.go", source)
	fromGit(t, dir, "get", "-t", ".")
	fromGit(t, dir, "test", "-vet=off")
}
