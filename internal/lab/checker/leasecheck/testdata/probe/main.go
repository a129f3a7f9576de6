// Probe checks the lease that it was built with, for a TTL, and prints the report.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"

	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/checker/leasecheck"
)

func main() {
	bounds := leasecheck.DefaultBounds()
	flag.Int64Var((*int64)(&bounds.TTL), "ttl", int64(bounds.TTL), "in ticks")
	flag.Parse()
	report, err := leasecheck.Run(context.Background(), bounds, explore.Limits{Workers: 1})
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(report)
	}
	if err != nil {
		log.Fatal(err)
	}
}
