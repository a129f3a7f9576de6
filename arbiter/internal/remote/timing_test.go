package remote

import (
	"testing"
	"time"

	"github.com/hustings/hustings/driver"
)

func TestTheFractionsFitEachOther(t *testing.T) {
	for _, ttl := range []time.Duration{driver.LeastTTL, driver.DefaultTTL, DefaultTTL, driver.MostTTL} {
		member := driver.Member{TTL: ttl, Clock: func() driver.Instant { return 1 }}
		working := driver.NewLease(driver.Settings{Member: member}, driver.Grant{Sent: 1}).Remaining() - ttl/4
		for claim, holds := range map[string]bool{
			"a stall of half a TTL ends before the grace": RenewalInterval(ttl)+ttl/2 < working,
			"two renewals in a row fit before the grace":  2*RenewalTimeout(ttl) < working,
			"a retry is quicker than a renewal":           renewalRetry(ttl) < RenewalInterval(ttl),
			"a place survives a renewal that times out":   StandbyInterval(ttl)+2*RenewalTimeout(ttl) < ttl,
			"three servers are tried within one renewal":  3*HedgeDelay(ttl) < RenewalTimeout(ttl),
			"a silent connection is replaced in time":     ttl < driver.DefaultTTL || RenewalInterval(ttl)+silence(ttl)+renewalRetry(ttl) < working,
			"the default outlasts an election of etcd's":  ttl != DefaultTTL || 3*time.Second+renewalRetry(ttl) < ttl/2,
		} {
			if !holds {
				t.Errorf("at a TTL of %v it is not so that %s", ttl, claim)
			}
		}
	}
}
