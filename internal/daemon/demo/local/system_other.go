//go:build !unix

package local

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

var (
	errUnsupported           = fmt.Errorf("%w: a local cluster needs Unix, to freeze its processes", errors.ErrUnsupported)
	freezeSignal, wakeSignal os.Signal
)

func ownGroup() *syscall.SysProcAttr { return nil }

func reservePort() (port int, free func(), err error) { return 0, nil, errUnsupported }
