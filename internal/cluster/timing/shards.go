package timing

// Settle is how long a shard set's roster must stand still before keys are first
// spread, or moved between live members. Members that start together then count
// each other in.
func Settle[D Span](ttl D) D { return ttl / 2 }

// MostSettle is how long a roster that keeps changing can put that off.
func MostSettle[D Span](ttl D) D { return 2 * ttl }

// Courtesy is how long a free key is left for a member that may not list it.
func Courtesy[D Span](ttl D) D { return ttl / 4 }

// Neglect is how long a free key is left for a member that lists it, and that
// takes no key at all meanwhile.
func Neglect[D Span](ttl D) D { return ttl }

// Doubt is how long no key is given up for such a member, given the last such
// wait. It keeps a member that cannot take keys from idling them again and again.
func Doubt[D Span](ttl, last D) D { return min(max(2*last, 8*ttl), 256*ttl) }

// Rebuff is how long a member waits to ask again for a key, given its last wait.
func Rebuff[D Span](ttl, last D) D { return min(max(2*last, Retry(ttl)), ttl/5) }

// Rescan is how long a member waits to look again through so many keys that are on
// the move. It is zero for a few, and keeps a long list from taking all of a core.
func Rescan[D Span](ttl D, keys int) D { return D(keys/2048) * Retry(ttl) / 16 }
