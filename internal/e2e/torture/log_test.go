//go:build linux && netns

package torture

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// logPipe is a member's standard error, through all its restarts.
type logPipe struct {
	path    string
	reading sync.RWMutex // read-locked by each fault that keeps the pipe from being read

	mutex sync.Mutex
	lines []moment
}

func (r *rig) newLogPipe(member string) *logPipe {
	log := &logPipe{path: filepath.Join(r.t.TempDir(), "stderr")}
	r.Must(unix.Mkfifo(log.path, 0o600))
	pipe, err := os.OpenFile(log.path, os.O_RDWR, 0)
	r.Must(err)
	r.t.Cleanup(func() { pipe.Close() })
	go func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			log.reading.Lock()
			log.mutex.Lock()
			if lines.Text() != "" {
				log.lines = append(log.lines, moment{now(), member + ": " + lines.Text() + "\n"})
			}
			log.mutex.Unlock()
			log.reading.Unlock()
		}
	}()
	return log
}

func (log *logPipe) said() []moment {
	log.mutex.Lock()
	defer log.mutex.Unlock()
	return slices.Clone(log.lines)
}

// blockLog stops reading a member's log, and fills the pipe.
func blockLog(r *rig, b blow) mend {
	log := r.logs[b.victim()]
	if !log.reading.TryRLock() { // it is blocked already
		return func() bool { return false }
	}
	pipe, err := unix.Open(log.path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	r.Must(err)
	defer unix.Close(pipe)
	for size := 4096; size > 0; {
		if _, err := unix.Write(pipe, bytes.Repeat([]byte("\n"), size)); errors.Is(err, unix.EAGAIN) {
			size /= 2
			time.Sleep(time.Millisecond) // the reader takes one last bufferful
		} else {
			r.Must(err)
		}
	}
	return func() bool {
		log.reading.RUnlock()
		return true
	}
}
