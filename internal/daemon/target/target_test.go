package target

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings/internal/daemon/config"
)

type other struct{ Target }

func (other) Scheme() string             { return "other" }
func (other) Flags(flags *pflag.FlagSet) { flags.String("other-user", "", "") }

func TestPick(t *testing.T) {
	targets := Set{&Quorum{}, other{}}
	for arguments, want := range map[string]string{
		"":                                   `picked ""`,
		"--arbiter other://x --other-user u": `picked "other"`,
		"--other-user u":                     "--other-user cannot be used: it is for --arbiter other://",
		"--arbiter other":                    "--arbiter must begin with other://",
		"--arbiter ://x":                     "--arbiter must begin with other://",
	} {
		var flags pflag.FlagSet
		loader := config.Bind(&flags, config.Client, targets.Flags)
		if err := flags.Parse(strings.Fields(arguments)); err != nil {
			t.Fatal(err)
		}
		cfg, err := loader.Load()
		if err != nil {
			t.Fatal(err)
		}
		picked, err := targets.pick(cfg)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("picked %q", picked.Scheme())
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", arguments, got, want)
		}
	}
}
