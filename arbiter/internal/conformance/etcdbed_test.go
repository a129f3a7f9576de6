//go:build servers && linux

package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/etcd"
)

var etcdProgram = flag.String("etcd", "etcd", "the etcd server to test on")

type etcdServer struct {
	*server
	address string // or several, with commas
}

// launchEtcd starts a cluster, and does not wait for it.
func launchEtcd(tb testing.TB, size int, scheme string, flags ...string) []etcdServer {
	var peers []string
	for i := range size {
		peers = append(peers, fmt.Sprintf("%d=http://%s", i, reserveAddress(tb)))
	}
	var servers []etcdServer
	for _, named := range peers {
		name, peer, _ := strings.Cut(named, "=")
		address := reserveAddress(tb)
		servers = append(servers, etcdServer{startServer(tb, append([]string{
			*etcdProgram, "--name", name, "--data-dir", tb.TempDir(),
			"--listen-client-urls", scheme + "://" + address, "--advertise-client-urls", scheme + "://" + address,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", strings.Join(peers, ","),
		}, flags...)...), address})
	}
	return servers
}

func startEtcd(tb testing.TB, flags ...string) etcdServer {
	s := launchEtcd(tb, 1, "http", flags...)[0]
	s.await(tb, clientv3.Config{})
	return s
}

func (s etcdServer) await(tb testing.TB, config clientv3.Config) *clientv3.Client {
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	defer cancel()
	client := s.client(tb, config)
	if _, err := client.Get(ctx, "ready"); err != nil {
		tb.Fatalf("etcd did not start: %v", err)
	}
	return client
}

func (s etcdServer) client(tb testing.TB, config clientv3.Config) *clientv3.Client {
	config.Endpoints, config.Logger = strings.Split(s.address, ","), zap.NewNop()
	client := must(clientv3.New(config))
	tb.Cleanup(func() { client.Close() })
	return client
}

// Backup copies the data directory, so that the cluster's id gives no restore away.
// Then it adds to the revision more than any restart will.
func (s etcdServer) Backup() (restore func()) {
	live, copied := s.arguments[slices.Index(s.arguments, "--data-dir")+1], s.tb.TempDir()
	check := func(errs ...error) {
		if err := errors.Join(errs...); err != nil {
			panic(err)
		}
	}
	copyPart := func(part string) error {
		return os.CopyFS(filepath.Join(copied, part), os.DirFS(filepath.Join(live, part)))
	}
	// The log is large, but only grows, so the server need not stand still for it.
	check(s.cmd.Process.Signal(syscall.SIGSTOP), copyPart("member/snap"), s.cmd.Process.Signal(syscall.SIGCONT), copyPart("member/wal"))
	client := s.client(s.tb, clientv3.Config{})
	for range 100 {
		must(client.Put(s.tb.Context(), "padding", ""))
	}
	return func() {
		s.kill()
		check(os.RemoveAll(live), os.Rename(copied, live))
		s.launch()
	}
}

// etcdBed is a prefix of its own on a server.
type etcdBed struct {
	cables
	etcdServer
	tb     testing.TB
	prefix string
	admin  *clientv3.Client
	config clientv3.Config // for the members started from now on
	tally  tally
}

func (s etcdServer) bed(tb testing.TB) *etcdBed {
	return &etcdBed{etcdServer: s, tb: tb, prefix: "/" + rand.Text() + "/", admin: s.client(tb, clientv3.Config{})}
}

func (b *etcdBed) connect(name string) *clientv3.Client {
	config := b.config
	config.DialOptions = append([]grpc.DialOption{
		grpc.WithContextDialer(b.of(name).dial), grpc.WithChainUnaryInterceptor(b.count),
	}, config.DialOptions...)
	return b.client(b.tb, config)
}

func (b *etcdBed) Start(name string, log *slog.Logger) *hustings.Node {
	return must(etcd.New(b.connect(name), etcd.Config{Name: name, Prefix: b.prefix, TTL: ttl, Logger: log})).Node
}

// intercept has the members started from now on pass each call through around.
func (b *etcdBed) intercept(around func(method string, reply any, call func() error) error) {
	b.config.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, method string, request, reply any, on *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
			return around(method[strings.LastIndex(method, "/")+1:], reply, func() error { return invoke(ctx, method, request, reply, on, options...) })
		})}
}

func (b *etcdBed) count(ctx context.Context, method string, request, reply any, on *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if read, ok := request.(*etcdserverpb.RangeRequest); !ok {
		b.tally.writes.Add(1)
	} else if read.Limit != 1 { // renewals and checks read the first key alone
		b.tally.reads.Add(1)
	}
	return invoke(ctx, method, request, reply, on, options...)
}

func (b *etcdBed) counted() *tally { return &b.tally }

func (b *etcdBed) flags() []string {
	return []string{"--arbiter", "etcd://" + b.address, "--etcd-prefix", b.prefix, "--election", subject}
}
