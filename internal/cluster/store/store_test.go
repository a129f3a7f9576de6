package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// version1 is what the fixture of that version comes to: its highest promise, and its longest grant.
var version1 = State{State: lease.State{Bounds: lease.Bounds{Token: 1700000000000002}, Wait: lease.Duration(2 * time.Second)}}

var version2 = State{
	State: lease.State{Bounds: lease.Bounds{Token: 1700000000002500, Tick: 1700000000000000}, Honours: lease.Charter{{
		Founding: 7, Generation: 2, Inherited: lease.Bounds{Token: 5, Tick: 4}, Dropped: []string{"x"},
		Current: []lease.Terms{{Voters: []string{"a", "b", "c"}, TTL: lease.Duration(2 * time.Second)}},
		Next:    []lease.Terms{{Voters: []string{"a", "b", "d"}, TTL: lease.Duration(time.Second)}},
	}}},
	Book: map[string]string{"b": "b.internal:7400"},
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func readFile(tb testing.TB, path ...string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	check(tb, err)
	return data
}

func mustOpen(tb testing.TB, dir string) (*Store, State) {
	tb.Helper()
	s, state, err := Open(dir, "test", "a")
	check(tb, err)
	tb.Cleanup(func() { _ = s.Close() })
	return s, state
}

func holding(t *testing.T, data []byte) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, stateFile), data, 0o600))
	return dir
}

func TestADirectoryInUseIsRefused(t *testing.T) {
	s, _ := mustOpen(t, t.TempDir())
	for range 2 { // a refusal must not undo the lock
		if _, _, err := Open(s.dir, "test", "a"); !errors.Is(err, ErrLocked) {
			t.Errorf("err = %v", err)
		}
	}
}

func TestUntrustworthyStateIsRefusedAndKept(t *testing.T) {
	fixture := readFile(t, "testdata", "state.v1")
	for name, test := range map[string]struct {
		data            []byte
		cluster, member string
		want            error
	}{
		"empty file":      {nil, "test", "a", ErrDamaged},
		"another's file":  {[]byte("nothing to do with elections"), "test", "a", ErrDamaged},
		"bad body":        {seal(1, []byte{0xff}), "test", "a", ErrDamaged},
		"newer":           {seal(3, nil), "test", "a", ErrNewer},
		"another member":  {fixture, "test", "b", ErrForeign},
		"another cluster": {fixture, "other", "a", ErrForeign},
	} {
		dir := holding(t, test.data)
		_, _, err := Open(dir, test.cluster, test.member)
		if !errors.Is(err, test.want) || !strings.Contains(err.Error(), dir) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("%s: %v", name, err)
		}
		if !bytes.Equal(readFile(t, dir, stateFile), test.data) {
			t.Errorf("%s: the file was changed", name)
		}
		check(t, os.Remove(filepath.Join(dir, stateFile)))
		mustOpen(t, dir)
	}
}

func TestEveryFlippedBitAndTruncationIsDamage(t *testing.T) {
	fixture := readFile(t, "testdata", "state.v1")
	for bit := range 8 * len(fixture) {
		flipped := slices.Clone(fixture)
		flipped[bit/8] ^= 1 << (bit % 8)
		for _, data := range [][]byte{flipped, fixture[:bit/8]} {
			if _, _, err := decodeOwner(data); !errors.Is(err, ErrDamaged) {
				t.Fatalf("bit %d: %v", bit, err)
			}
		}
	}
}

func TestACrashInMidWriteLeavesTheOldState(t *testing.T) {
	dir := holding(t, readFile(t, "testdata", "state.v1"))
	check(t, os.WriteFile(filepath.Join(dir, nextFile), []byte("HUST"), 0o600))
	if _, state := mustOpen(t, dir); !reflect.DeepEqual(state, version1) {
		t.Errorf("read %+v", state)
	}
}

// expectStored closes a store, and returns it opened again.
func expectStored(t *testing.T, s *Store, want State) *Store {
	t.Helper()
	check(t, s.Close())
	s, got := mustOpen(t, s.dir)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the disk holds %+v; want %+v", got, want)
	}
	return s
}

func bounded(token lease.Token) State {
	return State{State: lease.State{Bounds: lease.Bounds{Token: token}}}
}

func TestTheLastWriteSurvivesARestart(t *testing.T) {
	s, state := mustOpen(t, filepath.Join(t.TempDir(), "new", "directory"))
	if !reflect.DeepEqual(state, State{}) {
		t.Errorf("a new directory holds %+v", state)
	}
	for token := range lease.Token(3) {
		check(t, s.Write(version2))
		s = expectStored(t, s, version2)
		check(t, s.Write(version2))
		check(t, s.Write(bounded(token)))
		s = expectStored(t, s, bounded(token))
	}
	check(t, s.Close())
	if err := s.Write(version2); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("writing without the lock: %v", err)
	}
}

func TestVersion1IsMigratedOnce(t *testing.T) {
	s, state := mustOpen(t, holding(t, readFile(t, "testdata", "state.v1")))
	if !reflect.DeepEqual(state, version1) {
		t.Errorf("read %+v", state)
	}
	s = expectStored(t, s, version1)
	check(t, s.Write(version2))
	s = expectStored(t, s, version2)

	// A crash between the two files of a migration leaves version 1 beside some slots.
	check(t, os.WriteFile(s.path(stateFile), readFile(t, "testdata", "state.v1"), 0o600))
	expectStored(t, s, version1)
}

func TestVersion2(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "v2"))))
	if _, state := mustOpen(t, dir); !reflect.DeepEqual(state, version2) {
		t.Errorf("read %+v", state)
	}
}

func TestATornSlotLeavesTheWriteBefore(t *testing.T) {
	s, _ := mustOpen(t, t.TempDir())
	check(t, s.Write(bounded(1)))
	check(t, s.Write(bounded(2)))
	tear := func(slot uint64) {
		data := readFile(t, s.path(slotsFile))
		data[slot%2*slotSize+6] ^= 1
		check(t, os.WriteFile(s.path(slotsFile), data, 0o600))
	}
	tear(s.sequence)
	s = expectStored(t, s, bounded(1))
	tear(s.sequence)
	check(t, s.Close())
	before := readFile(t, s.path(slotsFile))
	if _, _, err := Open(s.dir, "test", "a"); !errors.Is(err, ErrDamaged) || !bytes.Equal(before, readFile(t, s.path(slotsFile))) {
		t.Errorf("with both slots torn: %v", err)
	}
}

func TestAWriteIsOneSyncAndAFailedOneSparesTheOtherSlot(t *testing.T) {
	s, _ := mustOpen(t, t.TempDir())
	check(t, s.Write(bounded(1)))
	kept := func() []byte { return readFile(t, s.path(slotsFile))[:slotSize] }
	before, syncs := kept(), 0
	s.sync = func(*os.File) error { syncs++; return syscall.EIO }
	for range 3 {
		if err := s.Write(version2); !errors.Is(err, syscall.EIO) {
			t.Errorf("err = %v", err)
		}
	}
	if syncs != 3 || !bytes.Equal(before, kept()) {
		t.Errorf("three failed writes took %d syncs, or touched the last good slot", syncs)
	}
}

func TestARemovedDirectoryIsMadeAgain(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be removed")
	}
	s, _ := mustOpen(t, filepath.Join(t.TempDir(), "data"))
	for _, name := range []string{"", stateFile} {
		check(t, os.RemoveAll(s.path(name)))
		if !s.Gone() {
			t.Errorf("the removal of %q was not noticed", name)
		}
		check(t, s.Write(version2))
		if _, _, err := Open(s.dir, "test", "a"); s.Gone() || !errors.Is(err, ErrLocked) {
			t.Errorf("the new directory is missing or not locked: %v", err)
		}
		s = expectStored(t, s, version2)
	}
}

func FuzzState(f *testing.F) {
	fixture := readFile(f, "testdata", "state.v1")
	f.Add(fixture)
	f.Add(fixture[headerSize : len(fixture)-4])
	whole, err := encodeSlot(1, version2)
	check(f, err)
	f.Add(whole[4 : len(whole)-4])
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, seal(1, data)} { // sealed, to get past the checksum
			if _, _, err := decodeOwner(file); !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewer) {
				check(t, err)
			}
		}
		slots := make([]byte, 2*slotSize)
		copy(slots, withChecksum(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)))
		first, err := decodeSlots(slots)
		if errors.Is(err, ErrDamaged) {
			return
		}
		written, err := encodeSlot(first.Sequence, first.state())
		check(t, err)
		copy(slots, written)
		if second, err := decodeSlots(slots); err != nil || second.Bounds != first.Bounds || !second.Honours.Equal(first.Honours) {
			t.Errorf("%+v was read back as %+v, %v", first, second, err)
		}
	})
}
