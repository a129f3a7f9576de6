package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

// Loader reads a [Config] once the command line has been parsed.
type Loader struct {
	config Config
	use    Use
	file   string
	// keys has every command's flags, so that one file serves them all.
	keys *pflag.FlagSet
}

// Bind adds the flags of one kind of command to flags. Those that extra
// declares are settings too, of every kind of command.
func Bind(flags *pflag.FlagSet, use Use, extra func(*pflag.FlagSet)) *Loader {
	l := &Loader{use: use, keys: pflag.NewFlagSet("", pflag.ContinueOnError)}
	l.keys.SortFlags, flags.SortFlags = false, false
	flags.StringVar(&l.file, "config", "", "a YAML `file` whose keys are these flags")
	extra(l.keys)
	for kind, declare := range []func(*pflag.FlagSet){l.config.clientFlags, l.config.nodeFlags, l.config.campaignFlags, l.config.runFlags, l.config.cronFlags} {
		declare(l.keys)
		if Use(kind) == use {
			flags.AddFlagSet(l.keys)
		}
	}
	return l
}

// Variable returns the name of a key's environment variable.
func Variable(key string) string {
	return "HUSTINGS_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
}

// setting is what one source says of one key.
type setting struct {
	origin string   // for messages
	values []string // as if the flag were given once for each
}

// Load fills in what the command line left unsaid, and checks the whole.
func (l *Loader) Load() (*Config, error) {
	if l.file == "" {
		l.file = os.Getenv(Variable("config"))
	}
	var inFile map[string]setting
	if l.file != "" {
		var err error
		if inFile, err = readFile(l.file, l.keys); err != nil {
			return nil, err
		}
	}
	l.config.origins = map[string]string{}
	var problems []error
	l.keys.VisitAll(func(flag *pflag.Flag) {
		given := inFile[flag.Name]
		if flag.Changed {
			given = setting{origin: "--" + flag.Name}
		} else if variable, set := fromEnvironment(flag); set {
			given = variable
		}
		if given.origin != "" {
			l.config.origins[flag.Name] = given.origin
		}
		for _, value := range given.values {
			if err := flag.Value.Set(value); err != nil {
				problems = append(problems, invalid(flag, given.origin, value, err))
			}
		}
	})
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return &l.config, l.config.check(l.use)
}

// fromEnvironment reads a flag's variable. One that is empty counts as unset.
func fromEnvironment(flag *pflag.Flag) (setting, bool) {
	name := Variable(flag.Name)
	value := strings.TrimSpace(os.Getenv(name))
	if _, many := flag.Value.(pflag.SliceValue); many {
		return setting{name, filepath.SplitList(value)}, value != ""
	}
	return setting{name, []string{value}}, value != ""
}

func invalid(flag *pflag.Flag, origin, value string, err error) error {
	if flag.Value.Type() == "bool" {
		err = errors.New("write true or false")
	}
	return fmt.Errorf("invalid value %.80q for %s: %w", value, origin, err)
}
