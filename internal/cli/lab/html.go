package lab

import (
	"cmp"
	"io"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/ui"
	"github.com/hustings/hustings/internal/lab/ui/scene"
)

// htmlFlag is --html: the lab's view of a command's result, as one file.
type htmlFlag struct {
	path  string
	scene scene.Builder // for a command that has a run to show
}

func (f *htmlFlag) declare(flags *pflag.FlagSet, usage string) {
	flags.StringVar(&f.path, "html", "", usage+" to a `FILE`, as a web page that works offline")
}

func (f *htmlFlag) wanted() bool { return f.path != "" }

// write writes a page if one is wanted, unless that would destroy the command's input.
func (f *htmlFlag) write(input string, page func(io.Writer) error) error {
	if !f.wanted() {
		return nil
	}
	file, err := createOutput(f.path, input)
	if err != nil {
		return err
	}
	return cmp.Or(page(file), file.Close())
}

// writeRun writes the run that the flag's scene was given.
func (f *htmlFlag) writeRun(input string, result instance.Report) error {
	return f.write(input, func(w io.Writer) error { return ui.WriteRun(w, f.scene.Scene(result)) })
}
