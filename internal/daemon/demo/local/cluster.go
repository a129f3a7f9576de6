// Package local runs a cluster of real processes on this machine, and does to
// them what the world does: kills, freezes, restarts and cuts them off. It
// learns what they do from their logs. The demo and the tests are built on it.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/daemon/config"
)

// Spec describes a cluster. Its members are a, b, c and so on, which is also
// their order of succession unless they are given priorities.
type Spec struct {
	Binary   string        // by default, this program
	Size     int           // at most 26
	TTL      time.Duration // by default, the members' default
	Flags    []string      // for every member
	Command  []string      // if set, members are "run" and not "node"
	Schedule string        // if set too, they are "cron"
	Disk     bool          // members have data directories
	Relays   bool          // links go through relays, and so can be cut
	Evidence bool          // members log what [Cluster.Tenures] needs
}

// Cluster is a set of members. It and they are safe for concurrent use, except
// that a member's fields must not change while any member is starting.
type Cluster struct {
	Spec       Spec
	Dir        string // removed with the cluster
	SecretFile string

	history history
	janitor *janitor

	mutex   sync.Mutex
	members []*Member
	relays  map[route]*relay
	ports   []func() // each frees one
	closed  bool
}

// New prepares a cluster and starts none of it. Its processes and files go when
// it is closed, or when this process ends, however that happens.
func New(spec Spec) (*Cluster, error) {
	if spec.Size < 1 || spec.Size > 26 {
		return nil, fmt.Errorf("a local cluster has 1 to 26 members, not %d", spec.Size)
	}
	if spec.TTL == 0 {
		spec.TTL = driver.DefaultTTL
	}
	var err error
	if spec.Binary == "" {
		if spec.Binary, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	c := &Cluster{Spec: spec, relays: map[route]*relay{}}
	if c.Dir, err = os.MkdirTemp("", "hustings-"); err != nil {
		return nil, err
	}
	if c.janitor, err = startJanitor(c.Dir); err != nil {
		return nil, errors.Join(err, os.Remove(c.Dir))
	}
	if err := c.populate(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) populate() error {
	c.SecretFile = filepath.Join(c.Dir, "secret")
	if err := os.WriteFile(c.SecretFile, []byte(config.NewSecret()+"\n"), 0o600); err != nil {
		return err
	}
	for i := range c.Spec.Size {
		if _, err := c.Add(string(rune('a' + i))); err != nil {
			return err
		}
	}
	return nil
}

// Add prepares one more member, on ports of its own. It may reuse a name.
func (c *Cluster) Add(name string) (*Member, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	m := &Member{
		Name: name, Flags: slices.Clone(c.Spec.Flags), Command: slices.Clone(c.Spec.Command),
		SecretFiles: []string{c.SecretFile}, cluster: c,
	}
	if c.Spec.Disk {
		m.DataDir = filepath.Join(c.Dir, fmt.Sprintf("%s-%d", name, len(c.members)))
	}
	for _, address := range []*string{&m.Address, &m.HTTP} {
		port, free, err := reservePort()
		if err != nil {
			return nil, fmt.Errorf("cannot reserve a port: %w", err)
		}
		*address, c.ports = fmt.Sprintf("127.0.0.1:%d", port), append(c.ports, free)
	}
	c.members = append(c.members, m)
	return m, nil
}

// Members returns the members in the order that they were added.
func (c *Cluster) Members() []*Member {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.members)
}

// Member returns the first member with a name, or nil.
func (c *Cluster) Member(name string) *Member {
	for _, m := range c.Members() {
		if m.Name == name {
			return m
		}
	}
	return nil
}

// Peers returns every member's own address, as a client needs them.
func (c *Cluster) Peers() config.Peers {
	peers := config.Peers{}
	for _, m := range slices.Backward(c.Members()) {
		peers[m.Name] = m.Address
	}
	return peers
}

// StartAll starts every member that is down, and does not wait for them.
func (c *Cluster) StartAll() error {
	for _, m := range c.Members() {
		if m.State() != Down {
			continue
		}
		if err := m.Start(); err != nil {
			return err
		}
	}
	return nil
}

// Close kills the members, waits for them, and removes their files.
func (c *Cluster) Close() error {
	c.mutex.Lock()
	again := c.closed
	c.closed = true
	c.mutex.Unlock()
	if again {
		return nil
	}
	for _, m := range c.Members() {
		_ = m.Signal(os.Kill) // it may be down already
	}
	for _, m := range c.Members() {
		_, _ = m.Wait(context.Background()) // it may never have been up
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, r := range c.relays {
		r.close()
	}
	for _, free := range c.ports {
		free()
	}
	return c.janitor.close()
}

var errClosed = errors.New("the local cluster is closed")

func (c *Cluster) isClosed() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.closed
}
