// Hustings elects a leader among real processes, and simulates, checks and
// draws the classic election algorithms.
package main

import (
	"os"

	"github.com/hustings/hustings/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
