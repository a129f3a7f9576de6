package store

import (
	"bytes"
	"errors"
	"fmt"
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
)

var version1 = State{Floor: 1700000000000000, Records: []Record{
	{"billing", "b", 7, 1700000000000001, 2 * time.Second, 1700000000000002},
	{"mail", "c", 8, 5, 300 * time.Millisecond, 6},
}}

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

func expectStored(t *testing.T, s *Store, want State) {
	t.Helper()
	if got, err := s.read(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the disk holds %+v, %v; want %+v", got, err, want)
	}
}

func manyRecords() []Record {
	records := make([]Record, 1000)
	for i := range records {
		records[i] = version1.Records[0]
		records[i].Election = fmt.Sprintf("shard-%04d", i)
	}
	return records
}

func TestWritesMergeAcrossRestarts(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "directory")
	s, state := mustOpen(t, dir)
	if state.Floor != 0 || state.Records != nil {
		t.Errorf("a new directory holds %+v", state)
	}
	check(t, s.Write(9, []Record{{Election: "z", Token: 1}, {Election: "y\xff", Token: 2}}))
	check(t, s.Close())
	if err := s.Write(10, nil); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("writing without the lock: %v", err)
	}
	s, _ = mustOpen(t, dir)
	check(t, s.Write(0, []Record{{Election: "z", Token: 3}}))
	expectStored(t, s, State{9, []Record{{Election: "y\xff", Token: 2}, {Election: "z", Token: 3}}})
}

func TestVersion1(t *testing.T) {
	fixture := readFile(t, "testdata", "state.v1")
	if _, state := mustOpen(t, holding(t, fixture)); !reflect.DeepEqual(state, version1) {
		t.Errorf("read %+v", state)
	}
	s, _ := mustOpen(t, t.TempDir())
	check(t, s.Write(version1.Floor, version1.Records))
	if got := readFile(t, s.dir, stateFile); !bytes.Equal(got, fixture) {
		t.Errorf("wrote %x", got)
	}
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
		"newer":           {seal(2, nil), "test", "a", ErrNewer},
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
			if _, err := decode(data); !errors.Is(err, ErrDamaged) {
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

func TestAFullDiskIsReportedAndLosesNothing(t *testing.T) {
	s, _ := mustOpen(t, holding(t, readFile(t, "testdata", "state.v1")))
	s.sync = func(*os.File) error { return syscall.ENOSPC }
	added := Record{Election: "new", Token: 1}
	if err := s.Write(0, []Record{added}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("err = %v", err)
	}
	expectStored(t, s, version1)
	s.sync = (*os.File).Sync
	check(t, s.Write(0, nil))
	expectStored(t, s, State{version1.Floor, append(slices.Clone(version1.Records), added)})
}

func TestABatchSyncsTheFileThenTheDirectory(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the rename itself is written through")
	}
	s, _ := mustOpen(t, t.TempDir())
	var synced []string
	s.sync = func(file *os.File) error {
		state, err := s.read()
		synced = append(synced, fmt.Sprint(file.Name(), " ", len(state.Records)))
		return err
	}
	check(t, s.Write(1, manyRecords()))
	if want := []string{filepath.Join(s.dir, nextFile) + " 0", s.dir + " 1000"}; !slices.Equal(synced, want) {
		t.Errorf("synced %q, want %q", synced, want)
	}
}

func FuzzState(f *testing.F) {
	fixture := readFile(f, "testdata", "state.v1")
	f.Add(fixture)
	f.Add(fixture[headerSize : len(fixture)-4])
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, seal(version, data)} { // sealed, to get past the checksum
			first, err := decode(file)
			if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) {
				continue
			}
			check(t, err)
			written, err := encode(first)
			check(t, err)
			second, err := decode(written)
			check(t, err)
			if first.Floor != second.Floor || first.Member != second.Member || !slices.Equal(first.Records, second.Records) {
				t.Errorf("%+v was read back as %+v", first, second)
			}
		}
	})
}

func BenchmarkWriteWith1000Elections(b *testing.B) {
	s, _ := mustOpen(b, b.TempDir())
	records := manyRecords()
	for b.Loop() {
		check(b, s.Write(1, records))
	}
}
