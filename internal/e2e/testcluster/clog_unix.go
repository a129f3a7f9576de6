//go:build unix

package testcluster

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Clog gives a member, from its next start, a standard error that nobody reads.
// Once fill has returned, every write to it blocks.
func (c *Cluster) Clog(member string) (fill func()) {
	c.tb.Helper()
	path := filepath.Join(c.tb.TempDir(), "stderr")
	c.Must(unix.Mkfifo(path, 0o600))
	pipe, err := unix.Open(path, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	c.Must(err)
	c.tb.Cleanup(func() { _ = unix.Close(pipe) })
	c.Member(member).Prefix = []string{"sh", "-c", `exec "$@" 2>"$0"`, path}
	return func() {
		for size := 4096; size > 0; {
			if _, err := unix.Write(pipe, make([]byte, size)); errors.Is(err, unix.EAGAIN) {
				size /= 2
			} else {
				c.Must(err)
			}
		}
	}
}
