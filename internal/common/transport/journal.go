package transport

import (
	"log/slog"
	"maps"
	"sync"
	"time"
)

const (
	// A complaint is logged again only if it stopped for this long.
	journalMemory = 10 * time.Minute
	// journalSize bounds the complaints remembered, and so those logged: once
	// for peers, and once more for connections from nobody known.
	journalSize = 256
)

// A journal logs each complaint once, however often it recurs.
type journal struct {
	logger *slog.Logger

	mutex            sync.Mutex
	named, anonymous map[complaint]time.Time
}

type complaint struct{ who, message, cause string }

// once logs a complaint about a peer, or about this member if the name is empty.
func (j *journal) once(peer, message, cause string) {
	if !j.isNew(&j.named, complaint{peer, message, cause}) {
		return
	}
	if peer == "" {
		j.logger.Warn(message, "cause", cause)
	} else {
		j.logger.Warn(message, "peer", peer, "cause", cause)
	}
}

// refused logs the refusal of a connection from a host.
func (j *journal) refused(host, cause string) {
	if j.isNew(&j.anonymous, complaint{who: host, cause: cause}) {
		j.logger.Warn("connection rejected", "from", host, "cause", cause)
	}
}

func (j *journal) isNew(seen *map[complaint]time.Time, c complaint) bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if *seen == nil {
		*seen = map[complaint]time.Time{}
	}
	maps.DeleteFunc(*seen, func(_ complaint, last time.Time) bool { return time.Since(last) > journalMemory })
	_, repeat := (*seen)[c]
	if !repeat && len(*seen) >= journalSize {
		return false
	}
	(*seen)[c] = time.Now()
	return !repeat
}

// up logs a new link, after which any complaint about that peer is news again.
func (j *journal) up(peer string) {
	j.mutex.Lock()
	maps.DeleteFunc(j.named, func(c complaint, _ time.Time) bool { return c.who == peer })
	j.mutex.Unlock()
	j.logger.Info("link up", "peer", peer)
}
