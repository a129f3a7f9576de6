package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"
)

const (
	fileVersion   = "1"
	mostFileBytes = 1 << 20
)

// readFile returns the settings in a YAML file, by the name of their flag.
func readFile(path string, keys *pflag.FlagSet) (map[string]setting, error) {
	data, err := readAtMost(path, mostFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	entries, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// The version comes first, as another version may have other keys.
	for i := 0; i < len(entries); i += 2 {
		if key, value := entries[i], entries[i+1]; flagName(key) == "version" && value.Value != fileVersion {
			return nil, fmt.Errorf("%s, line %d: version %.40q is not known: this program reads version %s", path, key.Line, value.Value, fileVersion)
		}
	}
	settings, lines := map[string]setting{}, map[string]int{}
	for i := 0; i < len(entries); i += 2 {
		key, name := entries[i], flagName(entries[i])
		where := fmt.Sprintf("%s, line %d", path, key.Line)
		if first, twice := lines[name]; twice {
			return nil, fmt.Errorf("%s: %q was already given on line %d", where, name, first)
		}
		lines[name] = key.Line
		if name == "version" {
			continue
		}
		flag := keys.Lookup(name)
		if flag == nil {
			return nil, fmt.Errorf(`%s: unknown key %.80q: the keys are the flags of "hustings run"`, where, key.Value)
		}
		values, err := flagValues(flag, entries[i+1])
		if err != nil {
			return nil, fmt.Errorf("%s: %q %w", where, name, err)
		}
		if len(values) > 0 {
			settings[name] = setting{fmt.Sprintf("%s (%s)", name, where), values}
		}
	}
	return settings, nil
}

// parse returns a file's keys and values, alternating.
func parse(data []byte) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var entries []*yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, explain(err, data)
		}
		switch {
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case entries != nil:
			return nil, fmt.Errorf("line %d: a second document begins, and a config has only one", document.Line)
		case document.Content[0].Kind != yaml.MappingNode:
			return nil, fmt.Errorf(`line %d: expected lines of the form "key: value"`, document.Content[0].Line)
		default:
			entries = document.Content[0].Content
		}
	}
}

// pitfalls are causes of syntax errors that the parser does not name, and that
// are hard to see in an editor or easy to paste into one.
var pitfalls = []struct{ pattern, advice string }{
	{`(?m)^ *\t`, "is indented with a tab: use spaces"},
	{`\x{a0}`, "has a no-break space: use a plain one"},
	{"(?m)^```", "is a Markdown fence: remove it"},
}

func explain(syntax error, data []byte) error {
	for _, pitfall := range pitfalls {
		if found := regexp.MustCompile(pitfall.pattern).FindIndex(data); found != nil {
			return fmt.Errorf("%w (line %d %s)", syntax, 1+bytes.Count(data[:found[0]], []byte("\n")), pitfall.advice)
		}
	}
	return syntax
}

// flagName forgives a key its letter case and its underscores.
func flagName(key *yaml.Node) string {
	return strings.ReplaceAll(strings.ToLower(key.Value), "_", "-")
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// flagValues writes a key's value as the command line would have it.
func flagValues(flag *pflag.Flag, node *yaml.Node) ([]string, error) {
	node = resolve(node)
	_, isPeers := flag.Value.(*Peers)
	_, isList := flag.Value.(pflag.SliceValue)
	var truth bool
	switch {
	case isNull(node):
		return nil, nil
	case flag.Value.Type() == "bool" && node.Kind == yaml.ScalarNode && node.Decode(&truth) == nil:
		return []string{strconv.FormatBool(truth)}, nil
	case node.Kind == yaml.ScalarNode:
		return []string{strings.TrimSpace(node.Value)}, nil
	case node.Kind == yaml.MappingNode && isPeers:
		return pairs(node)
	case node.Kind == yaml.SequenceNode && (isPeers || isList || flag.Value.Type() == "words"):
		return items(node, isPeers)
	default:
		return nil, errors.New("takes a single value")
	}
}

func items(list *yaml.Node, mayBePairs bool) ([]string, error) {
	var values []string
	for _, item := range list.Content {
		switch item = resolve(item); {
		case item.Kind == yaml.ScalarNode:
			values = append(values, item.Value)
		case item.Kind == yaml.MappingNode && mayBePairs && len(item.Content) == 2:
			pair, err := pairs(item)
			if err != nil {
				return nil, err
			}
			values = append(values, pair...)
		default:
			return nil, fmt.Errorf("has an item on line %d that is not a single value", item.Line)
		}
	}
	return values, nil
}

func pairs(mapping *yaml.Node) ([]string, error) {
	var values []string
	for i := 0; i < len(mapping.Content); i += 2 {
		name, address := mapping.Content[i], resolve(mapping.Content[i+1])
		if address.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf(`needs "NAME: HOST:PORT" on line %d; put an IPv6 address in quotes`, name.Line)
		}
		values = append(values, name.Value+"="+address.Value)
	}
	return values, nil
}

func readAtMost(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than %d KiB", path, limit>>10)
	}
	return data, err
}
