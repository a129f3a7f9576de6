// Package store keeps a voter's bounds and terms in its data directory.
//
// They are written in turn to two slots that are already allocated, so a write
// is one sync and needs no free space. docs/internals/formats.md describes the bytes.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/common/wire"
)

const (
	lockFile  = "lock"
	stateFile = "state"
	slotsFile = "slots"
	nextFile  = "state.next"

	remedy = "emptying the directory is safe"
)

// The reasons why Open refuses a directory.
var (
	ErrLocked  = errors.New("in use by another process")
	ErrDamaged = errors.New("the stored state is damaged")
	ErrForeign = errors.New("the stored state is somebody else's")
	ErrNewer   = errors.New("the stored state is from a newer release")
)

// State is what a directory holds.
type State = protocol.Write

// A Store is a locked data directory. It is not safe for concurrent use.
type Store struct {
	dir, cluster, member string
	lock                 *flock.Flock
	slots                *os.File
	sequence             uint64               // of the last slot that is known to be durable
	sync                 func(*os.File) error // replaced by tests
}

// Open locks a directory, which it creates if need be, and reads it. One of
// version 1 is migrated. State that cannot be trusted is an error, and is left as it is.
func Open(dir, cluster, member string) (*Store, State, error) {
	s := &Store{dir: dir, cluster: cluster, member: member, lock: flock.New(filepath.Join(dir, lockFile)), sync: (*os.File).Sync}
	state, err := s.open()
	if err != nil {
		_ = s.Close()
		return nil, State{}, fmt.Errorf("data directory %s: %w", dir, err)
	}
	return s, state, nil
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Store) open() (state State, err error) {
	if err := s.makeDirectory(s.dir); err != nil {
		return state, err
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return state, err
	} else if !locked {
		return state, fmt.Errorf("%w: stop it, or give each member a directory of its own", ErrLocked)
	}
	stored, found, err := s.readOwner()
	if err == nil && found < version {
		err = s.create(stored.migrate())
	}
	if err != nil {
		return state, err
	}
	file, err := os.OpenFile(s.path(slotsFile), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return state, damaged("the file called slots is missing")
	} else if err != nil {
		return state, err
	}
	data, err := io.ReadAll(io.LimitReader(file, 2*slotSize+1))
	latest, damage := decodeSlots(data)
	if err = cmp.Or(err, damage); err == nil && found == version {
		// The last process may have died before a sync, and the caller takes this to be durable.
		err = cmp.Or(s.sync(file), s.syncDirectory(s.dir))
	}
	if err != nil {
		return state, errors.Join(err, file.Close())
	}
	s.slots, s.sequence = file, latest.Sequence
	return latest.state(), nil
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

// readOwner returns the file called state, and its version, or zero if there is none.
func (s *Store) readOwner() (stored owner, found uint32, err error) {
	file, err := os.Open(s.path(stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return stored, 0, nil
	} else if err != nil {
		return stored, 0, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return stored, 0, err
	}
	if stored, found, err = decodeOwner(data); err == nil && (stored.Cluster != s.cluster || stored.Member != s.member) {
		err = fmt.Errorf("%w: it belongs to member %q of cluster %q, and this is %q of %q; "+
			"correct the name or the path, or empty it (%s)",
			ErrForeign, stored.Member, stored.Cluster, s.member, s.cluster, remedy)
	}
	return stored, found, err
}

// create lays out the present version. The slots come first, so a crash leaves
// the directory as it was.
func (s *Store) create(state State) error {
	first, err := encodeSlot(1, state)
	if err != nil {
		return err
	}
	slots := make([]byte, 2*slotSize)
	copy(slots[slotSize:], first)
	body, err := wire.Marshal(owner{Cluster: s.cluster, Member: s.member})
	if err != nil {
		return err
	}
	if err := s.replace(slotsFile, slots); err != nil {
		return err
	}
	return s.replace(stateFile, seal(version, body))
}

func (s *Store) replace(name string, data []byte) error {
	file, err := os.OpenFile(s.path(nextFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = s.sync(file)
	}
	if err := cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(file.Name()) // gives the space back
		return err
	}
	if err := replace(file.Name(), s.path(name)); err != nil {
		return err
	}
	return s.syncDirectory(s.dir)
}

// Write replaces the state, and returns once that is durable. After an error the
// disk holds either the old state or the new, whole.
func (s *Store) Write(state State) error {
	if err := s.write(state); err != nil {
		return fmt.Errorf("data directory %s: %w", s.dir, err)
	}
	return nil
}

func (s *Store) write(state State) error {
	if s.lock == nil {
		return fs.ErrClosed
	}
	if s.Gone() {
		s.release()
		if _, err := s.open(); err != nil {
			return err
		}
	}
	// After a failure the same slot is written again, so the other stays whole.
	data, err := encodeSlot(s.sequence+1, state)
	if err != nil {
		return err
	}
	if _, err := s.slots.WriteAt(data, int64((s.sequence+1)%2)*slotSize); err != nil {
		return err
	}
	if err := s.sync(s.slots); err != nil {
		return err
	}
	s.sequence++
	return nil
}

// Gone reports whether the directory has been removed, emptied or replaced. The
// next [Store.Write] makes it again.
func (s *Store) Gone() bool {
	held, err := s.slots.Stat()
	there, lost := os.Stat(s.path(slotsFile))
	_, ownerless := os.Stat(s.path(stateFile))
	return cmp.Or(err, lost, ownerless) != nil || !os.SameFile(held, there)
}

func (s *Store) release() {
	_ = s.slots.Close() // every write has been synced
	_ = s.lock.Unlock() // which ends with the process in any case
}

// Close unlocks the directory.
func (s *Store) Close() error {
	if s.lock != nil {
		s.release()
		s.lock = nil
	}
	return nil
}
