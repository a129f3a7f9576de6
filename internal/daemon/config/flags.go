package config

import (
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/election"
)

// The commands that read a config. Each has the flags of those before it.
const (
	Client Use = iota // status and resign
	Node
	Campaign
	Run
	Cron
)

// Use is the kind of command that a config is read for.
type Use int

// Nominators are the values of [Config.Nominator].
var Nominators = []string{election.NextInLine, "bully", "bully-direct", "candidate-ordinary", "invitation", "ring-list"}

func (c *Config) clientFlags(flags *pflag.FlagSet) {
	flags.Var(&c.Peers, "peers", "every voter, as `NAME=HOST:PORT,...`")
	flags.Var(&c.Join, "join", "in place of --peers, any of the voters, as `HOST:PORT,...`: this member may lead, but does not vote and needs no port")
	flags.StringVar(&c.Cluster, "cluster", "default", "the cluster's `name`")
	c.Election = "default"
	flags.Var(&sole{value: &c.Election}, "election", "the election's `name`")
	flags.StringArrayVar(&c.SecretFiles, "secret-file", nil, "the `file` with the cluster's secret; repeat it to accept another during a rotation")
	flags.StringVar(&c.TLSCert, "tls-cert", "", "a certificate `file`, in place of a secret")
	flags.StringVar(&c.TLSKey, "tls-key", "", "the `file` with that certificate's key")
	flags.StringVar(&c.TLSCA, "tls-ca", "", "the `file` with the authority that signs the members' certificates")
	flags.BoolVar(&c.Insecure, "insecure", false, "go beyond loopback with no secret and no certificate")
	flags.StringVar(&c.Arbiter, "arbiter", "", "a `URL`, etcd://HOST:PORT[,...], kubernetes://NAMESPACE or postgres://USER@HOST/DATABASE, in place of --peers (hustings-fleet only)")
}

func (c *Config) nodeFlags(flags *pflag.FlagSet) {
	host, _ := os.Hostname() // without one, the empty name is refused later
	flags.StringVar(&c.Name, "name", host, "this member's `name` (default the host name)")
	flags.Lookup("name").DefValue = "" // the help is the same on every machine
	flags.StringVar(&c.Listen, "listen", "", "the `address` to bind (default this member's port; on loopback if every peer is)")
	flags.StringVar(&c.DataDir, "data-dir", "", "the `directory` where a voter stores its promises")
	flags.Var(&c.Lost, "lost", "voters that are gone for good, as `NAME,...`, when no majority of the old list is left")
	durationVar(flags, &c.TTL, "ttl", driver.DefaultTTL, "how long a lease lasts; an --arbiter may have its own default")
	durationVar(flags, &c.MaxTTL, "max-ttl", 0, "the longest lease that this member grants (default the TTL)")
	durationVar(flags, &c.Grace, "grace", 0, "how long before a lease ends its work is told to stop (default TTL/4)")
	choiceVar(flags, &c.Mode, "mode", "whether a leader needs a majority, or each partition has one", "quorum", "available")
	choiceVar(flags, &c.Nominator, "nominator", "the algorithm that picks a successor", Nominators...)

	flags.BoolVar(&c.Witness, "witness", false, "vote, but never lead")
	flags.Var((*integer)(&c.Priority), "priority", "this member's rank: the higher leads")
	flags.StringVar(&c.PriorityCommand, "priority-command", "", "a shell `command` that prints the priority")
	durationVar(flags, &c.PriorityInterval, "priority-interval", time.Second, "how often the priority command runs")
	flags.BoolVar(&c.Preempt, "preempt", false, "when leading, hand over to a member of higher priority")
	c.PreemptDelay = 10 * time.Second
	flags.Var(&duration{value: &c.PreemptDelay, mayBeZero: true}, "preempt-delay", "how long that member must have been eligible")

	flags.StringVar(&c.Health.Command, "health-command", "", "a shell `command` that exits 0 while this member is fit to lead")
	flags.StringVar(&c.Health.URL, "health-url", "", "a `URL` that answers 2xx while this member is fit to lead")
	durationVar(flags, &c.Health.Interval, "health-interval", time.Second, "how often health is checked")
	durationVar(flags, &c.Health.Timeout, "health-timeout", 5*time.Second, "the time limit of a health check or a priority command")
	c.Health.Threshold = 3
	flags.Var((*integer)(&c.Health.Threshold), "health-threshold", "how many results in a row change this member's health")

	flags.StringVar(&c.Hooks.Elected, "on-elected", "", "a shell `command` to run when this member is elected")
	flags.StringVar(&c.Hooks.Deposed, "on-deposed", "", "a shell `command` to run when its tenure has ended")
	flags.StringVar(&c.Hooks.NewLeader, "on-new-leader", "", "a shell `command` to run when any member is elected")
	durationVar(flags, &c.Hooks.Timeout, "hook-timeout", 30*time.Second, "the time limit of a hook")

	flags.StringVar(&c.Advertise, "advertise", "", "where this member serves, as `text` that is published while it leads")
	flags.StringVar(&c.ReadyURL, "ready-url", "", "a `URL` that must answer 2xx on the leader before /leader answers 200")
	flags.StringVar(&c.HTTP, "http", "", "the `address` of the HTTP API (default off)")
	choiceVar(flags, &c.LogFormat, "log-format", "the form of the log", "text", "json")
	flags.Var((*level)(&c.LogLevel), "log-level", "the least `level` that is logged: debug, info, warn or error")
}

func (c *Config) campaignFlags(flags *pflag.FlagSet) {
	durationVar(flags, &c.StopTimeout, "stop-timeout", 30*time.Second, "how long a voluntary stop waits for the work to end")
}

func (c *Config) runFlags(flags *pflag.FlagSet) {
	choiceVar(flags, &c.OnExit, "on-exit", "what follows when the command exits by itself", Exit, Restart)
	flags.Var((*integer)(&c.Shards), "shards", "spread this `many` copies of the command evenly over the members")
}

func (c *Config) cronFlags(flags *pflag.FlagSet) {
	flags.Var(&duration{value: &c.MaxLate, mayBeZero: true}, "max-late", "how late a missed tick may still be run (default 10m, or three TTLs if that is longer)")
}
