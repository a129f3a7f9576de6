//go:build release && linux

package release

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// bundle is an unpacked image.
type bundle struct {
	root    string
	Process struct {
		Args, Env []string
		User      struct{ UID, GID int }
	}
}

// contain does what a runtime would: the process is PID 1, with a network of its
// own, and sees only the image.
const contain = `root=$1 user=$2; shift 2
ip link set lo up
mkdir -p "$root/proc" "$root/dev"
mount -t proc proc "$root/proc"
touch "$root/dev/null"
mount --bind /dev/null "$root/dev/null"
exec env -i $IMAGE_ENV "$(command -v chroot)" --userspec="$user" "$root" "$@"`

func (b bundle) run(t *testing.T, arguments ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
	defer cancel()
	user := fmt.Sprintf("%d:%d", b.Process.User.UID, b.Process.User.GID)
	command := exec.CommandContext(ctx, "unshare", slices.Concat([]string{"--mount", "--net", "--pid", "--kill-child", "sh", "-ec", contain, "sh", b.root, user}, arguments)...)
	command.Env = append(os.Environ(), "IMAGE_ENV="+strings.Join(b.Process.Env, " "))
	return output(t, command)
}

// lead has a program win a lease, with a data directory, and run a command under it.
func (b bundle) lead(t *testing.T, program ...string) {
	t.Helper()
	requireThisCommit(t, b.run(t, append(program,
		"run", "--name=a", "--peers=a=127.0.0.1:7400", "--data-dir=/var/lib/hustings/data", "--", program[0], "version")...))
}

type container struct {
	Image   string
	Command []string
	Mounts  []struct {
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
}

type pod struct {
	Init       []container `yaml:"initContainers"`
	Containers []container
}

// lastPod returns the pod that runs the user's program.
func lastPod(t *testing.T, manifest string) (last pod) {
	for documents := yaml.NewDecoder(strings.NewReader(read(t, manifest))); ; {
		var object struct {
			Spec struct{ Template *struct{ Spec pod } }
		}
		if err := documents.Decode(&object); errors.Is(err, io.EOF) {
			return last
		} else if err != nil {
			t.Fatalf("%s: %v", manifest, err)
		}
		if template := object.Spec.Template; template != nil {
			last = template.Spec
		}
	}
}

func testImage(t *testing.T) {
	dir, archive := t.TempDir(), onlyFile(t, "hustings-image_*.tar")
	run(t, dir, "skopeo", "copy", "docker-archive:"+archive, "oci:layout:image")
	run(t, dir, "umoci", "unpack", "--image", "layout:image", "bundle")
	b := bundle{root: filepath.Join(dir, "bundle/rootfs")}
	var index []struct{ RepoTags []string }
	if err := errors.Join(
		json.Unmarshal([]byte(read(t, filepath.Join(dir, "bundle/config.json"))), &b),
		json.Unmarshal([]byte(run(t, dir, "tar", "xOf", archive, "manifest.json")), &index),
	); err != nil {
		t.Fatal(err)
	}
	if b.Process.User.UID == 0 {
		t.Error("the image runs as root")
	}
	b.lead(t, b.Process.Args...)

	// The image has no zone files. With its zone known, cron gets as far as the missing command.
	said, _ := exec.Command("chroot", b.root, "/usr/local/bin/hustings", "cron", "CRON_TZ=Europe/Berlin @daily", "--", "missing").CombinedOutput()
	if !strings.Contains(string(said), `cannot run "missing"`) {
		t.Errorf("cron said: %s", said)
	}

	run(t, dir, "tar", "xzf", onlyFile(t, "hustings-fleet_*.tar.gz"), "deploy")
	for _, name := range []string{"deployment.yaml", "statefulset.yaml", "joined.yaml"} {
		source, released := lastPod(t, filepath.Join(checkout, "arbiter/deploy", name)), lastPod(t, filepath.Join(dir, "deploy", name))
		lender := released.Init[0]
		if names := index[0].RepoTags; !slices.Contains(names, source.Init[0].Image) || !slices.Contains(names, lender.Image) || strings.HasSuffix(lender.Image, ":latest") {
			t.Errorf("%s names %s, and %s once released, and the image is %q", name, source.Init[0].Image, lender.Image, names)
		}
		run(t, dir, "install", "--directory", "--mode=777", filepath.Join(b.root, lender.Mounts[0].Path))
		b.run(t, lender.Command...)
		b.lead(t, released.Containers[0].Command...)
	}
}
