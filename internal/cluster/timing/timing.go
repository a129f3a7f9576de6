// Package timing names every fraction of the TTL that a member of the embedded
// quorum keeps to, and the grace period that all arbiters share. Its test holds
// them against each other.
//
// A wrong value here costs time, never safety. The one fraction that safety
// needs, the margin for clock drift, is Validity in package lease.
package timing

// Span is a duration, in real time or in the ticks of a simulation.
type Span interface{ ~int64 }

// Beat is how often a member sends its status, and a leader renews.
func Beat[D Span](ttl D) D { return ttl / 10 }

// Stopgap is how long a member waits to be prompted by a peer before it prompts that peer.
func Stopgap[D Span](ttl D) D { return max(1, ttl*3/20) }

// Sweep is how long a member with very many leases may take to move their deadlines.
func Sweep[D Span](ttl D) D { return ttl / 5 }

// Memory is how long a silent member is remembered, if no terms name it.
func Memory[D Span](ttl D) D { return 2 * ttl }

// Presence is how long a member counts as present after it was last heard, and
// how long a link is silent before its replacement is dialled. It lets three statuses go missing.
func Presence[D Span](ttl D) D { return ttl * 2 / 5 }

// Retry is how often an unanswered request for the lease is repeated.
func Retry[D Span](ttl D) D { return max(1, ttl/50) }

// Urgency is how much of its lease a leader has left when it stops waiting for
// the next beat, and repeats its renewal at every Retry.
func Urgency[D Span](ttl D) D { return ttl / 2 }

// Grace is how long before an unrenewed lease ends its work is told to stop,
// unless the user says otherwise.
func Grace[D Span](ttl D) D { return ttl / 4 }

// MostGrace is the longest grace period. Renewals need the rest of the lease, or
// a healthy leader would be told to stop.
func MostGrace[D Span](ttl D) D { return ttl / 2 }

// Attempt is how long a candidate asks for the lease before it gives up.
func Attempt[D Span](ttl D) D { return ttl / 2 }

// Reluctance is how long a candidate counts on a voter that refuses it, before it
// tries the higher token that other voters need.
func Reluctance[D Span](ttl D) D { return ttl / 5 }

// Appointment is how long after a resignation the named heir keeps its turn.
func Appointment[D Span](ttl D) D { return ttl / 2 }

// OpenTurn is how long the lease stays free before any eligible member may ask
// for it, whoever is next in line.
func OpenTurn[D Span](ttl D) D { return ttl }

// StandAside is how long a member that resigned or gave up is chosen only if no
// other can be.
func StandAside[D Span](ttl D) D { return 2 * ttl }

// HeadStart is how long before the lease is free a nominator starts, so that it
// has its answer by then. The leader has then been silent for Presence.
func HeadStart[D Span](ttl D) D { return ttl * 3 / 5 }

// Quiet is how long a leader must have been silent before a member joins a
// nomination that another has begun. It is also how long such a message is kept.
func Quiet[D Span](ttl D) D { return ttl / 5 }

// EarlyStart is how long before the lease is free a member may join such a
// nomination. The leader has then been silent for Quiet.
func EarlyStart[D Span](ttl D) D { return ttl * 4 / 5 }

// Overtime is how long after the lease is free a nominator may still answer,
// before the next in line takes over.
func Overtime[D Span](ttl D) D { return ttl / 10 }

// MessageDelay is the longest that a nominator assumes a message to take.
func MessageDelay[D Span](ttl D) D { return max(1, ttl/40) }

// DiskStall is how long a write may take before the status calls the disk stalled.
func DiskStall[D Span](ttl D) D { return ttl / 2 }

// Review is how often a member looks for new warnings to log.
func Review[D Span](ttl D) D { return ttl / 4 }

// Hang is how long a member's loop may stand still before it counts as hung.
func Hang[D Span](ttl D) D { return ttl }
