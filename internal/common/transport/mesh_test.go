package transport

import (
	"bytes"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
)

func TestMembersLinkAndExchangeFrames(t *testing.T) {
	for name, credentials := range map[string]Credentials{"none": {}, "insecure": Insecure(), "secret": secrets(t, "one")} {
		t.Run(name, func(t *testing.T) {
			var members []*member
			for _, config := range configs(t, "a", "b", "c") {
				config.Credentials = credentials
				members = append(members, start(t, config))
			}
			for i, m := range members {
				next := members[(i+1)%3]
				converse(t, m, next)
				if l := m.link(next.own.Name); !l.Up || l.Cause != "" || l.OwnAddress != next.Addr().String() {
					t.Errorf("link = %+v", l)
				}
			}
			for _, m := range members {
				if _, changes := m.history(); countDowns(changes) != 0 || m.logged("\n") != 2 {
					t.Errorf("dialling each other at once gave changes %q and %d log lines", changes, m.logged("\n"))
				}
			}
		})
	}
}

func TestIPv6AndHostNames(t *testing.T) {
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("no IPv6:", err)
	}
	c := configs(t, "a", "b", "c")
	c[0].Listener, c[0].Dial, c[1].Dial = listener, unreachable, unreachable
	c[2].Peers["a"] = listener.Addr().String()
	c[2].Peers["b"] = strings.Replace(c[2].Peers["b"], "127.0.0.1", "localhost", 1)
	a, b, dialler := start(t, c[0]), start(t, c[1]), start(t, c[2])
	converse(t, a, dialler)
	converse(t, b, dialler)
}

func TestCloseDeliversTheLastFrame(t *testing.T) {
	for range 10 {
		c := configs(t, "a", "b")
		a, b := start(t, c[0]), start(t, c[1])
		converse(t, a, b)
		b.Send("a", make([]byte, 100_000))
		a.Send("b", []byte("release"))
		_ = a.Close()
		eventually(t, "b has it", func() bool {
			frames, _ := b.history()
			return slices.Contains(frames, "a:release")
		})
	}
}

func TestAPeerThatDoesNotReadHoldsUpNobody(t *testing.T) {
	c := configs(t, "a", "b", "stuck")
	c[2].Receive = func(string, uint64, []byte) error { <-t.Context().Done(); return nil }
	a, b := start(t, c[0]), start(t, c[1])
	start(t, c[2])
	eventually(t, "the link is up", func() bool { return a.link("stuck").Up })
	for range 40 {
		a.Send("stuck", make([]byte, MaxFrame))
	}
	converse(t, a, b)
	if queued := a.linkTo("stuck").queue.size(); queued != maxQueued {
		t.Errorf("%d bytes are queued", queued)
	}
	_ = a.Close()
}

func TestCall(t *testing.T) {
	config := configs(t, "a")[0]
	config.Credentials, config.Serve = secrets(t, "one"), echo
	address := start(t, config).Addr().String()
	good, request := Client{"test", config.Credentials}, make([]byte, MaxFrame)
	for _, name := range []string{"a", ""} {
		if answer, err := Call(t.Context(), good, name, address, request); err != nil || !bytes.Equal(answer, request) {
			t.Errorf("calling %q: %d bytes, %v", name, len(answer), err)
		}
	}
	for want, test := range map[string]struct {
		client Client
		name   string
	}{
		"wrong secret":                           {Client{"test", secrets(t, "two")}, "a"},
		`different clusters: "other" and "test"`: {Client{"other", config.Credentials}, "a"},
		"the address given for b leads to a":     {good, "b"},
	} {
		if _, err := Call(t.Context(), test.client, test.name, address, nil); err == nil || Cause(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestServeEndsWhenTheClientGivesUp(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	ended := make(chan struct{})
	config := configs(t, "a")[0]
	config.Serve = func(ctx context.Context, _ []byte) []byte {
		giveUp()
		<-ctx.Done()
		close(ended)
		return nil
	}
	if _, err := Call(ctx, Client{Cluster: "test"}, "a", start(t, config).Addr().String(), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
	<-ended
}

func TestAPortInUseIsAnError(t *testing.T) {
	config := configs(t, "a")[0]
	config.Listener = nil
	if _, err := Start(config); err == nil || !strings.Contains(err.Error(), config.Peers["a"]) {
		t.Errorf("err = %v", err)
	}
}

func TestValidate(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"cluster: the name is empty":      func(c *Config) { c.Cluster = "" },
		"may not contain ' '":             func(c *Config) { c.Name = "a b" },
		"longer than 253":                 func(c *Config) { c.Name = strings.Repeat("a", 254) },
		"not among the peers":             func(c *Config) { c.Name = "z" },
		"is not HOST:PORT":                func(c *Config) { c.Peers["b"] = "fd00::1:7400" },
		"needs a port":                    func(c *Config) { c.Peers["b"] = "b:74000" },
		"neither an IP address":           func(c *Config) { c.Peers["b"] = "10.0.0.256:7400" },
		"the same address":                func(c *Config) { c.Peers["b"] = c.Peers["a"] },
		"192.0.2.1:1: only loopback":      func(c *Config) { c.Peers["b"] = "192.0.2.1:1" },
		"on :7400: only loopback":         func(c *Config) { c.Peers["b"] = "b.example:1" },
		"on :1: only loopback":            func(c *Config) { c.Listen = ":1" },
		"listens on no port":              func(c *Config) { c.Name, c.Seeds, c.Listen = "z", []string{"localhost:1"}, ":1" },
		"cannot join: the address":        func(c *Config) { c.Seeds = []string{"voters"} },
		"join 192.0.2.1:1: only loopback": func(c *Config) { c.Seeds = []string{"192.0.2.1:1"} },
		"must be positive":                func(c *Config) { c.Silence = 0 },
		"terms are too long":              func(c *Config) { c.Terms = map[string]string{"": strings.Repeat("x", maxGreeting)} },
	} {
		config := Config{Cluster: "test", Name: "a", Peers: map[string]string{"a": "localhost:7400"}, Silence: patience}
		change(&config)
		if err := config.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheDefaultAddressIsLoopbackOnlyIfEveryPeerIs(t *testing.T) {
	for other, want := range map[string]string{"[::1]:2": "127.0.0.2:1", "LocalHost:2": "127.0.0.2:1", "b.example:2": ":1"} {
		config := Config{Name: "a", Peers: map[string]string{"a": "127.0.0.2:1", "b": other}}
		if got := config.listenAddress(); got != want {
			t.Errorf("beside %s: %s, want %s", other, got, want)
		}
	}
}

func TestWithoutCredentialsOnlyLoopbackIsDialled(t *testing.T) {
	// The unspecified address leads to this machine, yet is not loopback.
	address := strings.Replace(listen(t).Addr().String(), "127.0.0.1", "0.0.0.0", 1)
	if _, err := (Credentials{}).dialTCP(t.Context(), address); !errors.Is(err, ErrNotLoopback) {
		t.Errorf("err = %v", err)
	}
}
