package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun"
	"github.com/hustings/hustings/internal/lab/netrun/spawn"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/trace"
)

type electCommand struct {
	setup   *setupFlags
	timeout time.Duration
	asJSON  bool

	keepRunning bool
	maxDelay    time.Duration

	local, narrate, child bool
	trace                 string
	html                  htmlFlag

	id                 int64
	peers              config.Peers
	listen, secretFile string
	security           transport.Security
}

// Elect returns the command that holds one election between real processes.
func Elect() *cobra.Command {
	c := &electCommand{}
	cmd := &cobra.Command{
		Use:   "elect ALGO {--local | --id ID --peers ID=HOST:PORT,...}",
		Short: "Hold one election between real processes",
		Long: `Hold one election, with each node a process that talks over TLS to its
neighbours alone. The algorithm is the same code that "hustings sim" runs.

--local starts every node on this machine, and judges the run as sim does.
--id runs one node, which prints the leader and exits. Give every node the same
algorithm and setup; they may start in any order. Without --topology, the network
has one node for each of the peers.

With --keep-running the nodes stay, and replace each leader that is killed, until
they are interrupted. That takes an algorithm for complete graphs with crashes.

The exit code is 0 if all agree on a leader, 1 if not, and 2 for bad input.`,
		Example: `  hustings elect hs --local
  hustings elect ghs --topology grid:4x4 --local --trace run.jsonl
  hustings elect bully --local --keep-running
  hustings elect lcr --id 1 --peers 1=127.0.0.1:7401,2=127.0.0.1:7402,3=127.0.0.1:7403`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	c.setup = addSetupFlags(cmd, resolve.DefaultNodes)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&c.local, "local", false, "start a process for each node, on loopback")
	flags.BoolVar(&c.narrate, "narrate", false, "with --local: tell the run step by step")
	flags.StringVar(&c.trace, "trace", "", "with --local: write the run to a `FILE`, as JSON Lines in causal order")
	c.html.declare(flags, "with --local: write the run")
	flags.Int64Var(&c.id, "id", 0, "run only the node with this `ID`")
	flags.Var(&c.peers, "peers", "the addresses of this node and its neighbours, or of all, as `ID=HOST:PORT,...`")
	flags.StringVar(&c.listen, "listen", "", "the `ADDRESS` to bind (default: this node's port)")
	flags.StringVar(&c.secretFile, "secret-file", "", "the `FILE` with the secret that all nodes share")
	flags.StringVar(&c.security.CertFile, "tls-cert", "", "a certificate `FILE`, in place of a secret")
	flags.StringVar(&c.security.KeyFile, "tls-key", "", "the `FILE` with that certificate's key")
	flags.StringVar(&c.security.CAFile, "tls-ca", "", "the `FILE` with the authority that signs the nodes' certificates")
	flags.BoolVar(&c.security.Insecure, "insecure", false, "go beyond loopback with no secret and no certificate")
	flags.DurationVar(&c.timeout, "timeout", netrun.DefaultTimeout, "how long to wait for a neighbour")
	flags.BoolVar(&c.keepRunning, "keep-running", false, "stay after the election, and hold another whenever the leader falls silent")
	flags.DurationVar(&c.maxDelay, "max-delay", netrun.DefaultMaxDelay, "with --keep-running: the longest that a message takes")
	flags.BoolVar(&c.asJSON, "json", false, "print the result as JSON")
	flags.BoolVar(&c.child, "child", false, "be one of the processes of --local")
	flags.Lookup("child").Hidden = true
	return cmd
}

func (c *electCommand) run(cmd *cobra.Command, args []string) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	switch {
	case c.child:
		return spawn.Serve(ctx, cmd.InOrStdin(), cmd.OutOrStdout())
	case len(args) == 0:
		return errors.New(`name an algorithm, as in "hustings elect hs --local"; "hustings list" shows them all`)
	case c.timeout <= 0:
		return errors.New("--timeout must be positive")
	case c.maxDelay <= 0:
		return errors.New("--max-delay must be positive")
	case cmd.Flags().Changed("max-delay") && !c.keepRunning:
		return errors.New("--max-delay is for --keep-running: a single election assumes nothing of delays")
	case c.keepRunning && slices.ContainsFunc([]string{"trace", "narrate", "html"}, cmd.Flags().Changed):
		return refuseFlags(cmd, "--keep-running", "trace", "narrate", "html")
	case c.local:
		if err := refuseFlags(cmd, "--local", "id", "peers", "listen", "secret-file", "tls-cert", "tls-key", "tls-ca", "insecure"); err != nil {
			return err
		}
		return c.runLocal(ctx, cmd, args[0])
	case !cmd.Flags().Changed("id") || len(c.peers) == 0:
		return errors.New("give --local to run every node here, or --id and --peers to run one")
	default:
		if err := refuseFlags(cmd, "--id", "trace", "narrate", "html"); err != nil {
			return err
		}
		return c.runNode(ctx, cmd, args[0])
	}
}

func refuseFlags(cmd *cobra.Command, form string, names ...string) error {
	if i := slices.IndexFunc(names, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("%s takes no --%s", form, names[i])
	}
	return nil
}

func (c *electCommand) runLocal(ctx context.Context, cmd *cobra.Command, name string) (err error) {
	s, err := c.setup.resolve(cmd, name, sizeLimit{spawn.MaxNodes, "run on one machine"})
	if err != nil {
		return err
	}
	if err := spawn.Check(s); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return exit.With(exit.Failed, err)
	}
	local := spawn.Config{Spec: c.setup.spec, Setup: s, Command: []string{self, cmd.Name(), "--child"}, Timeout: c.timeout, MaxDelay: c.maxDelay}
	if c.keepRunning {
		return c.keepLocal(ctx, cmd, local)
	}
	var sinks trace.Sinks
	if c.narrate && c.asJSON {
		sinks = append(sinks, trace.NewNarrator(cmd.ErrOrStderr()))
	} else if c.narrate {
		sinks = append(sinks, trace.NewNarrator(cmd.OutOrStdout()))
	}
	if c.trace != "" {
		file, createErr := createOutput(c.trace, c.setup.spec.Topology)
		if createErr != nil {
			return createErr
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		sinks = append(sinks, trace.NewWriter(file))
	}
	if c.html.wanted() {
		sinks = append(sinks, &c.html.scene)
	}
	if len(sinks) > 0 {
		local.Trace = sinks
	}
	report, err := spawn.Run(ctx, local)
	if err != nil {
		return exit.With(exit.Failed, err)
	}
	// The result is printed even if the page cannot be written.
	verdict := printReport(cmd.OutOrStdout(), report, c.asJSON)
	return cmp.Or(c.html.writeRun(c.setup.spec.Topology, report), verdict)
}

// nodeReport is what --id prints with --json.
type nodeReport struct {
	OK       bool              `json:"ok"`
	ID       election.ID       `json:"id"`
	Leader   *election.ID      `json:"leader"`
	Absent   []election.ID     `json:"absent"`
	Messages instance.Messages `json:"messages"`
	Error    string            `json:"error,omitempty"`
}

func (c *electCommand) runNode(ctx context.Context, cmd *cobra.Command, name string) error {
	node, err := c.nodeConfig(cmd, name)
	if err != nil {
		return err
	}
	if node.MaxDelay = c.maxDelay; c.keepRunning {
		return c.keepNode(ctx, cmd, node)
	}
	result, err := netrun.Run(ctx, node)
	if errors.Is(err, netrun.ErrConfig) {
		return err
	}
	report := nodeReport{OK: err == nil, ID: node.ID, Absent: append([]election.ID{}, result.Absent...), Messages: result.Messages}
	if err == nil {
		report.Leader = &result.Leader
	} else {
		report.Error, err = err.Error(), exit.With(exit.Failed, err)
	}
	if len(result.Absent) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: the election went ahead without %s\n", instance.List(result.Absent))
	}
	switch {
	case c.asJSON:
		return cmp.Or(err, json.NewEncoder(cmd.OutOrStdout()).Encode(report))
	case err == nil:
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "leader", result.Leader)
	}
	return err
}

func (c *electCommand) nodeConfig(cmd *cobra.Command, name string) (node netrun.Config, err error) {
	node = netrun.Config{ID: election.ID(c.id), Peers: map[election.ID]string{}, Listen: c.listen, Security: c.security, Timeout: c.timeout}
	for _, peer := range c.peers.Names() {
		id, err := strconv.ParseInt(peer, 10, 64)
		if err != nil || id <= 0 || node.Peers[election.ID(id)] != "" {
			return node, fmt.Errorf("--peers: %q is not an id: each must be a different positive number", peer)
		}
		node.Peers[election.ID(id)] = c.peers[peer]
	}
	spec := &c.setup.spec
	if c.setup.nodes = len(node.Peers); spec.Topology == "" && spec.IDs == "" {
		spec.IDs = strings.ReplaceAll(strings.Trim(fmt.Sprint(slices.Sorted(maps.Keys(node.Peers))), "[]"), " ", ",")
	}
	if node.Setup, err = c.setup.resolve(cmd, name, sizeLimit{netrun.MaxNodes, "run between real processes"}); err != nil {
		return node, err
	}
	node.Options = map[string]string{"wave": spec.Wave, "traversal": spec.Traversal, "succession": spec.Succession, "candidates": spec.Candidates}
	if c.secretFile != "" {
		node.Security.Secret, err = config.ReadSecret(c.secretFile)
	}
	return node, err
}
