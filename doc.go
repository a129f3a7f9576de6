// Package hustings elects one leader among a handful of processes, with no
// coordinator to run.
//
// Every process calls [Start] with the same list of peers, joins an [Election]
// and calls [Election.Lead]. The best of them asks for a lease, and leads once a
// majority has granted it. If the leader cannot renew, its work is told to stop
// before the lease ends, and the next in line takes over the moment it has.
//
// Two tenures of one election never overlap, whatever the network does, so long
// as member names are unique and clocks run within 1% of their true rate. Each
// tenure has a larger [Tenure.Token] than the last, with which a database or
// another resource can refuse a deposed leader that was paused in mid-step.
// docs/internals/guarantees.md in the repository gives the full terms.
//
// Package hustingshttp serves the status and the dashboard, and forwards requests to
// the leader. Package hustingsprom has the metrics, and package hustingstest runs a
// cluster in memory, for tests.
package hustings
