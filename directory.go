package hustings

import (
	"fmt"
	"sync"

	"github.com/hustings/hustings/driver"
)

var (
	errUnowned  = fmt.Errorf("%w: the key is between owners, or no member that serves the set lists it", ErrNoLeader)
	errUnsynced = fmt.Errorf("%w: this member is out of touch with its arbiter, so it cannot tell who owns the key", ErrNoLeader)
)

// directory holds the owners of a shard set's keys, for any number of readers.
type directory struct {
	self, address string

	mutex     sync.RWMutex
	synced    bool
	held      map[string]*driver.Lease // this member's
	owners    map[string]listing       // the other members'
	residents map[string]*resident
}

type listing struct {
	*resident
	token uint64
}

// resident is another member, kept while it is on the roster or owns a key.
type resident struct {
	name, address string
	present       bool
	keys          int
}

func newDirectory(settings driver.Settings) directory {
	return directory{
		self: settings.Name, address: settings.Advertise,
		held: map[string]*driver.Lease{}, owners: map[string]listing{}, residents: map[string]*resident{},
	}
}

func (d *directory) owner(key string) (Leader, error) {
	d.mutex.RLock()
	defer d.mutex.RUnlock()
	if lease := d.held[key]; lease != nil && lease.Remaining() > 0 {
		return Leader{d.self, lease.Grant().Token, d.address}, nil
	}
	if !d.synced {
		return Leader{}, errUnsynced
	}
	if owner, ok := d.owners[key]; ok {
		return Leader{owner.name, owner.token, owner.address}, nil
	}
	return Leader{}, errUnowned
}

func (d *directory) setSynced(synced bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.synced = synced
}

// hold records this member's lease on a key, or nil for none.
func (d *directory) hold(key string, lease *driver.Lease) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if lease == nil {
		delete(d.held, key)
	} else {
		d.held[key] = lease
	}
}

func (d *directory) seeMember(name, address string, present bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	r := d.resident(name)
	if r.present = present; present {
		r.address = address
	}
	d.forget(r)
}

func (d *directory) seeOwner(key string, view driver.View) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if last, ok := d.owners[key]; ok {
		last.keys--
		defer d.forget(last.resident)
	}
	// A view that names this member may be of a tenure that has just ended.
	if view.Leader == "" || view.Leader == d.self {
		delete(d.owners, key)
		return
	}
	r := d.resident(view.Leader)
	r.keys++
	d.owners[key] = listing{r, view.Token}
}

func (d *directory) resident(name string) *resident {
	if d.residents[name] == nil {
		d.residents[name] = &resident{name: name}
	}
	return d.residents[name]
}

func (d *directory) forget(r *resident) {
	if !r.present && r.keys == 0 {
		delete(d.residents, r.name)
	}
}
