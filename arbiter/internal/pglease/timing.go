package pglease

import "time"

// mostKeys is the largest shard set that has been measured.
const mostKeys = 50_000

// The sizes of one exchange, which keep it short beside a TTL.
const (
	mostChanges = 1000
	pageSize    = 5000
)

const (
	// slowPoll is the longest time between two reads.
	slowPoll = time.Second
	// quickPoll is the least time between reads that are only for news. With its
	// renewals, a member then stays under ten statements a second.
	quickPoll = 150 * time.Millisecond
	// headStart is how long the others leave the server to a successor after a change.
	headStart = 25 * time.Millisecond
	// beatSlack is how long after a leader's renewal is due its successor looks for it.
	beatSlack = 20 * time.Millisecond
	// connectTimeout is for each host, unless the user has set one.
	connectTimeout = 2 * time.Second
	// farewell bounds the goodbye on a connection that may be dead.
	farewell = 50 * time.Millisecond
)

// turn is how long a free lease is left to each candidate that is ahead in the line.
func turn(ttl time.Duration) time.Duration { return ttl / 3 }

// patience is how long an exchange may take before its connection is replaced, which
// leaves a leader time for one more. It grows with each failure in a row, so that a
// server that is only slow is reached in the end.
func patience(ttl time.Duration, failures int) time.Duration {
	return min(max(ttl/3, 500*time.Millisecond), 4*time.Second) << min(failures, 3)
}

// retryPause is nothing after one failure, and then grows. It stays short enough for
// a leader to find a server that has come back.
func retryPause(ttl time.Duration, failures int) time.Duration {
	return min(time.Duration(failures-1)*ttl/50, ttl/10, slowPoll)
}

func milliseconds(count int64) time.Duration { return time.Duration(count) * time.Millisecond }
