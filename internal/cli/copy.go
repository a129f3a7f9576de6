package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func copyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy-to DIRECTORY",
		Short: "Copy this program into a directory, as an init container does",
		Long: `Copy this program into a directory, under its own name. The container image has no
cp, so this is how an init container lends it to a container of another image.`,
		Example: "  hustings copy-to /hustings",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := copySelf(args[0]); err != nil {
				return fmt.Errorf("cannot copy this program to %s: %w", args[0], err)
			}
			return nil
		},
	}
}

// copySelf renames its copy into place, as an earlier one may be running.
func copySelf(directory string) error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	self, err := os.Open(path)
	if err != nil {
		return err
	}
	defer self.Close()
	draft, err := os.CreateTemp(directory, ".hustings-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, self)
	if err := errors.Join(err, draft.Chmod(0o755), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), filepath.Join(directory, filepath.Base(path)))
}
