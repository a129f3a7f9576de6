package hustings

import "sync"

// news wakes any number of readers when something has changed. It costs nothing
// while nobody listens.
type news struct {
	mutex   sync.Mutex
	changed chan struct{}
}

// next returns a channel that is closed at the next change. Take it before looking.
func (n *news) next() <-chan struct{} {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.changed == nil {
		n.changed = make(chan struct{})
	}
	return n.changed
}

func (n *news) tell() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.changed != nil {
		close(n.changed)
		n.changed = nil
	}
}
