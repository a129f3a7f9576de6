//go:build cgo

package budget

// The C library gives each thread a stack of 8 MiB, and reserves 64 MiB for it to allocate from.
const (
	threadStack = 8 << 20
	threadSpace = threadStack + 64<<20
)
