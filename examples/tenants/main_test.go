//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings/examples/internal/loopback"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "--name" { // the test binary is also the service
		main()
		return
	}
	m.Run()
}

type owner struct {
	name  string
	token uint64
}

// service is replicas, of which a, b and c vote.
type service struct {
	t         *testing.T
	ctx       context.Context
	addresses map[string]string
	processes map[string]*exec.Cmd
	owners    [24]owner // as of the last answers
}

func (s *service) must(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *service) start(name string, flags ...string) {
	process := exec.CommandContext(s.ctx, os.Args[0], append([]string{"--name", name, "--http", s.addresses[name]}, flags...)...)
	process.Stderr, s.processes[name] = s.t.Output(), process
	s.must(process.Start())
	s.t.Cleanup(func() { _ = process.Wait() }) // it has been killed
	for again := time.Tick(10 * time.Millisecond); ; <-again {
		if code, _ := s.get(name, "nobody"); code == http.StatusNotFound {
			return
		}
		s.must(s.ctx.Err())
	}
}

func (s *service) get(replica, tenant string) (code int, body string) {
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, "http://"+s.addresses[replica]+"/tenants/"+tenant, nil)
	s.must(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body) // a short one cannot be parsed
	return response.StatusCode, string(answer)
}

// spread asks some replicas about every tenant until the owners have these shares.
// No request may fail. It returns how many tenants have changed hands.
func (s *service) spread(want map[string]int) (moved int) {
	s.t.Helper()
	before := s.owners
	for counts, again := map[string]int{}, time.Tick(10*time.Millisecond); !maps.Equal(counts, want); <-again {
		clear(counts)
		for i := range s.owners {
			for replica := range want {
				var now owner
				tenant := fmt.Sprint("tenant-", i)
				code, body := s.get(replica, tenant)
				_, err := fmt.Sscanf(body, tenant+" %s %d", &now.name, &now.token)
				if last := s.owners[i]; err != nil || now != last && now.token <= last.token {
					s.t.Fatalf("after %v, %s answered %d %q", last, replica, code, body)
				}
				s.owners[i] = now
			}
			counts[s.owners[i].name]++
		}
	}
	for i := range before {
		if before[i] != s.owners[i] {
			moved++
		}
	}
	return moved
}

func TestEveryReplicaReachesTheOwnerAsReplicasComeAndGo(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	free := loopback.Addresses(t, 7)
	s := &service{t: t, ctx: ctx, addresses: map[string]string{}, processes: map[string]*exec.Cmd{}}
	var peers []string
	for i, name := range []string{"a", "b", "c"} {
		s.addresses[name], peers = free[3+i], append(peers, name+"="+free[i])
	}
	for name := range s.addresses {
		s.start(name, "--peers", strings.Join(peers, ","))
	}
	s.spread(map[string]int{"a": 8, "b": 8, "c": 8})

	s.addresses["d"] = free[6]
	s.start("d", "--join", free[0])
	if moved := s.spread(map[string]int{"a": 6, "b": 6, "c": 6, "d": 6}); moved != 6 {
		t.Errorf("%d tenants moved when d joined", moved)
	}
	s.must(s.processes["a"].Process.Kill())
	_ = s.processes["a"].Wait() // which says that it was killed
	if moved := s.spread(map[string]int{"b": 8, "c": 8, "d": 8}); moved != 6 {
		t.Errorf("%d tenants moved when a was killed", moved)
	}
	s.must(s.processes["d"].Process.Signal(syscall.SIGTERM))
	if moved := s.spread(map[string]int{"b": 12, "c": 12}); moved != 8 {
		t.Errorf("%d tenants moved when d stopped", moved)
	}
	s.must(s.processes["d"].Wait())
}
