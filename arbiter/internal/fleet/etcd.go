package fleet

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	etcdtransport "go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/internal/etcdqueue"
	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/daemon/config"
)

type etcdTarget struct {
	Endpoints                 []string
	CertFile, KeyFile, CAFile string
	User, Password            string

	prefix, passwordFile string
}

func (*etcdTarget) Scheme() string { return etcdqueue.Kind }

func (t *etcdTarget) Locate(cfg *config.Config) error {
	cfg.DefaultTTL(remote.DefaultTTL)
	return cmp.Or(refuse(t.Scheme(), cfg), t.locate(strings.TrimPrefix(cfg.Arbiter, t.Scheme()+"://"), cfg))
}

func (t *etcdTarget) Open(ctx context.Context, _ *config.Config, member driver.Member) (driver.Arbiter, error) {
	return t.dial(ctx, member)
}

func (t *etcdTarget) Dial(ctx context.Context) (driver.Client, error) {
	return t.dial(ctx, driver.Member{})
}

func (t *etcdTarget) Flags(flags *pflag.FlagSet) {
	flags.StringVar(&t.prefix, "etcd-prefix", "", "`text` to put before the election's name in etcd's keys")
	flags.StringVar(&t.User, "etcd-user", "", "the `name` to log in to etcd with")
	flags.StringVar(&t.passwordFile, "etcd-password-file", "", "the `file` with that user's password")
}

func (t *etcdTarget) locate(address string, cfg *config.Config) error {
	if strings.Contains(address, "@") { // and so it is not repeated in a message
		return errors.New("--arbiter takes no credentials: use --etcd-user and --etcd-password-file")
	}
	t.Endpoints, t.CertFile, t.KeyFile, t.CAFile = nil, cfg.TLSCert, cfg.TLSKey, cfg.TLSCA
	local := true
	for endpoint := range strings.SplitSeq(strings.TrimSuffix(address, "/"), ",") {
		endpoint = strings.TrimPrefix(strings.TrimSpace(endpoint), "etcd://")
		if err := transport.ValidateAddress(endpoint); err != nil {
			return fmt.Errorf("write --arbiter etcd://HOST:PORT[,HOST:PORT...]: %w", err)
		}
		local = local && transport.IsLoopback(endpoint)
		t.Endpoints = append(t.Endpoints, endpoint)
	}
	switch {
	case (t.CertFile == "") != (t.KeyFile == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case cfg.Insecure && t.encrypted():
		return errors.New("choose either --insecure or TLS")
	case (t.User == "") != (t.passwordFile == ""):
		return errors.New("--etcd-user and --etcd-password-file go together")
	case t.User == "":
		return nil
	case !local && !t.encrypted() && !cfg.Insecure:
		return errors.New("etcd's password would cross the network in the clear: give --tls-ca, or --insecure")
	}
	password, err := config.ReadSecret(t.passwordFile)
	t.Password = string(password)
	return err
}

func (t *etcdTarget) encrypted() bool { return t.CAFile != "" || t.CertFile != "" }

func (t *etcdTarget) dial(ctx context.Context, member driver.Member) (*remote.Group, error) {
	settings := clientv3.Config{Endpoints: t.Endpoints, Username: t.User, Password: t.Password, Logger: zap.NewNop(), DialTimeout: 3 * time.Second}
	var err error
	if t.encrypted() {
		if settings.TLS, err = (etcdtransport.TLSInfo{CertFile: t.CertFile, KeyFile: t.KeyFile, TrustedCAFile: t.CAFile}).ClientConfig(); err != nil {
			return nil, fmt.Errorf("%w: TLS for etcd: %w", hustings.ErrConfig, err)
		}
		if t.CAFile != "" && settings.TLS.RootCAs.Equal(x509.NewCertPool()) {
			return nil, fmt.Errorf("%w: %s holds no certificate in PEM form", hustings.ErrConfig, t.CAFile)
		}
	}
	// With a user, New logs in. Only that is bounded by ctx, not the client's life.
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	settings.Context = life
	client, err := clientv3.New(settings)
	if errors.Is(err, context.DeadlineExceeded) {
		err = cmp.Or(whyNoConnection(ctx, settings), err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot log in to etcd at %s as %q: %w", strings.Join(t.Endpoints, ","), t.User, err)
	}
	server := etcdqueue.Server(client, t.prefix)
	hangUp := server.Disconnect
	server.Disconnect = func() error { return errors.Join(hangUp(), client.Close()) }
	return remote.NewGroup(server, member), nil
}

// whyNoConnection connects once more, as nobody, to learn what a login waited for.
func whyNoConnection(ctx context.Context, settings clientv3.Config) error {
	settings.Username, settings.Password = "", ""
	client, err := clientv3.New(settings)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err = etcdserverpb.NewLeaseClient(client.ActiveConnection()).LeaseTimeToLive(ctx, &etcdserverpb.LeaseTimeToLiveRequest{})
	if failure := status.Convert(err); failure.Code() == codes.Unavailable {
		return errors.New(failure.Message())
	}
	return nil
}
