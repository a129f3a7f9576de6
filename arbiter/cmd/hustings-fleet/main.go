// Hustings-fleet is the hustings command with etcd, Kubernetes and PostgreSQL linked in, so
// that --arbiter can stand in place of --peers.
package main

import (
	"os"

	"github.com/hustings/hustings/arbiter/internal/fleet"
	"github.com/hustings/hustings/internal/cli"
)

func main() {
	os.Exit(cli.Main(fleet.Targets()...))
}
