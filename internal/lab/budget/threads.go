//go:build !cgo

package budget

// Without the C library, a thread costs only a small stack and its caches.
const (
	threadStack = 1 << 20
	threadSpace = threadStack
)
