// Package store keeps a voter's promises in its data directory.
//
// The state is one small file that each write replaces whole, so there is no log
// to replay or compact. docs/formats.md describes the bytes.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockFile  = "lock"
	stateFile = "state"
	nextFile  = "state.next"

	remedy = "emptying the directory is always safe; restoring it from a backup or copying another is not"
)

// The reasons why Open refuses a directory.
var (
	ErrLocked  = errors.New("in use by another process")
	ErrDamaged = errors.New("the stored state is damaged")
	ErrForeign = errors.New("the stored state is somebody else's")
	ErrNewer   = errors.New("the stored state is from a newer release")
)

// A Record is a voter's last grant in one election, and its promise there.
type Record struct {
	Election    string        `cbor:"1,keyasint"`
	Member      string        `cbor:"2,keyasint"`
	Incarnation uint64        `cbor:"3,keyasint"`
	Token       uint64        `cbor:"4,keyasint"`
	TTL         time.Duration `cbor:"5,keyasint"`
	Promise     uint64        `cbor:"6,keyasint"`
}

// State is what a directory holds.
type State struct {
	// Floor is the promise for every election. While it is 0 the directory does
	// not count as stored state, whatever its records.
	Floor uint64
	// Records are sorted by election.
	Records []Record
}

// A Store is a locked data directory. It is not safe for concurrent use.
type Store struct {
	dir, cluster, member string
	lock                 *flock.Flock
	floor                uint64
	records              map[string]Record
	sync                 func(*os.File) error // replaced by tests
}

// Open locks a directory, which it creates if need be, and reads it. State that
// cannot be trusted is an error, and is left as it is.
func Open(dir, cluster, member string) (*Store, State, error) {
	s := &Store{
		dir: dir, cluster: cluster, member: member, lock: flock.New(filepath.Join(dir, lockFile)),
		records: map[string]Record{}, sync: (*os.File).Sync,
	}
	state, err := s.open()
	if err != nil {
		_ = s.Close()
		return nil, State{}, fmt.Errorf("data directory %s: %w", dir, err)
	}
	s.merge(state.Floor, state.Records)
	return s, state, nil
}

func (s *Store) open() (State, error) {
	if err := s.makeDirectory(s.dir); err != nil {
		return State{}, err
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return State{}, err
	} else if !locked {
		return State{}, fmt.Errorf("%w: stop it, or give each member a directory of its own", ErrLocked)
	}
	state, err := s.read()
	if err != nil {
		return State{}, err
	}
	// A directory that cannot be written should fail now, not at the first vote.
	// This also clears away what a crash in mid-write left.
	next := filepath.Join(s.dir, nextFile)
	if err := os.WriteFile(next, nil, 0o600); err != nil {
		return State{}, err
	}
	if err := os.Remove(next); err != nil {
		return State{}, err
	}
	// The last process may have died between its rename and its sync, and the
	// caller will take what it is given to be durable.
	return state, s.syncDirectory(s.dir)
}

// makeDirectory is os.MkdirAll, made durable.
func (s *Store) makeDirectory(dir string) error {
	_, err := os.Stat(dir)
	parent := filepath.Dir(filepath.Clean(dir))
	if !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := s.makeDirectory(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return s.syncDirectory(parent)
}

func (s *Store) read() (State, error) {
	file, err := os.Open(filepath.Join(s.dir, stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, nil
	} else if err != nil {
		return State{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return State{}, err
	}
	stored, err := decode(data)
	if err != nil {
		return State{}, err
	}
	if stored.Cluster != s.cluster || stored.Member != s.member {
		return State{}, fmt.Errorf("%w: it belongs to member %q of cluster %q, and this is %q of %q; "+
			"correct the name or the path, or empty it (%s)",
			ErrForeign, stored.Member, stored.Cluster, s.member, s.cluster, remedy)
	}
	return State{stored.Floor, stored.Records}, nil
}

func (s *Store) merge(floor uint64, changed []Record) {
	s.floor = max(s.floor, floor)
	for _, record := range changed {
		s.records[record.Election] = record
	}
}

// Write raises the floor, replaces the records of the given elections, and
// returns once all that is durable. A batch costs the same syncs as one record.
//
// After an error the disk holds either the old state or the new, whole. The
// store remembers the batch, so the next Write that succeeds includes it.
func (s *Store) Write(floor uint64, changed []Record) error {
	s.merge(floor, changed)
	if err := s.write(); err != nil {
		return fmt.Errorf("data directory %s: %w", s.dir, err)
	}
	return nil
}

func (s *Store) write() error {
	if !s.lock.Locked() {
		return fs.ErrClosed
	}
	records := slices.SortedFunc(maps.Values(s.records), func(a, b Record) int { return cmp.Compare(a.Election, b.Election) })
	data, err := encode(contents{s.cluster, s.member, s.floor, records})
	if err != nil {
		return err
	}
	// The file is new each time: a sync that failed once cannot be trusted again.
	next := filepath.Join(s.dir, nextFile)
	file, err := os.OpenFile(next, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = s.sync(file)
	}
	if err := cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(next) // gives the space back
		return err
	}
	if err := replace(next, filepath.Join(s.dir, stateFile)); err != nil {
		return err
	}
	return s.syncDirectory(s.dir)
}

// Close unlocks the directory.
func (s *Store) Close() error { return s.lock.Close() }
