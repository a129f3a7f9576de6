package instance

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/election"
)

// positions finds the node that has an id. It holds the position plus one, so
// that 0 means none. Ids are nearly always 1 to N, and a map of millions takes
// seconds to fill, so only larger ids go in one.
type positions struct {
	small []int32 // by id
	large map[election.ID]int32
}

func newPositions(ids []election.ID) (positions, error) {
	p := positions{small: make([]int32, len(ids)+1), large: map[election.ID]int32{}}
	if i := slices.IndexFunc(ids, func(id election.ID) bool { return id <= 0 }); i >= 0 {
		return p, fmt.Errorf("id %d is not positive", ids[i])
	}
	for position, id := range ids {
		if first, taken := p.of(id); taken {
			return p, fmt.Errorf("duplicate id %d, at positions %d and %d", id, first, position)
		}
		if p.isSmall(id) {
			p.small[id] = int32(position + 1)
		} else {
			p.large[id] = int32(position + 1)
		}
	}
	return p, nil
}

func (p *positions) isSmall(id election.ID) bool { return uint64(id) < uint64(len(p.small)) }

func (p *positions) of(id election.ID) (node int, known bool) {
	var entry int32
	if p.isSmall(id) {
		entry = p.small[id]
	} else {
		entry = p.large[id]
	}
	return max(int(entry)-1, 0), entry > 0
}
