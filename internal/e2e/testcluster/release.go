package testcluster

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// FirstRelease is the commit whose data directory and wire are version 1.
const FirstRelease = "84cc7f5"

// BuildFirstRelease builds the hustings command as it was first released, from the
// repository's history, and returns its path.
func BuildFirstRelease(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	const script = `git -C "$(git rev-parse --show-toplevel)" archive -o "$0/source.tar" "$1" && cd "$0" && tar xf source.tar && go build -trimpath -o hustings ./cmd/hustings`
	if output, err := exec.Command("sh", "-c", script, dir, FirstRelease).CombinedOutput(); err != nil {
		tb.Fatalf("cannot build commit %s, which a shallow clone lacks: %v\n%s", FirstRelease, err, output)
	}
	return filepath.Join(dir, "hustings")
}
