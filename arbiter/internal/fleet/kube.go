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
	"k8s.io/client-go/gentype"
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
	cfg.DefaultTTL(remote.DefaultTTL)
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

// leases stands in for the generated client, which links every API group.
func (t *kubeTarget) leases() (kubelease.Leases, error) {
	settings, err := t.load()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := coordinationv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	metav1.AddToGroupVersion(scheme, metav1.Unversioned)
	settings.APIPath, settings.GroupVersion = "/apis", &coordinationv1.SchemeGroupVersion
	settings.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	settings.UserAgent = "hustings-fleet"
	settings.QPS = -1 // the election paces itself, and a renewal must not queue
	client, err := rest.RESTClientFor(settings)
	return gentype.NewClientWithList("leases", client, runtime.NewParameterCodec(scheme), t.Namespace,
		func() *coordinationv1.Lease { return new(coordinationv1.Lease) },
		func() *coordinationv1.LeaseList { return new(coordinationv1.LeaseList) }), err
}
