//go:build postgres && unix

package main

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hustings/hustings/examples/internal/loopback"
)

// The test binary is also the service.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "--name" {
		main()
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAWokenLeadersWriteIsRefused(t *testing.T) {
	address := startPostgres(t)
	database, err := pgx.Connect(t.Context(), address)
	must(t, err)
	defer database.Close(t.Context())
	schema, err := os.ReadFile("schema.sql")
	must(t, err)
	_, err = database.Exec(t.Context(), string(schema))
	must(t, err)

	output, sink, err := os.Pipe()
	must(t, err)
	defer output.Close()
	defer sink.Close()
	members := map[string]*os.Process{}
	for _, name := range []string{"a", "b", "c"} {
		member := exec.CommandContext(t.Context(), os.Args[0], "--name", name, "--database", address)
		member.Stdout, member.Stderr = sink, t.Output()
		must(t, member.Start())
		t.Cleanup(func() { _ = member.Wait() }) // it is killed with the context
		members[name] = member.Process
	}
	must(t, output.SetDeadline(time.Now().Add(time.Minute)))
	lines := bufio.NewScanner(output)
	await := func(text string) (member string, token int64) {
		t.Helper()
		for lines.Scan() {
			if t.Log(lines.Text()); strings.Contains(lines.Text(), text) {
				words := strings.Fields(lines.Text())
				token, err := strconv.ParseInt(words[len(words)-1], 10, 64)
				must(t, err)
				return words[0], token
			}
		}
		t.Fatalf("nobody said %q: %v", text, lines.Err())
		return "", 0
	}

	await("wrote")
	sleeper, stale := await("is preparing")
	must(t, members[sleeper].Signal(syscall.SIGSTOP))
	for successor := sleeper; successor == sleeper; {
		successor, _ = await("wrote")
	}
	must(t, members[sleeper].Signal(syscall.SIGCONT))
	if member, token := await("was refused"); member != sleeper || token != stale {
		t.Errorf("%s was refused with token %d, but %s slept with %d", member, token, sleeper, stale)
	}

	var tokens, backwards int
	must(t, database.QueryRow(t.Context(), `
		SELECT count(DISTINCT token), count(*) FILTER (WHERE token < previous)
		FROM (SELECT token, lag(token) OVER (ORDER BY id) AS previous FROM entries) AS pairs`).Scan(&tokens, &backwards))
	if tokens < 2 || backwards > 0 {
		t.Errorf("the entries have %d tokens, and go backwards %d times", tokens, backwards)
	}
}

// startPostgres starts a server for one test, and returns its connection string.
func startPostgres(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "fenced-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	owner := serverOwner(t, dir)
	control := func(arguments ...string) {
		t.Helper()
		cmd := exec.Command(findPgCtl(t), append([]string{"--pgdata", dir + "/data"}, arguments...)...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd, err, output)
		}
	}
	host, port, err := net.SplitHostPort(loopback.Addresses(t, 1)[0])
	must(t, err)
	control("init", "-o", "--username=fenced --auth=trust --no-sync")
	control("start", "--log", dir+"/log", "-o", fmt.Sprintf("-h %s -p %s -k %s -F", host, port, dir))
	t.Cleanup(func() { control("stop", "--mode", "immediate") })
	return fmt.Sprintf("host=%s port=%s user=fenced dbname=postgres sslmode=disable", host, port)
}

func findPgCtl(t *testing.T) string {
	t.Helper()
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	for _, name := range append(debian, "pg_ctl") {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("pg_ctl is not installed: on Debian it comes with the package postgresql")
	return ""
}

// serverOwner gives dir to an ordinary user if this is root, as PostgreSQL insists.
func serverOwner(t *testing.T, dir string) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	must(t, err)
	var owner syscall.Credential
	_, err = fmt.Sscan(nobody.Uid+" "+nobody.Gid, &owner.Uid, &owner.Gid)
	must(t, err)
	must(t, os.Chown(dir, int(owner.Uid), int(owner.Gid)))
	return &owner
}
