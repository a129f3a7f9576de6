// Package hustingsprom gives Prometheus the metrics of a member. They are those of
// "hustings node --http", which docs/cluster/reference.md in the repository lists.
package hustingsprom

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/status"
)

// Collector returns a collector that reads the node at each scrape, and never waits
// for the network. It has series for each election that the node has joined, and for
// each of its shard sets, but none for a key.
//
// To register two nodes, give each a label with [prometheus.WrapRegistererWith].
func Collector(node *hustings.Node) prometheus.Collector { return collector{node} }

type collector struct{ node *hustings.Node }

// metric is one family of series, which all have the label "election".
type metric struct {
	*prometheus.Desc
	kind prometheus.ValueType
}

var catalogue []*prometheus.Desc

func declare(kind prometheus.ValueType, name, help string, labels ...string) metric {
	description := prometheus.NewDesc("hustings_"+name, help, append([]string{"election"}, labels...), nil)
	catalogue = append(catalogue, description)
	return metric{description, kind}
}

const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue

// Of an election.
var (
	isLeader      = declare(gauge, "is_leader", "1 if this member leads.")
	hasLeader     = declare(gauge, "has_leader", "1 if this member knows of a leader.")
	serving       = declare(gauge, "serving", "1 if this member leads, and should be sent requests.")
	token         = declare(gauge, "token", "The leader's fencing token, or 0.")
	leaseLeft     = declare(gauge, "lease_remaining_seconds", "Time left on the leader's lease.")
	ttl           = declare(gauge, "ttl_seconds", "The length of a lease.")
	healthy       = declare(gauge, "healthy", "1 if this member is fit to lead.")
	witness       = declare(gauge, "witness", "1 if this member only votes.")
	priority      = declare(gauge, "priority", "This member's priority.")
	leaderChanges = declare(counter, "leader_changes_total", "New leaders that this member has seen.")
	tenures       = declare(counter, "tenures_total", "This member's tenures, by the nominator that chose it.", "chosen_by")
)

// Of an election or, while it has joined none, of the node.
var (
	ready          = declare(gauge, "ready", "1 if this member is able to vote.")
	listsAgree     = declare(gauge, "lists_agree", "1 if the members agree on the voters.")
	peers          = declare(gauge, "peers", "The other members.")
	peersReachable = declare(gauge, "peers_reachable", "The other members that this one can reach.")
)

// Of the node. They bear the name of its election if it has just one.
var (
	renewals     = declare(prometheus.UntypedValue, "renewal_duration_seconds", "Time from sending a renewal until it was granted.")
	lostLogLines = declare(counter, "log_lines_lost_total", "Lines that the log did not take.")
	refusals     = declare(counter, "refusals_total", "Connections and requests that this member refused.", "cause")
)

// Of a shard set, whose name is in the label "election".
var (
	shardKeys    = declare(gauge, "shard_keys", "The keys that this member lists.")
	shardFree    = declare(gauge, "shard_keys_free", "Those of them that have no owner.")
	shardOwned   = declare(gauge, "shard_keys_owned", "The keys that this member owns.")
	shardMembers = declare(gauge, "shard_members", "The members that serve the set.")
	shardSynced  = declare(gauge, "shard_synced", "1 if this member's view of the owners is current.")
)

// Of a schedule.
var (
	nextTick    = declare(gauge, "cron_next_tick_timestamp_seconds", "When the next tick is due.")
	lastTick    = declare(gauge, "cron_last_tick_timestamp_seconds", "The latest tick that came while this member led, or 0.")
	lastSuccess = declare(gauge, "cron_last_success_timestamp_seconds", "The latest tick that succeeded on this member, or 0.")
	lastOutcome = declare(gauge, "cron_last_outcome", "1 for what became of the latest tick.", "outcome")
	ticks       = declare(counter, "cron_ticks_total", "This member's ticks, by what became of them.", "outcome")
)

func (collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range catalogue {
		descriptions <- description
	}
}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	elections, whole := c.node.Elections(), sink{metrics: metrics}
	for _, election := range elections {
		s, report := sink{metrics, election.Name()}, election.Status()
		s.leadership(report, election.Counters())
		s.cluster(report)
		if report.Cron != nil {
			s.schedule(*report.Cron)
		}
	}
	if len(elections) == 1 {
		whole.election = elections[0].Name()
	}
	if report, err := c.node.Status(context.Background(), ""); err == nil {
		if len(elections) == 0 {
			whole.cluster(report)
		}
		for _, set := range report.Shards {
			sink{metrics, set.Name}.shards(set)
		}
	}
	whole.node(c.node.Counters())
}

// sink takes the series of one election.
type sink struct {
	metrics  chan<- prometheus.Metric
	election string
}

func (s sink) put(m metric, value float64, labels ...string) {
	s.metrics <- prometheus.MustNewConstMetric(m.Desc, m.kind, value, append([]string{s.election}, labels...)...)
}

func (s sink) leadership(report status.Report, counters status.Counters) {
	s.put(isLeader, truth(report.IsLeader))
	s.put(hasLeader, truth(report.Leader != nil))
	s.put(serving, truth(report.Serving))
	s.put(token, float64(orZero(report.Token)))
	s.put(leaseLeft, report.LeaseLeftMs/1000)
	s.put(ttl, report.TTLMs/1000)
	for _, member := range report.Members {
		if member.Name == report.Name {
			s.put(healthy, truth(member.Healthy))
			s.put(witness, truth(member.Role == status.Witness))
			s.put(priority, float64(member.Priority))
			break
		}
	}
	s.put(leaderChanges, float64(counters.LeaderChanges))
	for nominator, count := range counters.Tenures {
		s.put(tenures, float64(count), nominator)
	}
}

func (s sink) cluster(report status.Report) {
	s.put(ready, truth(report.Ready))
	s.put(listsAgree, truth(report.ListsAgree))
	var others, reachable float64
	for _, member := range report.Members {
		if member.Name != report.Name {
			others++
			reachable += truth(member.Reachable)
		}
	}
	s.put(peers, others)
	s.put(peersReachable, reachable)
}

func (s sink) node(counters status.Counters) {
	buckets := map[float64]uint64{}
	for bound, count := range counters.Renewals.AtMost {
		buckets[bound.Seconds()] = count
	}
	s.metrics <- prometheus.MustNewConstHistogram(renewals.Desc, counters.Renewals.Count, counters.Renewals.Sum.Seconds(), buckets, s.election)
	s.put(lostLogLines, float64(counters.LostLogLines))
	for cause, count := range counters.Refusals {
		s.put(refusals, float64(count), cause)
	}
}

func (s sink) shards(set status.Shards) {
	var serving float64
	for _, member := range set.Members {
		serving += truth(member.Serving)
	}
	s.put(shardKeys, float64(set.Keys))
	s.put(shardFree, float64(set.Free))
	s.put(shardOwned, float64(set.Owned))
	s.put(shardMembers, serving)
	s.put(shardSynced, truth(set.Synced))
}

func (s sink) schedule(cron status.Cron) {
	last := orZero(cron.LastTick)
	s.put(nextTick, timestamp(cron.NextTick))
	s.put(lastTick, timestamp(last.Time))
	s.put(lastSuccess, timestamp(orZero(cron.LastSuccess)))
	for _, outcome := range status.Outcomes() {
		s.put(lastOutcome, truth(outcome == last.Outcome), string(outcome))
		if outcome != status.Running {
			s.put(ticks, float64(cron.Outcomes[outcome]), string(outcome))
		}
	}
}

func timestamp(moment time.Time) float64 { return float64(max(0, moment.Unix())) }

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}

func truth(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
