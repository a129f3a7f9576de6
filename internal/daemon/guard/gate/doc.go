// Package gate lets a parent act on a child's process id before the child's
// program has run at all. Go can run no code between fork and exec, so the child
// begins as this same program, waits, and then replaces itself. It is for Linux.
package gate
