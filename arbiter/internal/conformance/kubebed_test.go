//go:build servers && linux

package conformance

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/kube"
	"github.com/hustings/hustings/driver/drivertest"
)

type apiServer struct {
	*server
	store  etcdServer
	config rest.Config // an administrator's
	admin  *coordinationclient.CoordinationV1Client
}

func startAPIServer(tb testing.TB) apiServer {
	certificate, key := selfSigned()
	certFile, keyFile := writeFile(tb, "cert.pem", certificate), writeFile(tb, "key.pem", key)
	address, token := reserveAddress(tb), rand.Text()
	host, port, _ := net.SplitHostPort(address)
	store := startEtcd(tb)
	s := apiServer{
		store:  store,
		config: rest.Config{Host: "https://" + address, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}, QPS: -1},
		server: startServer(tb, "kube-apiserver",
			"--etcd-servers", "http://"+store.address,
			"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--tls-cert-file", certFile, "--tls-private-key-file", keyFile,
			"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile, "--service-account-issuer", "https://"+address,
			"--token-auth-file", writeFile(tb, "tokens", []byte(token+",admin,admin,system:masters\n")),
			"--authorization-mode", "RBAC", "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "192.0.2.0/24"),
	}
	s.admin = must(coordinationclient.NewForConfig(&s.config))
	drivertest.Eventually(tb, "the API server is ready", func() bool {
		return s.admin.RESTClient().Get().AbsPath("/readyz").Do(tb.Context()).Error() == nil
	})
	return s
}

// Backup restarts the API server at the restore, as its cache must be told.
func (s apiServer) Backup() (restore func()) {
	restoreStore := s.store.Backup()
	return func() {
		s.kill()
		restoreStore()
		s.launch()
	}
}

// create has the server check an object strictly and store it, and returns the answer.
func (s apiServer) create(tb testing.TB, at, object string) []byte {
	tb.Helper()
	result := s.admin.RESTClient().Post().AbsPath(at).Param("fieldValidation", "Strict").
		SetHeader("Content-Type", "application/yaml").SetHeader("Accept", "application/json").Body([]byte(object)).Do(tb.Context())
	if err := result.Error(); err != nil || len(result.Warnings()) > 0 {
		tb.Fatalf("%s: %v %v", at, err, result.Warnings())
	}
	return must(result.Raw())
}

func manifest(name string) string {
	return string(must(os.ReadFile(filepath.Join("..", "..", "deploy", name))))
}

// kubeBed is a namespace of its own, whose members run under the shipped Role.
type kubeBed struct {
	cables
	apiServer
	tb        testing.TB
	namespace string
	account   rest.Config
	leases    coordinationclient.LeaseInterface // an administrator's
	wrap      func(kube.Leases) kube.Leases     // for the members started from now on
	tally     tally
}

// bed gives the wider Role only to what needs it, so that the rest prove the narrow one.
func (s apiServer) bed(tb testing.TB) *kubeBed {
	if strings.Contains(tb.Name(), "Shard") {
		return s.bedUnder(tb, manifest("rbac-shards.yaml")+"---\n"+manifest("rbac.yaml"))
	}
	return s.bedUnder(tb, manifest("rbac.yaml"))
}

func (s apiServer) bedUnder(tb testing.TB, rbac string) *kubeBed {
	b := &kubeBed{apiServer: s, tb: tb, namespace: strings.ToLower(rand.Text()), account: s.config}
	b.leases, b.wrap = s.admin.Leases(b.namespace), func(leases kube.Leases) kube.Leases { return leases }
	s.create(tb, "/api/v1/namespaces", fmt.Sprintf(
		"{apiVersion: v1, kind: Namespace, metadata: {name: %q, labels: {pod-security.kubernetes.io/warn: restricted}}}", b.namespace))
	b.apply(rbac)
	var request authenticationv1.TokenRequest
	granted := s.create(tb, path.Join("/api/v1/namespaces", b.namespace, "serviceaccounts/scheduler/token"), "{apiVersion: authentication.k8s.io/v1, kind: TokenRequest}")
	if err := json.Unmarshal(granted, &request); err != nil {
		tb.Fatal(err)
	}
	b.account.BearerToken = request.Status.Token
	own := must(coordinationclient.NewForConfig(&b.account)).Leases(b.namespace)
	drivertest.Eventually(tb, "the Role is in force", func() bool {
		_, listing := own.List(tb.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + subject})
		_, creating := own.Create(tb.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "trial"}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return listing == nil || creating == nil
	})
	return b
}

func (b *kubeBed) apply(manifests string) {
	b.tb.Helper()
	for object := range strings.SplitSeq(manifests, "\n---\n") {
		var kind metav1.TypeMeta
		if err := yaml.Unmarshal([]byte(object), &kind); err != nil {
			b.tb.Fatal(err)
		}
		root := "/apis"
		if kind.APIVersion == "v1" {
			root = "/api"
		}
		b.create(b.tb, path.Join(root, kind.APIVersion, "namespaces", b.namespace, strings.ToLower(kind.Kind)+"s"), object)
	}
}

// connect returns a client on a connection of its own.
func (b *kubeBed) connect(name string, config rest.Config) *coordinationclient.CoordinationV1Client {
	config.Dial = func(ctx context.Context, _, address string) (net.Conn, error) { return b.of(name).dial(ctx, address) }
	transport := must(rest.HTTPClientFor(&config))
	b.tb.Cleanup(func() { b.Heal(name) }) // which closes its connections
	return must(coordinationclient.NewForConfigAndClient(&config, transport))
}

func (b *kubeBed) Start(name string, log *slog.Logger) *hustings.Node {
	leases := counting{b.connect(name, b.account).Leases(b.namespace), name, &b.tally}
	return must(kube.New(b.wrap(leases), kube.Config{Name: name, TTL: ttl, Logger: log})).Node
}

func (b *kubeBed) lease() *coordinationv1.Lease {
	return must(b.leases.Get(b.tb.Context(), subject, metav1.GetOptions{}))
}

func (b *kubeBed) counted() *tally { return &b.tally }

func (b *kubeBed) flags() []string {
	kubeconfig := must(clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: b.account.Host, CertificateAuthorityData: b.account.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: b.account.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}))
	return []string{"--arbiter", "kubernetes://" + b.namespace, "--kubeconfig", writeFile(b.tb, "kubeconfig", kubeconfig), "--election", subject}
}

// counting counts attempts, so a write that meets a conflict counts too.
type counting struct {
	kube.Leases
	name string
	*tally
}

func (c counting) List(ctx context.Context, options metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	c.reads.Add(1)
	return c.Leases.List(ctx, options)
}

func (c counting) Create(ctx context.Context, lease *coordinationv1.Lease, options metav1.CreateOptions) (*coordinationv1.Lease, error) {
	c.writes.Add(1)
	return c.Leases.Create(ctx, lease, options)
}

func (c counting) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	if spec := lease.Spec; options.DryRun == nil && (spec.HolderIdentity == nil || !strings.HasPrefix(*spec.HolderIdentity, c.name+"_") || spec.RenewTime.Equal(spec.AcquireTime)) {
		c.writes.Add(1)
	}
	return c.Leases.Update(ctx, lease, options)
}
