package judge

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"
)

// majority is one smallest majority. None is sound before the log says so.
type majority struct {
	members []string
	sound   bool
	since   time.Duration
}

func majoritiesOf(members []string) (all []majority) {
	for set := range uint(1) << len(members) {
		if bits.OnesCount(set) != len(members)/2+1 {
			continue
		}
		var m majority
		for i, name := range members {
			if set>>i&1 == 1 {
				m.members = append(m.members, name)
			}
		}
		all = append(all, m)
	}
	return all
}

func within(members []string, part string) bool {
	for end := range strings.SplitSeq(part, ">") {
		if !slices.Contains(members, end) {
			return false
		}
	}
	return true
}

func (j *judge) broken(parts []string) error {
	for _, part := range parts {
		if !within(j.rules.Members, part) {
			return fmt.Errorf("%q is neither a member nor a link", part)
		}
	}
	for i := range j.majorities {
		m := &j.majorities[i]
		if !m.sound {
			m.since = j.now
		}
		m.sound = !slices.ContainsFunc(parts, func(part string) bool { return within(m.members, part) })
	}
	return nil
}

// wait returns the longest that any sound majority has now been without work.
func (j *judge) wait() (longest time.Duration, by []string) {
	for _, m := range j.majorities {
		if wait := j.now - max(m.since, j.lastWork); m.sound && wait >= longest {
			longest, by = wait, m.members
		}
	}
	return longest, by
}

func (j *judge) checkWait() {
	wait, by := j.wait()
	j.LongestWait = max(j.LongestWait, wait)
	if wait > j.rules.Bound && !j.overdue {
		j.overdue = true
		j.violate(LeaderComes, "%v were sound and nobody worked for %v, over the bound of %v", by, wait, j.rules.Bound)
	}
}
