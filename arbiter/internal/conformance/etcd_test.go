//go:build servers && linux

package conformance

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"google.golang.org/grpc"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/etcd"
	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/status"
)

func TestEtcd(t *testing.T) {
	t.Parallel()
	shared := startEtcd(t)
	conform(t, func(tb testing.TB) remoteBed { return shared.bed(tb) })
	each(t, etcdSuite, shared.bed)
	each(t, etcdServerSuite, func(tb testing.TB) *etcdBed { return startEtcd(tb).bed(tb) })
	each(t, etcdFaultSuite, shared.bed)
}

func (b *etcdBed) head() *mvccpb.KeyValue {
	return must(b.admin.Get(b.tb.Context(), b.prefix+subject+"/", clientv3.WithFirstCreate()...)).Kvs[0]
}

// stallWatches has the members started from now on hear nothing from the watches
// that are open when stall is called.
func (b *etcdBed) stallWatches() (stall func()) {
	generation := new(atomic.Int64)
	b.config.DialOptions = []grpc.DialOption{grpc.WithChainStreamInterceptor(
		func(ctx context.Context, kind *grpc.StreamDesc, on *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
			stream, err := open(ctx, kind, on, method, options...)
			if born := generation.Load(); err == nil && kind.StreamName == "Watch" {
				stream = stalling{stream, func() bool { return generation.Load() != born }}
			}
			return stream, err
		})}
	return func() { generation.Add(1) }
}

type stalling struct {
	grpc.ClientStream
	stalled func() bool
}

func (s stalling) RecvMsg(message any) error {
	for {
		if err := s.ClientStream.RecvMsg(message); err != nil || !s.stalled() {
			return err
		}
	}
}

var etcdSuite = map[string]func(*drivertest.Fleet, *etcdBed){
	"TheTokenIsTheCreateRevision": func(f *drivertest.Fleet, b *etcdBed) {
		first := f.Elect("a", "b")
		if head := b.head(); uint64(head.CreateRevision) != first.Token() || string(head.Value) != "a" {
			f.Errorf("the token is %d, and the first key is %v", first.Token(), head)
		}
	},
	"ARenewalNeedsTheKey": func(f *drivertest.Fleet, b *etcdBed) {
		stall := b.stallWatches()
		first := f.Elect("a")
		head := b.head()
		stall()
		must(b.admin.Delete(f.Context(), string(head.Key)))
		must(b.admin.KeepAliveOnce(f.Context(), clientv3.LeaseID(head.Lease))) // still succeeds
		reads := b.tally.reads.Load()
		f.Stopped(first, hustings.ErrLost)
		if b.tally.reads.Load() != reads {
			f.Error("the renewals went on until the watch was replaced")
		}
		f.Is(first.Check(), hustings.ErrLost)
		f.NextIs("a")
	},
	"ARenewalAcrossRaftTermsDoesNotCount": func(f *drivertest.Fleet, b *etcdBed) {
		var deposed atomic.Bool
		b.intercept(func(_ string, reply any, call func() error) error {
			err := call()
			if read, ok := reply.(*etcdserverpb.RangeResponse); ok && err == nil && deposed.Load() {
				read.Header.RaftTerm++
			}
			return err
		})
		first := f.Elect("a")
		deposed.Store(true)
		f.Stopped(first, hustings.ErrLost)
		deposed.Store(false)
		f.NextIs("a")
	},
	"TheLeaseCountsFromTheSend": func(f *drivertest.Fleet, b *etcdBed) {
		const delay = ttl / 8
		b.intercept(func(_ string, _ any, call func() error) error {
			defer time.Sleep(delay)
			return call()
		})
		if left := f.Elect("a").Remaining(); left > ttl-delay {
			f.Errorf("%v is left of a lease whose answer took %v", left, delay)
		}
	},
	"ARevocationEndsTheTenureAtOnce": func(f *drivertest.Fleet, b *etcdBed) {
		first := f.Elect("a")
		must(b.admin.Revoke(f.Context(), clientv3.LeaseID(b.head().Lease)))
		f.Stopped(first, hustings.ErrLost)
		f.Is(first.Check(), hustings.ErrLost)
		f.NextIs("a")
	},
	"ACandidateThatLosesItsPlaceQueuesAgain": func(f *drivertest.Fleet, b *etcdBed) {
		first := f.Elect("a", "b", "c")
		second := must(b.admin.Get(f.Context(), b.prefix, clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))).Kvs[1]
		must(b.admin.Delete(f.Context(), string(second.Key)))
		f.AwaitNext(first, "c")
		f.AwaitLine(first, "b")
	},
	"LostAnswersLeaveOneKey": func(f *drivertest.Fleet, b *etcdBed) {
		var lost sync.Map
		b.intercept(func(method string, _ any, call func() error) error {
			err := call()
			if _, before := lost.LoadOrStore(method, true); !before {
				return rpctypes.ErrGRPCTimeout
			}
			return err
		})
		first := f.Elect("a")
		if all := must(b.admin.Get(f.Context(), b.prefix, clientv3.WithPrefix())).Kvs; len(all) != 1 || uint64(all[0].CreateRevision) != first.Token() {
			f.Errorf("the token is %d, and the keys are %v", first.Token(), all)
		}
		first.Resign()
		f.NextIs("a")
	},
	"ASilentWatchIsReplaced": func(f *drivertest.Fleet, b *etcdBed) {
		stall := b.stallWatches()
		first := f.Elect("a", "b")
		stall()
		first.Withdraw()
		f.NextIs("b")
	},
	"TheQueueIsSharedWithStockLocks": func(f *drivertest.Fleet, b *etcdBed) {
		lock := concurrency.NewMutex(must(concurrency.NewSession(b.admin)), b.prefix+subject)
		f.Must(lock.Lock(f.Context()))
		m := f.Campaign(f.Join("a"))
		f.Until(m, "a waits for the lock", func(r status.Report) bool { return r.NextInLine != nil && *r.Leader == lock.Key() })
		f.Must(lock.Unlock(f.Context()))
		first := f.NextIs("a")
		f.Is(lock.TryLock(f.Context()), concurrency.ErrLocked)
		first.Withdraw()
		f.Must(lock.Lock(f.Context()))
		f.Is(first.Check(), hustings.ErrLost)
	},
	"ElectionsAreIndependent": func(f *drivertest.Fleet, _ *etcdBed) {
		first := f.Elect("a")
		f.Must(must(first.Node.Election(subject+"s")).Lead(f.Context(), func(context.Context, hustings.Tenure) error { return first.Check() }))
		_, err := first.Node.Election(subject + "/inner")
		f.Is(err, hustings.ErrConfig)
	},
	"AShortTTLAndAStrayKeyAreReported": func(f *drivertest.Fleet, b *etcdBed) {
		must(b.admin.Put(f.Context(), b.prefix+subject+"/settings", "{ }"))
		m := f.Campaign(f.Join("a", hustings.WithTTL(time.Second)))
		f.Until(m, "there are two warnings", func(report status.Report) bool { return len(report.Warnings) == 2 })
		mentions(f, fmt.Sprint(m.Status().Warnings), "rounds the TTL of 1s up to 2s", `settings" has no lease`)
	},
	"AClosedClientEndsLead": func(f *drivertest.Fleet, b *etcdBed) {
		client := b.connect("a")
		closed := must(etcd.New(client, etcd.Config{Prefix: b.prefix, Logger: f.Logger}))
		defer closed.Close()
		client.Close()
		mentions(f, fmt.Sprint(must(closed.Election(subject)).Lead(f.Context(), nil)), "client has been closed")
	},
}

// etcdServerSuite does things to the whole server.
var etcdServerSuite = map[string]func(*drivertest.Fleet, *etcdBed){
	"ARestartBringsNoOverlap": func(f *drivertest.Fleet, b *etcdBed) { surviveRestart(f, b.server) },
	"ACompactedWatchIsBegunAgain": func(f *drivertest.Fleet, b *etcdBed) {
		first := f.Elect("a", "b")
		follower := f.Join("c", hustings.WithTTL(time.Minute)) // slow to suspect silence
		f.Hears(follower, first)
		f.Cut("c")
		first.Withdraw()
		second := f.NextIs("b")
		must(b.admin.Put(f.Context(), "other", ""))
		must(b.admin.Compact(f.Context(), must(b.admin.Put(f.Context(), "other", "")).Header.Revision, clientv3.WithCompactPhysical()))
		f.Heal("c")
		f.Hears(follower, second)
	},
	"AUserLogsInOnceAndARefusalIsNamed": func(f *drivertest.Fleet, b *etcdBed) {
		enableUsers(f, b.admin, b.prefix+subject+"/")
		var logins atomic.Int64
		b.intercept(func(method string, _ any, call func() error) error {
			if method == "Authenticate" {
				logins.Add(1)
			}
			return call()
		})
		b.config.Username, b.config.Password = "writer", password
		first := f.Elect("a")
		before := logins.Load()
		f.Lasts(first, ttl)
		if more := logins.Load() - before; more > 0 {
			f.Errorf("the leader logged in %d more times", more)
		}
		for user, verb := range map[string]string{"reader": "write", "stranger": "read"} {
			b.config.Username = user
			err := f.Join(user).Lead(f.Context(), nil)
			f.Is(err, rpctypes.ErrPermissionDenied)
			mentions(f, err.Error(), verb+` the keys under "`+b.prefix+subject)
		}
	},
}

// A server that hangs keeps its connections, and so its turn at every third request.
func TestEtcdLeaderOutlastsAnyOneHungServer(t *testing.T) {
	t.Parallel()
	const ttl = 5 * time.Second // etcd takes up to two seconds to replace its own leader
	for hung := range 3 {
		t.Run(fmt.Sprint(hung), func(t *testing.T) {
			t.Parallel()
			servers := launchEtcd(t, 3, "http")
			for _, s := range servers {
				s.await(t, clientv3.Config{})
			}
			f := drivertest.NewFleet(t, etcdServer{address: servers[0].address + "," + servers[1].address + "," + servers[2].address}.bed(t))
			f.Campaign(f.Join("a", hustings.WithTTL(ttl)))
			first := f.Next()
			f.Campaign(f.Join("b", hustings.WithTTL(ttl)))
			f.AwaitLine(first, "b")
			f.Must(servers[hung].cmd.Process.Signal(syscall.SIGSTOP))
			f.Lasts(first, 2*ttl)
			first.Withdraw()
			f.NextIs("b")
		})
	}
}

const password = "open sesame"

func enableUsers(tb testing.TB, admin *clientv3.Client, prefix string) {
	ctx := tb.Context()
	for _, user := range []string{"root", "writer", "reader", "stranger"} {
		must(admin.UserAdd(ctx, user, password))
		must(admin.RoleAdd(ctx, user))
		must(admin.UserGrantRole(ctx, user, user))
	}
	for role, permission := range map[string]clientv3.PermissionType{
		"writer": clientv3.PermissionType(clientv3.PermReadWrite), "reader": clientv3.PermissionType(clientv3.PermRead),
	} {
		must(admin.RoleGrantPermission(ctx, role, prefix, clientv3.GetPrefixRangeEnd(prefix), permission))
	}
	must(admin.AuthEnable(ctx))
}

func TestEtcdCommandTakesTLSAndAUser(t *testing.T) {
	t.Parallel()
	certificate, key := selfSigned()
	certFile, keyFile := writeFile(t, "cert.pem", certificate), writeFile(t, "key.pem", key)
	s := launchEtcd(t, 1, "https", "--cert-file", certFile, "--key-file", keyFile, "--trusted-ca-file", certFile, "--client-cert-auth")[0]
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	enableUsers(t, s.await(t, clientv3.Config{TLS: &tls.Config{RootCAs: trusted, Certificates: []tls.Certificate{must(tls.X509KeyPair(certificate, key))}}}), "default/")

	flags := []string{"--arbiter", "etcd://" + s.address, "--tls-cert", certFile, "--tls-key", keyFile}
	login := []string{"--tls-ca", certFile, "--etcd-user", "writer", "--etcd-password-file"}
	crashUnderTheGuard(t, slices.Concat(flags, login, []string{writeFile(t, "password", []byte("\ufeff"+password+"\r\n"))}))

	fails(t, 1, slices.Concat([]string{"status"}, flags, login, []string{writeFile(t, "wrong", []byte("wrong"))}), "invalid user ID or password")
	fails(t, 1, slices.Concat([]string{"status"}, flags), "certificate signed by unknown authority")
	fails(t, 1, slices.Concat([]string{"status"}, flags, login[2:], []string{keyFile}), "certificate signed by unknown authority")
}

// selfSigned returns a certificate for both ends of a connection on loopback, and its key.
func selfSigned() (certificate, key []byte) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"test"}}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	signed := must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: must(x509.MarshalECPrivateKey(private))})
}
