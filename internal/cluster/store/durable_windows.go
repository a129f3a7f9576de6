package store

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// replace returns once the move is on disk.
func replace(from, to string) error {
	source, sourceErr := windows.UTF16PtrFromString(from)
	target, targetErr := windows.UTF16PtrFromString(to)
	err := errors.Join(sourceErr, targetErr)
	if err == nil {
		err = windows.MoveFileEx(source, target, windows.MOVEFILE_REPLACE_EXISTING|windows.MOVEFILE_WRITE_THROUGH)
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// syncDirectory has nothing to do, as replace writes through.
func (*Store) syncDirectory(string) error { return nil }
