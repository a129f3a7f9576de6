// Package elect runs one node of one election between real processes, over TLS.
// The algorithm is the very code that packages sim and check run: one from the
// catalogue, or your own.
//
// [Run] holds one election. [Keep] replaces each leader that falls silent, but a
// wrong timeout can then make two leaders. For never two, use package hustings.
package elect

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun"
	"github.com/hustings/hustings/topology"
)

// ErrConfig is wrapped by the errors that mean that the node never started: its
// [Config] is wrong, or its port cannot be opened.
var ErrConfig = netrun.ErrConfig

// Config describes one node. Algorithm, Graph, ID and Peers are required.
type Config struct {
	// These describe the election, and must be the same at every node. The
	// algorithm must list its Messages, whose fields must be exported.
	Algorithm  election.Algorithm
	Graph      *topology.Graph
	IDs        []election.ID // by position; nil for 1 to N
	Initiators []election.ID // nil for all
	Diameter   int           // the bound given to processes that need one; 0 for the true diameter

	// ID says which node this is.
	ID election.ID
	// Peers holds the HOST:PORT of this node and of each neighbour, whichever
	// way the link runs. It may hold the other nodes too.
	Peers map[election.ID]string
	// Listen is the address to bind. The default is this node's port, on loopback
	// if its neighbours are all there, and otherwise on all interfaces.
	Listen string
	// Listener, if set, is used in place of Listen. Run closes it.
	Listener net.Listener

	// To go beyond loopback, choose one: a Secret of at least 16 bytes that all
	// nodes share; PEM files, with a certificate that is valid for the node's id or
	// its host; or Insecure, which admits anybody.
	Secret                    []byte
	CertFile, KeyFile, CAFile string
	Insecure                  bool

	// Timeout is how long to wait for a neighbour, at the start or after losing
	// it. The default is 15 seconds.
	Timeout time.Duration
	// MaxDelay is for [Keep]: the longest that a message takes, from which every
	// timeout follows. It must be the same at every node. The default is 250 ms.
	MaxDelay time.Duration
	// Logger hears of links that come and go. By default nothing is logged.
	Logger *slog.Logger
}

// Result is the outcome of an election.
type Result struct {
	// Leader is the id on which every node that took part decided.
	Leader election.ID
	// Absent are the nodes that had not started in time. Only an algorithm for
	// [election.BoundedDelay] on an [election.Complete] network goes ahead without
	// them. They may be cut off rather than dead, and elect a leader of their own.
	Absent []election.ID
	// Messages counts what this node's process sent.
	Messages Messages
}

// Messages counts messages by their [election.Class].
type Messages struct {
	Election, Announce, Control, Total int64
}

// Run takes part in an election. It returns once the algorithm has gone quiet at
// every node, all have decided on the same leader, and no neighbour needs this
// node any more. Otherwise it returns an error that says what went wrong, and
// where. A panic in the algorithm is such an error.
//
// Nodes may start in any order. Links are reliable and FIFO, even if connections
// drop. An algorithm that assumes anything of time runs in lock step, under a
// synchroniser; for an asynchronous one that sets timers, a tick is 10 ms. If the
// algorithm never goes quiet, Run lasts as long as ctx.
func Run(ctx context.Context, config Config) (Result, error) {
	if config.Listener != nil {
		defer config.Listener.Close()
	}
	node, err := config.node()
	if err != nil {
		return Result{}, err
	}
	result, err := netrun.Run(ctx, node)
	if err != nil {
		return Result{}, err
	}
	return Result{Leader: result.Leader, Absent: result.Absent, Messages: Messages(result.Messages)}, nil
}

// Keep takes part in one election after another, until ctx ends, and then returns
// nil. It calls changed, which should not block, each time this node takes another
// to be the leader, with [election.None] while it has none.
//
// The algorithm must be for [election.BoundedDelay] on an [election.Complete]
// network, and its process an [election.Noticer]. Nodes may stop and start at any
// time. Nothing is stored, even by an [election.Durable] process.
func Keep(ctx context.Context, config Config, changed func(leader election.ID)) error {
	if config.Listener != nil {
		defer config.Listener.Close()
	}
	node, err := config.node()
	if err != nil {
		return err
	}
	return netrun.Keep(ctx, node, changed)
}

func (c Config) node() (netrun.Config, error) {
	s, err := instance.New(instance.Config{
		Algorithm: c.Algorithm, Graph: c.Graph, IDs: c.IDs, Initiators: c.Initiators, Diameter: c.Diameter,
	})
	if err != nil {
		return netrun.Config{}, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	return netrun.Config{
		Setup: s, ID: c.ID, Peers: c.Peers, Listen: c.Listen, Listener: c.Listener,
		Security: transport.Security{Secret: c.Secret, CertFile: c.CertFile, KeyFile: c.KeyFile, CAFile: c.CAFile, Insecure: c.Insecure},
		Timeout:  c.Timeout, MaxDelay: c.MaxDelay, Logger: c.Logger,
	}, nil
}
