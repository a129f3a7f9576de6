package shard

import (
	"strconv"
	"strings"
)

const (
	noteVersion = "1"
	// mostWants keeps a note well within the arbiter's limit.
	mostWants = 512
	noteBase  = 36
)

// note is what a member tells the others. It travels as lines: the version, the
// address, the digest if it serves, the wants, and how many keys it lists. A later
// release may add lines. A member whose note cannot be read is left its keys and given none.
type note struct {
	address string
	serving bool
	digest  uint64
	listed  int
	wants   []uint64 // the hashes of keys
}

// Address returns the address that a note advertises.
func Address(raw string) string {
	rest, known := strings.CutPrefix(raw, noteVersion+"\n")
	if !known {
		return ""
	}
	address, _, _ := strings.Cut(rest, "\n")
	return address
}

func parseNote(raw string) note {
	lines := strings.SplitN(raw, "\n", 6)
	if len(lines) < 4 || lines[0] != noteVersion {
		return note{}
	}
	digest, err := strconv.ParseUint(lines[2], noteBase, 64)
	if err != nil {
		return note{address: lines[1]}
	}
	parsed := note{address: lines[1], serving: true, digest: digest}
	for field := range strings.FieldsSeq(lines[3]) {
		if hash, err := strconv.ParseUint(field, noteBase, 64); err == nil {
			parsed.wants = append(parsed.wants, hash)
		}
	}
	if len(lines) > 4 {
		parsed.listed, _ = strconv.Atoi(lines[4]) // only the status reads it
	}
	return parsed
}

// announcement is this member's note. One that has stopped serving keeps a note
// while it holds a lease, so that the others still have its address.
func (n *Nominator) announcement() string {
	if !n.serving() && n.engaged == 0 {
		return ""
	}
	text := []byte(noteVersion + "\n" + n.address + "\n")
	if !n.serving() {
		return string(text) + "\n"
	}
	text = append(strconv.AppendUint(text, n.digest, noteBase), '\n')
	for _, hash := range n.wants {
		text = append(strconv.AppendUint(text, hash, noteBase), ' ')
	}
	return string(text) + "\n" + strconv.Itoa(n.listed)
}

// hash is FNV-1a, mixed so that keys which look alike land far apart. Members of
// every release must agree on it.
func hash(text string) uint64 {
	sum := uint64(14695981039346656037)
	for i := range len(text) {
		sum = (sum ^ uint64(text[i])) * 1099511628211
	}
	return mix(sum)
}

// mix is the last step of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
