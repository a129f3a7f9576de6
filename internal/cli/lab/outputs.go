package lab

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

// The flags of any command that name a file to read, or one to write.
var (
	inputFlags  = []string{"topology", "replay"}
	outputFlags = []string{"trace", "csv", "html"}
)

// checkOutputs refuses, before any work is done, to write a file twice or to write over an input.
func checkOutputs(cmd *cobra.Command) error {
	type use struct {
		file os.FileInfo
		role string
	}
	var uses []use
	for _, name := range inputFlags {
		if file, err := os.Stat(flagValue(cmd, name)); err == nil {
			uses = append(uses, use{file, "the input"})
		}
	}
	for role, stream := range map[string]io.Writer{"the standard output": cmd.OutOrStdout(), "the standard error": cmd.ErrOrStderr()} {
		if open, ok := stream.(*os.File); ok {
			if file, err := open.Stat(); err == nil && file.Mode().IsRegular() {
				uses = append(uses, use{file, role})
			}
		}
	}
	for _, name := range outputFlags {
		path := flagValue(cmd, name)
		if path == "" || path == os.DevNull {
			continue
		}
		defer touch(path)()
		file, err := os.Stat(path)
		if err != nil {
			continue // the result is still worth printing, and writing it will say what is wrong
		}
		for _, earlier := range uses {
			if os.SameFile(file, earlier.file) {
				return fmt.Errorf("--%s %s is also %s: choose another file to write", name, path, earlier.role)
			}
		}
		uses = append(uses, use{file, "the file of --" + name})
	}
	return nil
}

func flagValue(cmd *cobra.Command, name string) string {
	if flag := cmd.Flags().Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// touch makes a missing file exist for a while. Only the file system knows
// whether two names are one, given links and its rules for letter case.
func touch(path string) (undo func()) {
	if _, err := os.Stat(path); os.IsNotExist(err) {
		if file, err := os.Create(path); err == nil && file.Close() == nil {
			if created, err := filepath.EvalSymlinks(path); err == nil {
				return func() { _ = os.Remove(created) } // at worst an empty file stays where the output goes
			}
		}
	}
	return func() {}
}
