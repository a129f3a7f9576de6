package driver_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hustings/hustings/driver"
)

func TestRenewalsThatRaceKeepTheLease(t *testing.T) {
	stopped := func() driver.Instant { return 1 }
	lease := driver.NewLease(driver.Settings{Member: driver.Member{TTL: time.Hour, Clock: stopped}, Grace: time.Second}, driver.Grant{})
	first := lease.Deadline()
	var sent atomic.Int64
	var renewers sync.WaitGroup
	for range 4 {
		renewers.Go(func() {
			for range 200_000 {
				lease.Extend(driver.Instant(sent.Add(1)))
			}
		})
	}
	renewers.Wait()
	if moved := lease.Deadline() - first; lease.Cause() != nil || moved != driver.Instant(sent.Load()) {
		t.Errorf("after %d renewals the deadline has moved by %d, and the cause is %v", sent.Load(), moved, lease.Cause())
	}
}
