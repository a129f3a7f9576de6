package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hustings/hustings/internal/common/page"
	"github.com/hustings/hustings/internal/daemon/dashboard"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/status"
)

const (
	askTimeout = 500 * time.Millisecond // a member may be frozen while it is being asked
	remembered = 20                     // changes of leader, and faults
)

// Serve keeps a new cluster running until ctx ends, behind a dashboard that can
// harm and restore its members. It removes the cluster whatever happens.
func Serve(ctx context.Context, spec local.Spec, listener net.Listener, out io.Writer) (err error) {
	spec.Relays, spec.Evidence = true, false // the evidence would grow for as long as it ran
	cluster, err := local.New(spec)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if err := cluster.StartAll(); err != nil {
		return err
	}
	s := &stage{cluster: cluster, cutOff: map[string]bool{}}
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", dashboard.Page(dashboard.Data{Demo: true}))
	routes.HandleFunc("GET /api/cluster", s.describe)
	routes.HandleFunc("POST /api/members/{name}/{action}", s.act)
	fmt.Fprintf(out, "A cluster of %d real processes is at http://%s/ until Ctrl-C.\n", spec.Size, listener.Addr())
	return page.Serve(ctx, listener, dashboard.Mount(routes))
}

// stage is a cluster and what has been done to it.
type stage struct {
	cluster *local.Cluster

	mutex  sync.Mutex
	cutOff map[string]bool
	faults []fault
}

// snapshot is the whole cluster, as only the demo can see it.
type snapshot struct {
	Processes []process       `json:"processes"`
	Changes   []status.Change `json:"changes"`
	Faults    []fault         `json:"faults"`
}

type process struct {
	Name   string         `json:"name"`
	PID    int            `json:"pid"`
	State  local.State    `json:"state"`
	CutOff bool           `json:"cut_off"`
	Report *status.Report `json:"report"` // nil unless it answered
}

type fault struct {
	Time   time.Time `json:"time"`
	Member string    `json:"member"`
	Action string    `json:"action"`
}

func (s *stage) describe(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), askTimeout)
	defer cancel()
	members := s.cluster.Members()
	s.mutex.Lock()
	now := snapshot{Changes: s.changes(), Faults: append([]fault{}, s.faults...)}
	for _, m := range members {
		now.Processes = append(now.Processes, process{Name: m.Name, PID: m.PID(), State: m.State(), CutOff: s.cutOff[m.Name]})
	}
	s.mutex.Unlock()
	var asking sync.WaitGroup
	for i, m := range members {
		if p := &now.Processes[i]; p.State == local.Running {
			asking.Go(func() {
				if report, err := m.Status(ctx); err == nil {
					p.Report = &report
				}
			})
		}
	}
	asking.Wait()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(now) // fails only if the client has gone
}

// changes come from the members' logs, as no one member has seen them all.
func (s *stage) changes() []status.Change {
	changes := []status.Change{}
	for _, event := range s.cluster.Events() {
		if event.Elected() {
			changes = append(changes, status.Change{Time: event.Time, Leader: &event.Member, Token: &event.Token})
		}
	}
	return latest(changes)
}

func latest[T any](list []T) []T { return slices.Delete(list, 0, max(0, len(list)-remembered)) }

func (s *stage) act(w http.ResponseWriter, r *http.Request) {
	m, action := s.cluster.Member(r.PathValue("name")), r.PathValue("action")
	do := map[string]func(*local.Member) error{
		"kill": (*local.Member).Kill, "freeze": (*local.Member).Freeze, "cut": s.cut, "restore": s.restore,
	}[action]
	if m == nil || do == nil {
		http.Error(w, "the demo can kill, freeze, cut or restore one of its own members", http.StatusNotFound)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	began := time.Now()
	if err := do(m); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	s.faults = latest(append(s.faults, fault{began, m.Name, action}))
	w.WriteHeader(http.StatusNoContent)
}

func (s *stage) cut(m *local.Member) error {
	s.cutOff[m.Name] = true
	return m.Isolate()
}

// restore undoes all that was done to one member, and nothing that was done to another.
func (s *stage) restore(m *local.Member) error {
	delete(s.cutOff, m.Name)
	for _, other := range s.cluster.Members() {
		if other != m && !s.cutOff[other.Name] {
			if err := s.cluster.Heal(m.Name, other.Name); err != nil {
				return err
			}
		}
	}
	switch m.State() {
	case local.Down:
		return m.Start()
	case local.Frozen:
		return m.Wake()
	default:
		return nil
	}
}
