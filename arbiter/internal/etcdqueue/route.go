package etcdqueue

import (
	"context"
	"math"
	"reflect"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// route is one connection to one server. Its requests fail at once, with the
// reason, if the server cannot be reached.
type route struct {
	clientv3.KV
	leases  etcdserverpb.LeaseClient
	watches etcdserverpb.WatchClient
	idle    chan *keepAliveStream

	connection *grpc.ClientConn
	life       context.Context
	cancel     context.CancelCauseFunc
}

const mostIdleStreams = 32

// dial waits for nothing. The route ends with life.
func dial(life context.Context, settings *clientv3.Client, endpoint string) (*route, error) {
	client := copyOf(settings)
	connection, err := client.Dial(endpoint)
	if err != nil {
		return nil, err
	}
	client.Auth = login{auth: etcdserverpb.NewAuthClient(connection)}
	r := &route{
		KV:     clientv3.NewKVFromKVClient(etcdserverpb.NewKVClient(roomy{connection}), nil),
		leases: etcdserverpb.NewLeaseClient(connection), watches: etcdserverpb.NewWatchClient(connection),
		idle: make(chan *keepAliveStream, mostIdleStreams), connection: connection,
	}
	r.life, r.cancel = context.WithCancelCause(life)
	context.AfterFunc(r.life, func() { _ = connection.Close() })
	return r, nil
}

// roomy lifts gRPC's limit of 4 MiB on an answer, as the client does on its own connection.
type roomy struct{ *grpc.ClientConn }

func (r roomy) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	return r.ClientConn.Invoke(ctx, method, request, reply, append(options, grpc.MaxCallRecvMsgSize(math.MaxInt32))...)
}

func (r *route) end(cause error) {
	r.cancel(cause)
	_ = r.connection.Close() // it may be closed already
}

// Close is for the watchdog.
func (r *route) Close() error {
	r.end(remote.ErrSilent)
	return nil
}

// copyOf returns a client with the same private settings and login token, whose
// Auth can be replaced without touching the original.
func copyOf(client *clientv3.Client) *clientv3.Client {
	twin := new(clientv3.Client)
	reflect.ValueOf(twin).Elem().Set(reflect.ValueOf(client).Elem())
	return twin
}

// login is called by a route's client whenever that wants a new token. It logs in
// over the route itself, since the original's connection may be dead.
type login struct {
	clientv3.Auth
	auth etcdserverpb.AuthClient
}

type loggingIn struct{}

// Authenticate also gets past etcd 3.4, which refuses a login that bears an expired
// token. The client meets that refusal by calling this again, and the answer that
// there is no authentication is the only one that makes it drop the token. It then
// repeats the first login without it.
func (l login) Authenticate(ctx context.Context, name, password string) (*clientv3.AuthenticateResponse, error) {
	if ctx.Value(loggingIn{}) != nil {
		return nil, rpctypes.ErrAuthNotEnabled
	}
	answer, err := l.auth.Authenticate(context.WithValue(ctx, loggingIn{}, true), &etcdserverpb.AuthenticateRequest{Name: name, Password: password})
	return (*clientv3.AuthenticateResponse)(answer), rpctypes.Error(err)
}
