package memory

import (
	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/internal/cluster/store"
)

// Disk is one node's data directory. The zero value is empty.
type Disk struct {
	// BeforeWrite, if set, can stall a write or fail it.
	BeforeWrite func() error

	state store.State
}

// Open suits [quorum.Config.OpenDisk].
func (d *Disk) Open(_, _, _ string) (quorum.Disk, store.State, error) { return d, d.state, nil }

// Write replaces the state.
func (d *Disk) Write(state store.State) error {
	if d.BeforeWrite != nil {
		if err := d.BeforeWrite(); err != nil {
			return err
		}
	}
	d.state = state
	return nil
}

// Gone reports false.
func (d *Disk) Gone() bool { return false }

// Close does nothing.
func (d *Disk) Close() error { return nil }
