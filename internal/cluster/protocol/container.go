package protocol

// table is a map whose order depends only on what was done to it, so that runs repeat.
type table[V any] struct {
	names  []string
	values []V
	index  map[string]int
}

func (t *table[V]) get(name string) (value V) {
	if i, found := t.index[name]; found {
		return t.values[i]
	}
	return value
}

func (t *table[V]) set(name string, value V) {
	if i, found := t.index[name]; found {
		t.values[i] = value
		return
	}
	if t.index == nil {
		t.index = map[string]int{}
	}
	t.index[name], t.names, t.values = len(t.names), append(t.names, name), append(t.values, value)
}

// remove moves the last value into the gap, so a loop that removes goes backwards.
func (t *table[V]) remove(name string) {
	i, found := t.index[name]
	if !found {
		return
	}
	last := len(t.names) - 1
	t.names[i], t.values[i], t.index[t.names[last]] = t.names[last], t.values[last], i
	clear(t.values[last:])
	t.names, t.values = t.names[:last], t.values[:last]
	if delete(t.index, name); last == 0 {
		*t = table[V]{}
	}
}

// queue holds each item once, in the order of arrival.
type queue[T comparable] struct {
	items []T
	has   map[T]bool
}

func (q *queue[T]) add(item T) {
	if q.has == nil {
		q.has = map[T]bool{}
	}
	if !q.has[item] {
		q.has[item], q.items = true, append(q.items, item)
	}
}

// push adds an item that may come twice. It spares the search while fewer than some number wait.
func (q *queue[T]) push(item T, few int) {
	if len(q.items) < few {
		q.items = append(q.items, item)
	} else {
		q.add(item)
	}
}

func (q *queue[T]) empty() bool { return len(q.items) == 0 }

func (q *queue[T]) pop() T {
	item := q.items[0]
	if q.items = q.items[1:]; q.empty() {
		*q = queue[T]{}
	}
	delete(q.has, item)
	return item
}
