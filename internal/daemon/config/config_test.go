package config

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

func load(use Use, arguments ...string) (*Config, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	loader := Bind(flags, use, func(*pflag.FlagSet) {})
	if err := flags.Parse(arguments); err != nil {
		return nil, err
	}
	return loader.Load()
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestVersion1ReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := Config{
		Name: "b", Cluster: "billing", Election: "scheduler", Listen: ":7400", DataDir: "/var/lib/hustings",
		Peers:       Peers{"a": "10.0.0.1:7400", "b": "db2.example.com:7400", "c": "[2001:db8::3]:7400"},
		SecretFiles: []string{"/etc/hustings/secret", "/etc/hustings/next-secret"},
		TTL:         3 * time.Second, MaxTTL: 5 * time.Second, Grace: 500 * time.Millisecond, Mode: "quorum", Nominator: "bully",
		Priority: 10, PriorityInterval: 4 * time.Second, Preempt: true, PreemptDelay: time.Minute,
		Health: Health{Command: "pg_isready -q", Interval: 2 * time.Second, Timeout: time.Second, Threshold: 2},
		Hooks:  Hooks{Elected: "echo up", Deposed: "echo down", NewLeader: `echo "$HUSTINGS_LEADER"`, Timeout: 10 * time.Second},
		HTTP:   "localhost:8400", LogFormat: "json", LogLevel: slog.LevelWarn, StopTimeout: 45 * time.Second, OnExit: Restart,
	}
	fixture, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	clean := strings.ReplaceAll(string(fixture), "\r", "")
	for name, text := range map[string]string{
		"clean":       clean,
		"BOM, CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":      utf16(clean),
		"markers":     "---\n" + clean + "---\n",
		"no version":  strings.Replace(clean, "version: 1\n", "", 1),
		"spelling":    strings.NewReplacer("data-dir", "Data_Dir", "true", "yes", "json", "JSON", "priority: 10", "priority: 010").Replace(clean),
		"empty value": clean + "tls-cert:\n",
	} {
		got, err := load(Run, "--config", write(t, text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if got.origins = nil; !reflect.DeepEqual(*got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, *got, want)
		}
	}
}

func TestPeersInEveryForm(t *testing.T) {
	for _, text := range []string{
		"peers: a=x:1,b=y:2", "peers: a=x:1, b=y:2,", "peers: [a=x:1, b=y:2]",
		"peers:\n- a: x:1\n- b: y:2", `{"peers": {"a": "x:1", "b": "y:2"}}`,
	} {
		got, err := load(Client, "--config", write(t, text))
		if err != nil || got.Peers.String() != "a=x:1,b=y:2" {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestAFlagBeatsItsVariableWhichBeatsTheFile(t *testing.T) {
	t.Setenv("HUSTINGS_CONFIG", write(t, "name: file\ncluster: file\nelection: file\npeers: a=x:1\nsecret-file: file"))
	t.Setenv("HUSTINGS_NAME", "variable")
	t.Setenv("HUSTINGS_CLUSTER", "variable")
	t.Setenv("HUSTINGS_ELECTION", "")
	t.Setenv("HUSTINGS_SECRET_FILE", "one"+string(os.PathListSeparator)+"two")
	got, err := load(Node, "--name", "flag", "--peers", "b=y:2")
	if err != nil {
		t.Fatal(err)
	}
	have := []string{got.Name, got.Cluster, got.Election, got.Peers.String(), strings.Join(got.SecretFiles, " ")}
	if want := []string{"flag", "variable", "file", "b=y:2", "one two"}; !reflect.DeepEqual(have, want) {
		t.Errorf("got %q, want %q", have, want)
	}
}

func TestABackendsFlagIsAKeyToo(t *testing.T) {
	var user string
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	loader := Bind(flags, Client, func(flags *pflag.FlagSet) { flags.StringVar(&user, "etcd-user", "", "") })
	t.Setenv("HUSTINGS_CONFIG", write(t, "etcd-user: root"))
	if _, err := loader.Load(); err != nil || user != "root" || flags.Lookup("etcd-user") == nil {
		t.Errorf("got %q, %v", user, err)
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\n\ntll: 2s":                `line 3: unknown key "tll"`,
		"config: other.yaml":                `line 1: unknown key "config"`,
		"ttl: 1s\nTTL: 2s":                  `line 2: "ttl" was already given on line 1`,
		"name: a\nttl: 2":                   "line 2): write a number and its unit",
		"ttl: 0s":                           "it must be positive",
		"witness: perhaps":                  "write true or false",
		"priority: 1.5":                     "write a whole number",
		"mode: fast":                        "choose from quorum, available",
		"novelty: 1\nversion: 2":            `line 2: version "2" is not known`,
		"name: [a, b]":                      `line 1: "name" takes a single value`,
		"peers:\n  a: x:1\n  a: y:2":        `"a" is listed twice`,
		"peers:\n  a:":                      `"a=" is not of the form NAME=HOST:PORT`,
		"peers:\n- name: a\n  address: x:1": "item on line 2",
		"name: a\n---\nname: b":             "a second document",
		"name = a":                          `line 1: expected lines of the form "key: value"`,
		"peers:\n\ta: x:1":                  "line 2 is indented with a tab",
		"name:\u00a0a\nttl: 2s":             "line 1 has a no-break space",
		"```yaml\nname: a\n```":             "line 1 is a Markdown fence",
		"health-threshold: 0":               "must be at least 1",
		"health-url: localhost:80":          "must be a URL",
		"preempt-delay: 1s":                 "pre-emption is off",
		"priority: 1\npriority-command: x":  "the priority comes from priority-command",
		"health-command: x\nhealth-url: y":  "not both",
		"witness: true":                     `start it with "hustings node"`,
		strings.Repeat("#", 1<<20+1):        "larger than 1024 KiB",
		strings.Repeat("[", 100_000):        "depth",
	} {
		if _, err := load(Run, "--config", write(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestASecretIsTheSameHoweverItWasSaved(t *testing.T) {
	secret := NewSecret()
	if len(secret) != 64 || secret == NewSecret() {
		t.Fatalf("the secret %q is short, or came twice", secret)
	}
	for _, text := range []string{secret, secret + "\n", secret + "\r\n\r\n", "\ufeff" + secret + " \n", utf16(secret + "\r\n")} {
		if got, err := ReadSecret(write(t, text)); err != nil || string(got) != secret {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	binary := []byte("\x80\x81 random bytes, not text \xfe\xff")
	if got, err := ReadSecret(write(t, string(binary))); err != nil || !bytes.Equal(got, binary) {
		t.Errorf("got %q, %v", got, err)
	}
	for text, want := range map[string]string{"\n": "is empty", strings.Repeat("x", 5000): "larger than 4 KiB"} {
		if _, err := ReadSecret(write(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheReferenceHasEveryKey(t *testing.T) {
	reference, err := os.ReadFile("../../../docs/cluster/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	Bind(flags, Run, func(*pflag.FlagSet) {})
	flags.VisitAll(func(flag *pflag.Flag) {
		if !bytes.Contains(reference, []byte("`--"+flag.Name+"`")) {
			t.Errorf("--%s is not in the reference", flag.Name)
		}
	})
}
