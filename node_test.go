package hustings_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/hustingstest"
)

func TestBadConfigNamesItsCause(t *testing.T) {
	secret := []byte("sixteen or more bytes")
	for words, spoil := range map[string]func(*hustings.Config){
		"stranger":              func(c *hustings.Config) { c.Name = "stranger" },
		"no-port":               func(c *hustings.Config) { c.Peers["b"] = "no-port" },
		"too short":             func(c *hustings.Config) { c.Secret = []byte{} },
		"TTL of 1ms is outside": func(c *hustings.Config) { c.TTL = time.Millisecond },
		"above the maximum":     func(c *hustings.Config) { c.MaxTTL = time.Second },
		"choose one":            func(c *hustings.Config) { c.Secret, c.Insecure = secret, true },
		"three files":           func(c *hustings.Config) { c.CertFile = "cert.pem" },
		`mode "fast"`:           func(c *hustings.Config) { c.Mode = "fast" },
		"no data directory":     func(c *hustings.Config) { c.Mode, c.DataDir = hustings.ModeAvailable, t.TempDir() },
		"limit of 15": func(c *hustings.Config) {
			for i := range 15 {
				c.Peers[fmt.Sprint("n", i)] = fmt.Sprint("127.0.0.1:", 2+i)
			}
		},
	} {
		config := hustings.Config{Name: "a", Peers: map[string]string{"a": "127.0.0.1:1"}}
		spoil(&config)
		_, err := hustings.Start(config)
		expectError(t, err, hustings.ErrConfig, words)
	}
}

func TestUnusableDataDirectoryIsAnError(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := hustings.Start(hustings.Config{Name: "a", Peers: map[string]string{"a": "127.0.0.1:1"}, DataDir: file})
	expectError(t, err, hustings.ErrDataDir, file)
}

func TestBadOptionNamesItsCause(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		first := s.join("a")
		if s.join("a") != first {
			t.Error("asking again gave another Election")
		}
		for words, option := range map[string]hustings.Option{
			"at most 1s":               hustings.WithGrace(ttl),
			"above the node's maximum": hustings.WithTTL(2 * ttl),
			"negative":                 hustings.WithPreemption(-1),
			"raft cannot nominate":     hustings.WithNominator(clique.Raft()),
			"lcr cannot nominate":      hustings.WithNominator(ring.LCR()),
			"has been joined":          hustings.WithPriority(1),
		} {
			_, err := s.Node("a").Election("job", option)
			expectError(t, err, hustings.ErrConfig, words)
		}
	})
}

func TestLinksAtMostSixOtherModules(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	if modules := slices.Compact(slices.Sorted(strings.FieldsSeq(string(out)))); len(modules) == 0 || len(modules) > 6 {
		t.Errorf("the library links %v", modules)
	}
}
