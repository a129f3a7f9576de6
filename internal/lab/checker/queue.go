package checker

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// queue is what is in flight on one link, oldest first. If the link reorders,
// it is sorted instead, so that the order of sending does not tell states apart.
type queue struct {
	items []item
	first item  // a copy of items[0], which saves a cache miss
	ready []int // the items that may arrive next, one of each kind
	due   bool  // an item must arrive before time moves on
}

type item struct {
	letter uint32
	left   uint32 // in a timed model, the ticks until it must have arrived
	marks  uint32 // in the untimed model
}

const emptyQueue = 0

// editKey is a queue's number, an edit and the edit's argument. It is packed
// into one word, as a memo's key must be.
type editKey uint64

type edit uint64

const (
	editAppend edit = iota // a letter
	editRemove             // the item at an index
	editAge                // by one tick
	editMark               // a count of items, and the mark that only they have
)

// argumentBits is the room for the argument of an [editKey] or a [stepKey].
const argumentBits = 30

func editOf(queue uint32, kind edit, argument uint32) editKey {
	return editKey(queue)<<32 | editKey(kind)<<argumentBits | editKey(argument)
}

func (m *model) computeEdit(key editKey) uint32 {
	items := slices.Clone(m.queues.Get(uint32(key >> 32)).items)
	argument := uint32(key) & (1<<argumentBits - 1)
	switch edit(uint32(key) >> argumentBits) {
	case editAppend:
		items = append(items, item{letter: argument, left: uint32(m.maxDelay)})
	case editRemove:
		items = slices.Delete(items, int(argument), int(argument)+1)
	case editAge:
		for i := range items {
			items[i].left--
		}
	case editMark:
		for i := range items {
			mark := argument & (1<<markBits - 1)
			if items[i].marks &^= mark; i < int(argument>>markBits) {
				items[i].marks |= mark
			}
		}
	}
	if m.reorder {
		slices.SortFunc(items, func(a, b item) int {
			return cmp.Or(cmp.Compare(a.left, b.left), cmp.Compare(m.letters.Get(a.letter).key, m.letters.Get(b.letter).key))
		})
	}
	return m.addQueue(items)
}

func (m *model) addQueue(items []item) uint32 {
	q := queue{items: items, due: m.timed() && len(items) > 0 && items[0].left == 0}
	if len(items) > 0 {
		q.first = items[0]
	}
	var key []byte
	for i, it := range items {
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(it.letter)), uint64(it.left<<markBits|it.marks))
		if (i == 0 || m.reorder && it != items[i-1]) && (it.left == 0 || !m.lockStep()) {
			q.ready = append(q.ready, i)
		}
	}
	return m.queues.Add(string(key), q)
}
