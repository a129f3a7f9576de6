package hustings

import (
	"log/slog"
	"net"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/internal/common/transport"
)

// Config describes one member of a cluster. On loopback only Peers or Join is
// required; a real network also needs a Secret or certificates.
type Config struct {
	// Name is this member's key in Peers. The default is the host name. No two
	// live processes may share one.
	Name string
	// Peers maps the name of every voter, this one included, to its HOST:PORT.
	// A majority must be up: three voters survive one failure and five survive
	// two. The limit is 15. Host names are resolved at every dial. To change the
	// voters, edit this and restart the members in any order.
	Peers map[string]string
	// Join, in place of Peers, has the HOST:PORT of any of the voters; a host name
	// may stand for several. The member may lead but does not vote, so it needs no
	// port and no stable name. It follows a change of voters by itself.
	Join []string
	// Lost names voters that are gone for good, and are no longer in Peers. It lets
	// a change of voters finish when no majority of the old list is left. If they
	// are in fact running behind a partition, there can be two leaders.
	Lost []string
	// Cluster names the cluster, and keeps others out. The default is "default".
	Cluster string

	// Listen is the address to bind. The default is this member's port on all
	// interfaces, or on loopback if every peer is written as loopback.
	Listen string
	// Listener, if set, is used instead of Listen. The node closes it.
	Listener net.Listener

	// Secret is shared by all members, and has at least 16 bytes.
	Secret []byte
	// OtherSecrets are accepted from peers as well, while Secret is being changed.
	OtherSecrets [][]byte
	// CertFile, KeyFile and CAFile are PEM files, used instead of a secret. They
	// are read for each connection, so a renewal needs no restart.
	CertFile, KeyFile, CAFile string
	// Insecure lets anybody who can reach the port join. Without it, a secret or
	// certificates, the node binds and dials only loopback.
	Insecure bool

	// DataDir is where a voter remembers the list of voters and a bound on its
	// tokens. With one on every voter, tokens rise even if wall clocks disagree or
	// step back. It may be emptied, or restored from a backup.
	DataDir string

	// TTL is the length of a lease, and so about the time that it takes to
	// replace a leader that dies. A leader renews ten times in each, and rides
	// out a stall of half of it. The default is 2s; the range is 50ms to 1h.
	TTL time.Duration
	// MaxTTL is the longest lease that this member grants, and how long it waits
	// after a start before it votes. The default is TTL. Until a majority of the
	// voters allow a member's TTL, it leads with the longest that they do.
	MaxTTL time.Duration

	// Mode is what to prefer when no majority can be reached. All members must
	// agree. The default is [ModeQuorum].
	Mode Mode
	// Witness marks a member that only votes: [Election.Lead] is an error.
	Witness bool
	// Logger gets a line for each change, and none while all is steady. The
	// default is [slog.Default]. A handler that blocks holds nothing up: it loses
	// lines, and is told how many.
	Logger *slog.Logger
}

// Mode chooses between no leader and several, when members cannot all talk.
type Mode string

const (
	// ModeQuorum never has two leaders, and has none without a majority.
	ModeQuorum Mode = quorum.ModeQuorum
	// ModeAvailable has a leader in every group that can talk, down to one
	// survivor. It gives no exclusion, and its tokens fence nothing. When groups
	// meet, the lesser leader's work is stopped with [ErrLost].
	ModeAvailable Mode = quorum.ModeAvailable
)

// Start binds the member's port and begins to vote. It waits for no peer. It is
// [Open] with the embedded quorum as the arbiter.
func Start(config Config) (*Node, error) {
	started, err := quorum.Start(quorum.Config{
		Member:  driver.Member{Name: config.Name, TTL: config.TTL, Logger: config.Logger},
		Cluster: config.Cluster, Peers: config.Peers, Join: config.Join, Lost: config.Lost,
		Listen: config.Listen, Listener: config.Listener,
		Security: transport.Security{
			Secret: config.Secret, OtherSecrets: config.OtherSecrets, Insecure: config.Insecure,
			CertFile: config.CertFile, KeyFile: config.KeyFile, CAFile: config.CAFile,
		},
		DataDir: config.DataDir, MaxTTL: config.MaxTTL,
		Mode: string(config.Mode), Witness: config.Witness,
	})
	if err != nil {
		return nil, err
	}
	return Open(started)
}
