//go:build unix

package singleton

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/hustings/hustings/examples/internal/loopback"
)

func TestTheJobMovesWhenItsMemberIsKilled(t *testing.T) {
	bin := t.TempDir()
	build := exec.Command("go", "build", "-C", "../..", "-o", bin, "./cmd/hustings")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	script := exec.Command("./three-nodes.sh")
	script.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "PEERS=" + loopback.Peers(t)}
	script.Stderr = t.Output()
	output, err := script.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	const format = "kill -9 of %s\n%s is working, with token %d\n%s is working, with token %d\n"
	var killed, first, second string
	var before, after uint64
	_, err = fmt.Sscanf(string(output), format, &killed, &first, &before, &second, &after)
	if err != nil || first != killed || second == killed || after <= before ||
		string(output) != fmt.Sprintf(format, killed, first, before, second, after) {
		t.Errorf("%v\n%s", err, output)
	}
}
