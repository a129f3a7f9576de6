package gate

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

const (
	name       = "hustings-gate" // as the first argument; the command's path and arguments follow
	descriptor = 3
)

// The gate is an init function with few imports, so that it runs before most of
// the program has been set up. That also puts it on the first thread, the only
// one whose parent-death signal is set.
func init() {
	if len(os.Args) < 3 || os.Args[0] != name {
		return
	}
	syscall.CloseOnExec(descriptor)
	parent := os.NewFile(descriptor, "gate")
	if _, err := parent.Read(make([]byte, 1)); err == nil {
		errno, _ := errors.AsType[syscall.Errno](syscall.Exec(os.Args[1], os.Args[2:], os.Environ()))
		_, _ = parent.Write([]byte{byte(errno)}) // the parent may have died
	}
	os.Exit(1)
}

// Start is cmd.Start, but the command runs only once prepare, which is given its
// process id, has succeeded. After an error there is no process to wait for.
func Start(cmd *exec.Cmd, prepare func(pid int) error) error {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "gate"), os.NewFile(uintptr(ends[1]), "gate")
	defer ours.Close()
	path := cmd.Path
	cmd.Path, cmd.Args, cmd.ExtraFiles = "/proc/self/exe", append([]string{name, path}, cmd.Args...), []*os.File{theirs}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		return err
	}
	if err = prepare(cmd.Process.Pid); err == nil {
		err = open(ours, path)
	}
	if err != nil {
		_ = cmd.Process.Kill() // it may have gone
		_ = cmd.Wait()
	}
	return err
}

// open lets the child through. A successful exec closes its end without a word.
func open(gate *os.File, path string) error {
	errno := []byte{0}
	if _, err := gate.Write(errno); err != nil {
		return err
	}
	switch _, err := gate.Read(errno); {
	case err == nil:
		return &fs.PathError{Op: "exec", Path: path, Err: syscall.Errno(errno[0])}
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}
