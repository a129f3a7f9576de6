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
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/status"
)

// snapshot is all that a report is made from, as of one moment.
type snapshot struct {
	protocol.Description
	config    *Config
	nominator string
	charter   lease.Charter
	outdated  []string
	twins     []protocol.Twin
	wait      protocol.Duration
	disk      string
	links     []transport.Link
}

func (n *Node) snapshot(name string) *snapshot {
	s := &snapshot{config: &n.config, nominator: election.NextInLine}
	n.mutex.Lock()
	now, m := n.now(), n.member
	s.Description, s.charter, s.outdated, s.twins = m.Describe(now, name), m.Charter(), m.Outdated(), m.Twins(now)
	s.wait, s.disk = m.WaitLeft(now), n.writer.problem(now)
	if seat := n.seats[name]; seat != nil && seat.nominator != nil {
		s.nominator = seat.nominator.Name
	}
	n.mutex.Unlock()
	s.links = n.network.Links()
	return s
}

// report describes an election, whether or not this member has joined it.
func (n *Node) report(name string) status.Report {
	s := n.snapshot(name)
	report := status.Report{
		Name: n.config.Name, Cluster: n.config.Cluster, Election: name,
		Arbiter: n.Kind(), Mode: n.config.Mode, Exclusive: n.config.Mode == ModeQuorum,
		Nominator: s.nominator, TTLMs: status.Milliseconds(n.config.TTL), Changes: []status.Change{},
		ListsAgree: s.listsAgree(), Terms: s.terms(), Warnings: s.warnings(),
	}
	problems := map[string]string{}
	for _, link := range s.links {
		problems[link.Name] = link.Cause
	}
	for _, twin := range s.twins {
		problems[twin.Name] = "a second process under that name"
	}
	for _, peer := range s.Peers {
		if !peer.Heard {
			problems[peer.Name] = cmp.Or(problems[peer.Name], "silent")
		}
		report.Members = append(report.Members, status.Member{
			Name: peer.Name, Address: peer.Address, Role: s.role(peer), Voter: peer.Voter, Priority: peer.Priority,
			Healthy: peer.Heard && peer.Standing != protocol.Unhealthy, Eligible: peer.Heard && peer.Standing == protocol.Eligible,
			Reachable: peer.Heard, Problem: problems[peer.Name],
			RoundTripMs: milliseconds(peer.RoundTrip), Hears: append([]string{}, peer.Hears...),
		})
	}

	switch {
	case s.disk != "":
		report.NotReady = s.disk
	case s.wait > 0:
		report.NotReady = fmt.Sprintf("just started, so may not vote for another %v", rounded(s.wait))
	case len(n.config.Join) > 0 && !s.Quorum:
		report.NotReady = s.whyNoLeader(problems)
	}
	report.Ready = report.NotReady == ""
	if s.NextInLine != "" {
		report.NextInLine = &s.NextInLine
	}
	if leader := s.Leader; leader.Name != "" {
		report.Leader, report.Token, report.LeaderAddress = &leader.Name, new(uint64(leader.Token)), leader.Address
		report.TTLMs, report.LeaseLeftMs = milliseconds(leader.TTL), milliseconds(s.LeaseLeft)
		return report
	}
	report.Reason = s.whyNoLeader(problems)
	if set := n.surveySet(name); set != nil {
		set.Synced = s.Quorum && s.wait == 0
		report.Shards = []status.Shards{*set}
	}
	if s.disk != "" {
		report.Reason += "; " + s.disk
	}
	if terms := report.Terms; terms != nil && terms.Note != "" {
		report.Reason += "; " + terms.Note
	}
	return report
}

func milliseconds(d protocol.Duration) float64 { return status.Milliseconds(time.Duration(d)) }

func rounded(d protocol.Duration) time.Duration {
	return max(time.Millisecond, time.Duration(d).Round(time.Millisecond))
}

func (s *snapshot) role(peer protocol.PeerDescription) status.Role {
	switch {
	case !peer.Heard:
		return status.Unknown
	case peer.Name == s.Leader.Name:
		return status.Leader
	case peer.Witness:
		return status.Witness
	case peer.Standing >= protocol.CutOff:
		return status.Candidate
	case peer.Voter:
		return status.Voter
	default:
		return status.Observer
	}
}

// warnings lists what an operator should know, even while there is a leader.
func (s *snapshot) warnings() []string {
	warnings := []string{}
	warn := func(format string, words ...any) { warnings = append(warnings, fmt.Sprintf(format, words...)) }
	switch {
	case s.config.Mode == ModeAvailable:
		warn("the available mode gives no exclusion: each side of a partition has a leader, and tokens fence nothing")
	case len(s.config.Peers) == 2:
		warn("a cluster of two voters survives no failure, as both make its majority: add a third, which may be a witness")
	}
	for _, twin := range s.twins {
		warn("two live processes are named %s: this member ignores the one that it hears, as %s hears another; stop one of them", twin.Name, twin.Witness)
	}
	if len(s.outdated) > 0 {
		warn("%s must be upgraded: this release cannot talk to the one that is running there", list(s.outdated))
	}
	if terms := s.terms(); terms != nil && terms.Note != "" {
		warn("%s", terms.Note)
	}
	for _, peer := range s.Peers {
		switch {
		case peer.Stance == nil || peer.Stance.Own.TTL == 0:
		case s.dropped(peer.Name):
			warn("%s is no longer a voter: stop it, or restart it with --join", peer.Name)
		case peer.Full:
			warn("%s carries %d elections and keys, which is the limit, and takes on no more until some are closed", peer.Name, protocol.MaxElections)
		case slices.Contains(s.config.Lost, peer.Name):
			warn("%s is called lost, but is running: take it out of --lost", peer.Name)
		}
	}
	for _, link := range s.links {
		if link.AddressFault != "" {
			warn("%s is in touch only because it dialled this member: its address here, %s, is dead (%s), and its own settings say %s",
				link.Name, link.Address, link.AddressFault, link.OwnAddress)
		}
	}
	if s.disk != "" {
		warn("%s", s.disk)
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
	warnings := n.snapshot("").warnings()
	for _, warning := range warnings {
		if !slices.Contains(w.logged, warning) {
			n.config.Logger.Warn(warning)
		}
	}
	w.next, w.logged = now+timing.Review(n.config.TTL), warnings
}

var verdictNames = map[lease.Verdict]string{
	lease.Waiting: "waiting", lease.Taken: "taken", lease.Stale: "stale_token",
	lease.TooLong: "ttl_too_long", lease.Late: "released",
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
