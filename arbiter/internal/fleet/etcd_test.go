package fleet

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hustings/hustings/internal/daemon/config"
)

func TestAPasswordStaysOffAnOpenNetwork(t *testing.T) {
	file := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(file, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		address string
		config  config.Config
		allowed bool
	}{
		{"127.0.0.1:2379, localhost:2380", config.Config{}, true},
		{"127.0.0.1:2379,etcd.example:2379", config.Config{}, false},
		{"etcd.example:2379", config.Config{TLSCA: "ca.pem"}, true},
		{"etcd.example:2379", config.Config{Insecure: true}, true},
	} {
		target := etcdTarget{User: "me", passwordFile: file}
		if err := target.locate(test.address, &test.config); (err == nil) != test.allowed { // which dials nothing
			t.Errorf("%s with %+v: %v", test.address, test.config, err)
		}
	}
}
