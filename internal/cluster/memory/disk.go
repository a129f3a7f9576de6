package memory

import (
	"maps"
	"slices"

	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/internal/cluster/store"
)

// Disk is one node's data directory. The zero value is empty.
type Disk struct {
	// BeforeWrite, if set, can stall a write or fail it.
	BeforeWrite func() error

	floor   uint64
	records map[string]store.Record
}

// Open suits [quorum.Config.OpenDisk].
func (d *Disk) Open(_, _, _ string) (quorum.Disk, store.State, error) {
	if d.records == nil {
		d.records = map[string]store.Record{}
	}
	return d, store.State{Floor: d.floor, Records: slices.Collect(maps.Values(d.records))}, nil
}

// Write stores a batch.
func (d *Disk) Write(floor uint64, changed []store.Record) error {
	if d.BeforeWrite != nil {
		if err := d.BeforeWrite(); err != nil {
			return err
		}
	}
	d.floor = floor
	for _, record := range changed {
		d.records[record.Election] = record
	}
	return nil
}

// Close does nothing.
func (d *Disk) Close() error { return nil }
