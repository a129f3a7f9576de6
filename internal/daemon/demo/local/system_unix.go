//go:build unix

package local

import (
	"os"
	"syscall"
)

var (
	errUnsupported           error
	freezeSignal, wakeSignal os.Signal = syscall.SIGSTOP, syscall.SIGCONT
)

// ownGroup keeps a terminal's Ctrl-C from a child, so that its parent decides.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// reservePort binds a port and never listens on it. The system then gives it to
// nobody else, yet a member can bind it by number, and while no member does a
// connection is refused, as it is by a host whose process has died.
func reservePort() (port int, free func(), err error) {
	syscall.ForkLock.RLock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(socket)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return 0, nil, err
	}
	free = func() { syscall.Close(socket) }
	if port, err = bindShared(socket); err != nil {
		free()
	}
	return port, free, err
}

func bindShared(socket int) (int, error) {
	// The BSDs share a port only between a wildcard and a particular address.
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{}); err != nil {
		return 0, err
	}
	if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return 0, err
	}
	address, err := syscall.Getsockname(socket)
	if err != nil {
		return 0, err
	}
	return address.(*syscall.SockaddrInet4).Port, nil
}
