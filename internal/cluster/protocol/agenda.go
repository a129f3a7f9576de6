package protocol

import "container/heap"

// task is something that a member attends to when it is stirred, and at the time
// that its last run returned. So a step costs what has changed, however many
// elections and peers there are.
type task struct {
	run     func(now Time) (wake Time)
	stirred bool
	wake    Time
	slot    int // in the agenda's alarms, from 1, or zero
}

// agenda holds the tasks that have something to do.
type agenda struct {
	stirred []*task
	alarms  alarms
}

func (a *agenda) stir(t *task) {
	if !t.stirred {
		t.stirred, a.stirred = true, append(a.stirred, t)
	}
}

func (a *agenda) schedule(t *task, wake Time) {
	switch t.wake = wake; {
	case t.slot != 0 && wake == never:
		heap.Remove(&a.alarms, t.slot-1)
	case t.slot != 0:
		heap.Fix(&a.alarms, t.slot-1)
	case wake != never:
		heap.Push(&a.alarms, t)
	}
}

// next returns the time of the first alarm.
func (a *agenda) next() Time {
	if len(a.alarms) == 0 {
		return never
	}
	return a.alarms[0].wake
}

// work runs the tasks that are due or stirred, and those that they stir.
func (a *agenda) work(now Time) {
	for a.next() <= now {
		a.stir(heap.Pop(&a.alarms).(*task))
	}
	for i := 0; i < len(a.stirred); i++ {
		t := a.stirred[i]
		t.stirred, a.stirred[i] = false, nil
		a.schedule(t, t.run(now))
	}
	a.stirred = a.stirred[:0]
}

type alarms []*task

func (a alarms) Len() int           { return len(a) }
func (a alarms) Less(i, j int) bool { return a[i].wake < a[j].wake }

func (a alarms) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].slot, a[j].slot = i+1, j+1
}

func (a *alarms) Push(item any) {
	*a = append(*a, item.(*task))
	item.(*task).slot = len(*a)
}

func (a *alarms) Pop() any {
	last := len(*a) - 1
	t := (*a)[last]
	(*a)[last], *a, t.slot = nil, (*a)[:last], 0
	return t
}
