package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/internal/kubelease"
	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/daemon/config"
)

type kubeTarget struct {
	Namespace  string
	Kubeconfig string
}

func (*kubeTarget) Scheme() string { return kubelease.Kind }

func (t *kubeTarget) Locate(cfg *config.Config) error {
	return cmp.Or(refuse(t.Scheme(), cfg), t.locate(strings.TrimPrefix(cfg.Arbiter, t.Scheme()+"://"), cfg))
}

func (t *kubeTarget) Open(ctx context.Context, _ *config.Config, member driver.Member) (driver.Arbiter, error) {
	return t.dial(ctx, member)
}

func (t *kubeTarget) Dial(ctx context.Context) (driver.Client, error) {
	return t.dial(ctx, driver.Member{})
}

func (t *kubeTarget) Flags(flags *pflag.FlagSet) {
	flags.StringVar(&t.Kubeconfig, "kubeconfig", "", "the `file` that says how to reach Kubernetes (default $KUBECONFIG, or else the pod's account)")
}

func (t *kubeTarget) locate(address string, cfg *config.Config) error {
	t.Namespace, t.Kubeconfig = strings.TrimSuffix(address, "/"), cmp.Or(t.Kubeconfig, os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	if len(validation.IsDNS1123Label(t.Namespace)) > 0 {
		return fmt.Errorf("%q is not a namespace: write --arbiter kubernetes://NAMESPACE", t.Namespace)
	}
	return cfg.Refuse("credentials come from the kubeconfig or the pod's account", "tls-cert", "tls-key", "tls-ca", "insecure")
}

// load never falls back on ~/.kube/config, whose current context could be any cluster.
func (t *kubeTarget) load() (*rest.Config, error) {
	if t.Kubeconfig == "" {
		settings, err := rest.InClusterConfig()
		if errors.Is(err, rest.ErrNotInCluster) {
			return nil, errors.New("this is not a pod: give --kubeconfig, or set KUBECONFIG")
		}
		return settings, err
	}
	rules := &clientcmd.ClientConfigLoadingRules{Precedence: filepath.SplitList(t.Kubeconfig)}
	if len(rules.Precedence) == 1 {
		rules.ExplicitPath = t.Kubeconfig // which must exist
	}
	merged, err := rules.Load()
	if err != nil {
		return nil, err
	}
	settings, err := clientcmd.NewNonInteractiveClientConfig(*merged, "", &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("%s has no current context with a server", t.Kubeconfig)
	}
	return settings, err
}

func (t *kubeTarget) dial(_ context.Context, member driver.Member) (*remote.Group, error) {
	leases, err := t.leases()
	if err != nil {
		return nil, fmt.Errorf("%w: Kubernetes: %w", hustings.ErrConfig, err)
	}
	return remote.NewGroup(kubelease.Server(leases), member), nil
}

// leaseClient stands in for the generated client, which links every API group.
type leaseClient struct {
	rest       *rest.RESTClient
	parameters runtime.ParameterCodec
	namespace  string
}

func (t *kubeTarget) leases() (leaseClient, error) {
	settings, err := t.load()
	if err != nil {
		return leaseClient{}, err
	}
	scheme := runtime.NewScheme()
	if err := coordinationv1.AddToScheme(scheme); err != nil {
		return leaseClient{}, err
	}
	metav1.AddToGroupVersion(scheme, metav1.Unversioned)
	settings.APIPath, settings.GroupVersion = "/apis", &coordinationv1.SchemeGroupVersion
	settings.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	settings.UserAgent = "hustings-fleet"
	settings.QPS = -1 // the election paces itself, and a renewal must not queue
	client, err := rest.RESTClientFor(settings)
	return leaseClient{client, runtime.NewParameterCodec(scheme), t.Namespace}, err
}

// request leaves retries to the election, which knows how long it can wait.
func (c leaseClient) request(verb string, options runtime.Object) *rest.Request {
	return c.rest.Verb(verb).Namespace(c.namespace).Resource("leases").VersionedParams(options, c.parameters).MaxRetries(0)
}

func (c leaseClient) List(ctx context.Context, options metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	list := new(coordinationv1.LeaseList)
	return list, c.request("GET", &options).Do(ctx).Into(list)
}

func (c leaseClient) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	return c.request("GET", &options).Watch(ctx)
}

func (c leaseClient) Create(ctx context.Context, lease *coordinationv1.Lease, options metav1.CreateOptions) (*coordinationv1.Lease, error) {
	created := new(coordinationv1.Lease)
	return created, c.request("POST", &options).Body(lease).Do(ctx).Into(created)
}

func (c leaseClient) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	updated := new(coordinationv1.Lease)
	return updated, c.request("PUT", &options).Name(lease.Name).Body(lease).Do(ctx).Into(updated)
}
