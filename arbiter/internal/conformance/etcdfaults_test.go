//go:build servers && linux

package conformance

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/etcd"
	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/status"
)

func TestEtcdRestores(t *testing.T) {
	t.Parallel()
	drivertest.RunRestores(t, func(tb testing.TB) drivertest.Restorable { return startEtcd(tb).bed(tb) })
}

// lossy is a watch that works, but for deletions.
type lossy struct{ grpc.ClientStream }

func (l lossy) RecvMsg(message any) error {
	err := l.ClientStream.RecvMsg(message)
	if batch, ok := message.(*etcdserverpb.WatchResponse); ok {
		batch.Events = slices.DeleteFunc(batch.Events, func(event *mvccpb.Event) bool { return event.Type == clientv3.EventTypeDelete })
	}
	return err
}

var etcdFaultSuite = map[string]func(*drivertest.Fleet, *etcdBed){
	"ALostEventIsMadeGood": func(f *drivertest.Fleet, b *etcdBed) {
		b.config.DialOptions = []grpc.DialOption{grpc.WithChainStreamInterceptor(
			func(ctx context.Context, kind *grpc.StreamDesc, on *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
				stream, err := open(ctx, kind, on, method, options...)
				return lossy{stream}, err
			})}
		f.Elect("a", "b").Withdraw()
		f.NextIs("b")
	},
	"ResignWaitsForALiveSuccessor": func(f *drivertest.Fleet, b *etcdBed) {
		first := f.Elect("a")
		f.Campaign(f.Join("b", hustings.WithTTL(3*ttl))) // so that its place outlasts the command's start
		f.AwaitLine(first, "b")
		f.Campaign(f.Join("c"))
		f.AwaitLine(first, "c")
		f.Cut("b")
		defer f.Heal("b")
		output, _ := command(f, append([]string{"resign"}, b.flags()...)...)
		mentions(f, output, fmt.Sprint("a resigned; c leads with token ", f.NextIs("c").Token()))
	},
	"AKeyOfTheFirstReleaseIsReadAndAskedToResign": func(f *drivertest.Fleet, b *etcdBed) {
		lease := must(b.admin.Grant(f.Context(), 60)).ID
		put := must(b.admin.Put(f.Context(), fmt.Sprintf("%s%s/%x", b.prefix, subject, lease), "old", clientv3.WithLease(lease)))
		m := f.Campaign(f.Join("a"))
		f.Until(m, "old leads", func(r status.Report) bool {
			return r.Leader != nil && *r.Leader == "old" && *r.Token == uint64(put.Header.Revision) && r.NextInLine != nil
		})
		go func() {
			<-b.admin.Watch(f.Context(), b.prefix+subject+fmt.Sprintf("/%x", lease), clientv3.WithRev(put.Header.Revision+1))
			_, _ = b.admin.Revoke(f.Context(), lease) // or else the command fails
		}()
		output, _ := command(f, append([]string{"resign"}, b.flags()...)...)
		mentions(f, output, "old resigned; a leads")
	},
	"TheProxyIsRefusedAndUnharmed": func(f *drivertest.Fleet, b *etcdBed) {
		first := f.Elect("a")
		address := reserveAddress(f)
		proxy := etcdServer{startServer(f, *etcdProgram, "grpc-proxy", "start", "--endpoints", b.address, "--listen-addr", address, "--data-dir", f.TempDir()), address}
		client := proxy.await(f, clientv3.Config{})
		b.etcdServer = proxy
		behind := f.Join("b")
		mentions(f, fmt.Sprint(behind.Lead(f.Context(), nil)), "grpc-proxy", "etcd gateway")
		f.Lasts(first, 2*ttl)
		f.Hears(behind, first)
		ctx, cancel := context.WithTimeout(f.Context(), patience)
		defer cancel()
		_, err := client.Get(ctx, "ready")
		f.Must(err)
	},
}

func TestEtcdCompactionAtTheLeadersLeaving(t *testing.T) {
	t.Parallel()
	b := startEtcd(t).bed(t)
	f := drivertest.NewFleet(t, b)
	first := f.Elect("a")
	f.Hears(f.Campaign(f.Join("b", hustings.WithTTL(5*ttl))), first)
	f.AwaitLine(first, "b")
	f.Cut("b")
	f.Must(first.Close())
	must(b.admin.Compact(f.Context(), must(b.admin.Get(f.Context(), "now")).Header.Revision, clientv3.WithCompactPhysical()))
	f.Heal("b")
	f.NextIs("b")
}

func TestEtcdLoginsAreRenewed(t *testing.T) {
	t.Parallel()
	certificate, key := selfSigned()
	block, _ := pem.Decode(certificate)
	public := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.ParseCertificate(block.Bytes)).RawSubjectPublicKeyInfo})
	expiring := fmt.Sprintf("jwt,pub-key=%s,priv-key=%s,sign-method=ES256,ttl=3s", writeFile(t, "public", public), writeFile(t, "key", key))
	elect := func(t *testing.T, tokens string) (*drivertest.Fleet, *etcdBed) {
		t.Parallel()
		b := startEtcd(t, "--auth-token", tokens, "--bcrypt-cost", "4").bed(t)
		enableUsers(t, b.admin, b.prefix+subject+"/")
		b.config.Username, b.config.Password = "writer", password
		return drivertest.NewFleet(t, b), b
	}
	t.Run("WhenTheyExpire", func(t *testing.T) {
		f, _ := elect(t, expiring)
		first := f.Elect("a", "b")
		f.Lasts(first, 4*ttl)
		first.Withdraw()
		second := f.NextIs("b")
		mentions(t, fmt.Sprint(second.Claim(f.Context(), second.Since)), subject+`.claim"`, "permission denied")
	})
	t.Run("WhenTheServerForgetsThem", func(t *testing.T) {
		f, b := elect(t, "simple")
		first := f.Elect("a", "b")
		f.Lasts(first, ttl)
		b.kill()
		f.Stopped(first, hustings.ErrLost)
		first.Withdraw()
		b.launch()
		f.NextIs("b")
	})
}

func TestEtcdMayChangeItsLeaderUnderTheDefaultTTL(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			// Elections that take from 1.5 to 3 s, half as long again as usual.
			servers := launchEtcd(t, 3, "http", "--election-timeout", "1500", "--heartbeat-interval", "150")
			var addresses []string
			for _, s := range servers {
				s.await(t, clientv3.Config{})
				addresses = append(addresses, s.address)
			}
			b := etcdServer{address: strings.Join(addresses, ",")}.bed(t)
			f := drivertest.NewFleet(t, b)
			node := must(etcd.New(b.connect("a"), etcd.Config{Name: "a", Prefix: b.prefix, Logger: f.Logger}))
			defer node.Close()
			f.Campaign(&drivertest.Member{Election: must(node.Election(subject)), Name: "a"})
			first := f.Next()
			leader := slices.IndexFunc(servers, func(s etcdServer) bool {
				state := must(b.admin.Status(f.Context(), s.address))
				return state.Leader == state.Header.MemberId
			})
			f.Must(servers[leader].cmd.Process.Signal(signal))
			f.Lasts(first, first.Lease().Grant().TTL)
		})
	}
}

func TestEtcdCommandHasTheLibrarysDefaultTTL(t *testing.T) {
	t.Parallel()
	b := startEtcd(t).bed(t)
	program := startServer(t, slices.Concat([]string{must(os.Executable()), "node", "--log-format", "json"}, b.flags())...)
	var started struct{ TTL string }
	drivertest.Eventually(t, "the member has started", func() bool {
		for line := range strings.Lines(string(must(os.ReadFile(program.log.Name())))) {
			_ = json.Unmarshal([]byte(line), &started) // the last line may be half written
		}
		return started.TTL != ""
	})
	if started.TTL != "10s" {
		t.Errorf("the TTL is %s", started.TTL)
	}
}
