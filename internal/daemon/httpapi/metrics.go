package httpapi

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/status"
)

// Renewals records how long renewals take. It is made before the election, which
// needs it as a setting.
type Renewals struct{ histogram prometheus.Histogram }

// NewRenewals returns an empty record.
func NewRenewals() *Renewals {
	return &Renewals{prometheus.NewHistogram(prometheus.HistogramOpts{
		Name:    "hustings_renewal_duration_seconds",
		Help:    "Time from sending a renewal until it was granted.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 15),
	})}
}

// Observe records one renewal.
func (r *Renewals) Observe(took time.Duration) { r.histogram.Observe(took.Seconds()) }

func metricsHandler(election *hustings.Election, renewals *Renewals) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	prometheus.WrapRegistererWith(prometheus.Labels{"election": election.Name()}, registry).
		MustRegister(collector{election}, renewals.histogram)
	// A compressor would cost more memory than the few kilobytes are worth.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

// collector reads the election at each scrape, so that no figure is stale.
type collector struct{ election *hustings.Election }

// Describe sends nothing, as the label values come and go.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	counters, report := c.election.Counters(), c.election.Status()
	out := sink(metrics)
	var token uint64
	if report.Token != nil {
		token = *report.Token
	}
	out.gauge("is_leader", "1 if this member leads.", truth(report.IsLeader))
	out.gauge("has_leader", "1 if this member knows of a leader.", truth(report.Leader != nil))
	out.gauge("token", "The leader's fencing token, or 0.", float64(token))
	out.gauge("lease_remaining_seconds", "Time left on the leader's lease.", report.LeaseLeftMs/1000)
	out.gauge("ttl_seconds", "The length of a lease.", report.TTLMs/1000)
	out.gauge("ready", "1 if this member is able to vote.", truth(report.Ready))
	out.gauge("lists_agree", "1 if every linked member has the same voters.", truth(report.ListsAgree))
	out.members(report)

	metrics <- prometheus.MustNewConstMetric(describe("leader_changes_total", "New leaders that this member has seen."),
		prometheus.CounterValue, float64(counters.LeaderChanges))
	metrics <- prometheus.MustNewConstMetric(describe("log_lines_lost_total", "Lines that the log did not take."),
		prometheus.CounterValue, float64(counters.LostLogLines))
	out.counters("tenures_total", "This member's tenures, by the nominator that chose it.", "chosen_by", counters.Tenures)
	out.counters("refusals_total", "Connections and requests that this member refused.", "cause", counters.Refusals)
}

type sink chan<- prometheus.Metric

func (s sink) members(report status.Report) {
	var peers, reachable float64
	for _, member := range report.Members {
		if member.Name == report.Name {
			s.gauge("healthy", "1 if this member is fit to lead.", truth(member.Healthy))
			s.gauge("priority", "This member's priority.", float64(member.Priority))
			continue
		}
		peers++
		reachable += truth(member.Reachable)
	}
	s.gauge("peers", "The other members.", peers)
	s.gauge("peers_reachable", "The other members that this one can reach.", reachable)
}

func (s sink) gauge(name, help string, value float64) {
	s <- prometheus.MustNewConstMetric(describe(name, help), prometheus.GaugeValue, value)
}

func (s sink) counters(name, help, label string, counts map[string]uint64) {
	description := describe(name, help, label)
	for value, count := range counts {
		s <- prometheus.MustNewConstMetric(description, prometheus.CounterValue, float64(count), value)
	}
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("hustings_"+name, help, labels, nil)
}

func truth(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
