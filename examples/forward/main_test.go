//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings/examples/internal/loopback"
	"github.com/hustings/hustings/internal/cluster/quorum"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "--name" { // the test binary is also the service
		main()
		return
	}
	m.Run()
}

type member struct {
	name, address string
	process       *exec.Cmd
	rotation      sync.RWMutex // held for reading by each request, as a load balancer would count them
}

func TestNoWriteIsLostOrRepeatedByResignationsAndARollingRestart(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	until := func(what string, holds func() bool) {
		t.Helper()
		for again := time.Tick(10 * time.Millisecond); !holds(); <-again {
			if ctx.Err() != nil {
				t.Fatal("it never happened that", what)
			}
		}
	}
	ledger, err := os.OpenFile(filepath.Join(t.TempDir(), "ledger"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(err)
	defer ledger.Close()

	addresses, operator := loopback.Addresses(t, 6), quorum.Client{Peers: map[string]string{}}
	var members []*member
	var peers []string
	for i, name := range []string{"a", "b", "c"} {
		members, peers = append(members, &member{name: name, address: addresses[i]}), append(peers, name+"="+addresses[3+i])
		operator.Peers[name] = addresses[3+i]
	}
	start := func(m *member) {
		m.process = exec.CommandContext(ctx, os.Args[0], "--name", m.name, "--http", m.address, "--peers", strings.Join(peers, ","))
		m.process.Stdout, m.process.Stderr = ledger, t.Output()
		must(m.process.Start())
	}
	awaitReady := func(m *member) {
		until(m.name+" was ready", func() bool { return ask(ctx, "GET", m.address+"/hustings/readyz", "") == "200 OK: ready\n" })
	}
	defer func() {
		cancel()
		for _, m := range members {
			_ = m.process.Wait() // it has been killed
		}
	}()
	for _, m := range members {
		start(m)
	}
	for _, m := range members {
		awaitReady(m)
	}

	// The clients never try again.
	var sent atomic.Int64
	var clients sync.WaitGroup
	loading, unload := context.WithCancel(ctx)
	defer clients.Wait()
	defer unload()
	for client := range 9 {
		clients.Go(func() {
			for pace, m := time.Tick(5*time.Millisecond), members[client%3]; loading.Err() == nil; <-pace {
				m.rotation.RLock()
				if got := ask(ctx, "POST", m.address+"/notes", fmt.Sprint(sent.Add(1))); got != "201 Created: " {
					t.Errorf("%s answered %s", m.name, got)
				}
				m.rotation.RUnlock()
			}
		})
	}
	flow := func() {
		goal := sent.Load() + 200
		until("writes flowed", func() bool { return sent.Load() > goal })
	}
	for range 3 {
		flow()
		_, err := operator.Resign(ctx, "notes", "", 0)
		must(err)
	}
	for _, m := range members {
		flow()
		func() {
			m.rotation.Lock()
			defer m.rotation.Unlock()
			// Each is stopped while it leads, and the others go on forwarding to it.
			until(m.name+" led", func() bool {
				_, _ = operator.Resign(ctx, "notes", m.name, 0) // refused once it does
				return strings.HasPrefix(ask(ctx, "GET", m.address+"/hustings/leader", ""), "200")
			})
			flow()
			must(m.process.Process.Signal(syscall.SIGTERM))
			must(m.process.Wait())
			start(m)
			awaitReady(m)
		}()
	}
	flow()
	unload()
	clients.Wait()

	text, err := os.ReadFile(ledger.Name())
	must(err)
	notes, tenures, latest := map[string]bool{}, 0, uint64(0)
	for line := range strings.Lines(string(text)) {
		field, note, _ := strings.Cut(line, " ")
		token, err := strconv.ParseUint(field, 10, 64)
		if must(err); notes[note] || token < latest {
			t.Fatalf("%q is a repeat, or comes after token %d", line, latest)
		}
		if token > latest {
			tenures++
		}
		notes[note], latest = true, token
	}
	if t.Logf("%d writes under %d tenures", len(notes), tenures); len(notes) != int(sent.Load()) || tenures < 7 {
		t.Errorf("%d were sent, under at least 7", sent.Load())
	}
}

func ask(ctx context.Context, method, address, body string) string {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+address, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body) // a short one fails the comparison
	return response.Status + ": " + string(answer)
}
