// Package config reads a member's settings from flags, HUSTINGS_* variables
// and a YAML file, in that order of precedence. Each setting is declared once,
// as a flag; its variable and its key follow from the flag's name.
package config

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"
)

// Config is everything that a member, or a client of its cluster, is told.
type Config struct {
	Name, Cluster, Election string
	Peers                   Peers
	Join, Lost              Words
	Listen                  string
	Arbiter                 string
	Mode                    string
	Nominator               string

	TTL, MaxTTL, Grace time.Duration
	DataDir            string

	SecretFiles            []string // the first is presented, and all are accepted
	TLSCert, TLSKey, TLSCA string
	Insecure               bool

	Witness          bool
	Priority         int
	PriorityCommand  string
	PriorityInterval time.Duration
	Preempt          bool
	PreemptDelay     time.Duration

	Health Health
	Hooks  Hooks

	Advertise string
	ReadyURL  string
	HTTP      string
	LogFormat string
	LogLevel  slog.Level

	StopTimeout time.Duration
	OnExit      string
	Shards      int // zero for one copy of the command
	MaxLate     time.Duration

	origins map[string]string // by key: where the user gave it
}

// Health says how a member finds out whether it is fit to lead.
type Health struct {
	Command, URL      string
	Interval, Timeout time.Duration
	Threshold         int
}

// Checked reports whether there is a health check.
func (h Health) Checked() bool { return h.Command != "" || h.URL != "" }

// Hooks are shell commands to run when leadership changes.
type Hooks struct {
	Elected, Deposed, NewLeader string
	Timeout                     time.Duration
}

// The values of [Config.OnExit].
const (
	Exit    = "exit"
	Restart = "restart"
)

// Refuse returns an error, with the reason, if the user gave any of the keys.
func (c *Config) Refuse(reason string, keys ...string) error {
	for _, key := range keys {
		if origin, given := c.origins[key]; given {
			return fmt.Errorf("%s cannot be used: %s", origin, reason)
		}
	}
	return nil
}

// DefaultTTL sets the TTL that suits an arbiter, unless the user gave one.
func (c *Config) DefaultTTL(ttl time.Duration) {
	if _, given := c.origins["ttl"]; !given {
		c.TTL = ttl
	}
}

// check refuses settings that contradict each other. What concerns the cluster
// and the lease is for the library to judge.
func (c *Config) check(use Use) error {
	if use == Client {
		return nil
	}
	switch {
	case c.Witness && use != Node:
		return fmt.Errorf(`%s cannot be used with this command: a witness never leads, so start it with "hustings node"`, c.origins["witness"])
	case c.Health.Command != "" && c.Health.URL != "":
		return fmt.Errorf("give %s or %s, not both", c.origins["health-command"], c.origins["health-url"])
	case c.Health.Threshold < 1:
		return fmt.Errorf("%s must be at least 1", c.origins["health-threshold"])
	case c.Health.URL != "" && !isWebAddress(c.Health.URL):
		return fmt.Errorf("%s must be a URL such as http://127.0.0.1:8080/health", c.origins["health-url"])
	case c.ReadyURL != "" && !isWebAddress(c.ReadyURL):
		return fmt.Errorf("%s must be a URL such as http://127.0.0.1:8080/ready", c.origins["ready-url"])
	case use == Cron && c.Mode == "available":
		return fmt.Errorf(`%s cannot be available with "cron": each side of a partition would run every tick`, c.origins["mode"])
	case use == Cron && c.OnExit == Exit && c.origins["on-exit"] == "--on-exit":
		return errors.New(`--on-exit exit cannot be used with "cron", which always goes on to the next tick`)
	}
	if use == Cron && c.origins["max-late"] == "" {
		c.MaxLate = max(10*time.Minute, 3*c.TTL) // a failover must fit
	}
	problems := []error{c.checkShards(use)}
	if c.PriorityCommand != "" {
		problems = append(problems, c.Refuse("the priority comes from "+c.origins["priority-command"], "priority"))
	}
	if !c.Preempt {
		problems = append(problems, c.Refuse("pre-emption is off without --preempt", "preempt-delay"))
	}
	return errors.Join(problems...)
}

// MostShards bounds --shards. One member may be left with them all, and each costs it a guard process.
const MostShards = 1024

// checkShards refuses what means nothing where all members get equal shares.
func (c *Config) checkShards(use Use) error {
	origin, given := c.origins["shards"]
	switch {
	case use == Cron && origin == "--shards":
		return errors.New(`--shards cannot be used with "cron", which runs one copy for each tick`)
	case use != Run: // one file may serve every command
		c.Shards = 0
		return nil
	case !given:
		return nil
	case c.Shards < 1 || c.Shards > MostShards:
		return fmt.Errorf("%s must be from 1 to %d: for more, let each copy of the command serve several", origin, MostShards)
	case c.origins["on-exit"] == "":
		c.OnExit = Restart // one shard's failure must not stop the others
	}
	return errors.Join(
		c.Refuse("with "+origin+" all members get equal shares", "priority", "priority-command", "preempt", "nominator"),
		c.Refuse("with "+origin+" there is no single leader", "on-new-leader", "ready-url"))
}

func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}
