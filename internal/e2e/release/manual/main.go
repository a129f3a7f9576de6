// Command manual writes the man pages and shell completions of hustings into the
// directory that it is given, for the release build.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"github.com/hustings/hustings/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIRECTORY")
	}
	man, completions := filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root := cli.Root()
	root.DisableAutoGenTag = true
	err := errors.Join(
		os.MkdirAll(man, 0o755),
		os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Hustings", Manual: "Hustings Manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "hustings.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_hustings")),
		root.GenFishCompletionFile(filepath.Join(completions, "hustings.fish"), true),
	)
	if err != nil {
		log.Fatal(err)
	}
}
