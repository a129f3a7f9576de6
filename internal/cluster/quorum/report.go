package quorum

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/cluster/timing"
	"github.com/hustings/hustings/status"
)

// report describes an election, whether or not this member has joined it.
func (n *Node) report(name string) status.Report {
	report := status.Report{
		Name: n.config.Name, Cluster: n.config.Cluster, Election: name,
		Arbiter: n.Kind(), Mode: n.config.Mode, Exclusive: n.config.Mode == ModeQuorum,
		Nominator: election.NextInLine, TTLMs: status.Milliseconds(n.config.TTL), Changes: []status.Change{},
	}
	problems := map[string]string{}
	n.mutex.Lock()
	now := n.now()
	view, disk, twins := n.member.Describe(now, name), n.writer.problem(now), n.member.Twins(now)
	wait, restored := n.member.WaitLeft(now), n.member.RestoredLeft(now)
	if s := n.seats[name]; s != nil && s.nominator != nil {
		report.Nominator = s.nominator.Name
	}
	n.mutex.Unlock()

	links := n.network.Links()
	for _, link := range links {
		problems[link.Name] = link.Cause
	}
	for _, twin := range twins {
		problems[twin.Name] = "a second process under that name"
	}
	for _, peer := range view.Peers {
		if !peer.Heard {
			problems[peer.Name] = cmp.Or(problems[peer.Name], "silent")
		}
		report.Members = append(report.Members, status.Member{
			Name: peer.Name, Address: n.config.Peers[peer.Name], Role: role(peer), Priority: peer.Priority,
			Healthy: peer.Heard && peer.Standing != protocol.Unhealthy, Eligible: peer.Heard && peer.Standing == protocol.Eligible,
			Reachable: peer.Heard, Problem: problems[peer.Name],
			RoundTripMs: milliseconds(peer.RoundTrip), Hears: append([]string{}, peer.Hears...),
		})
	}

	switch {
	case disk != "":
		report.NotReady = disk
	case wait > 0:
		report.NotReady = fmt.Sprintf("started without stored state, so may not vote for another %v", rounded(wait))
	case restored > 0:
		report.NotReady = fmt.Sprintf("honours a grant from before it started, for up to %v more", rounded(restored))
	}
	report.Ready = report.NotReady == ""
	report.Warnings = n.warnings()
	if view.NextInLine != "" {
		report.NextInLine = &view.NextInLine
	}
	if view.Leader != "" {
		report.Leader, report.Token, report.LeaseLeftMs = &view.Leader, new(uint64(view.Token)), milliseconds(view.LeaseLeft)
	} else if report.Reason = whyNoLeader(view, problems, report.Exclusive); disk != "" {
		report.Reason += "; " + disk
	}
	return report
}

func milliseconds(d protocol.Duration) float64 { return status.Milliseconds(time.Duration(d)) }

func rounded(d protocol.Duration) time.Duration {
	return max(time.Millisecond, time.Duration(d).Round(time.Millisecond))
}

func role(peer protocol.PeerDescription) status.Role {
	switch {
	case !peer.Heard:
		return status.Unknown
	case peer.Leads != 0:
		return status.Leader
	case peer.Witness:
		return status.Witness
	case peer.Standing >= protocol.CutOff:
		return status.Candidate
	default:
		return status.Voter
	}
}

// warnings lists what an operator should know, even while there is a leader.
func (n *Node) warnings() []string {
	warnings := []string{}
	switch {
	case n.config.Mode == ModeAvailable:
		warnings = append(warnings, "the available mode gives no exclusion: each side of a partition has a leader, and tokens fence nothing")
	case len(n.config.Peers) == 2:
		warnings = append(warnings, "a cluster of two voters survives no failure, as both make its majority: add a third, which may be a witness")
	}
	n.mutex.Lock()
	now := n.now()
	ttls, disk, twins, full := n.member.PeerTTLs(now), n.writer.problem(now), n.member.Twins(now), n.member.Full()
	n.mutex.Unlock()
	for _, twin := range twins {
		warnings = append(warnings, fmt.Sprintf("two live processes are named %s: this member ignores the one that it hears, as %s hears another; stop one of them",
			twin.Name, twin.Witness))
	}
	if full {
		warnings = append(warnings, fmt.Sprintf("this member has heard of %d elections, which is the limit, and votes in no new one: "+
			"to drop those no longer used, restart each member in turn with an empty data directory", protocol.MaxElections))
	}
	if disk != "" {
		warnings = append(warnings, disk)
	}
	for _, link := range n.network.Links() {
		if ttl := time.Duration(ttls[link.Name]); ttl > n.config.MaxTTL && n.config.Mode == ModeQuorum {
			warnings = append(warnings, fmt.Sprintf("%s uses a TTL of %v, above this member's maximum of %v, and will not get its vote: raise the maximum TTL everywhere first",
				link.Name, ttl, n.config.MaxTTL))
		}
	}
	return warnings
}

// warner logs each warning once, when it appears.
type warner struct {
	next   time.Duration
	logged []string
}

func (w *warner) review(n *Node) {
	now := n.config.Clock()
	if now < w.next {
		return
	}
	warnings := n.warnings()
	for _, warning := range warnings {
		if !slices.Contains(w.logged, warning) {
			n.config.Logger.Warn(warning)
		}
	}
	w.next, w.logged = now+timing.Review(n.config.TTL), warnings
}

var verdictNames = map[lease.Verdict]string{
	lease.Waiting: "waiting", lease.Taken: "taken", lease.Stale: "stale_token",
	lease.TooLong: "ttl_too_long", lease.Released: "released",
}

// Refusals counts the connections and requests that the node refused, by cause.
func (n *Node) Refusals() map[string]uint64 {
	refusals := n.network.Refusals()
	n.mutex.Lock()
	defer n.mutex.Unlock()
	requests := n.member.Refusals()
	for verdict, name := range verdictNames {
		refusals[name] = requests[verdict]
	}
	return refusals
}
