package release

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// pages returns the paths of the docs.
func pages() []string {
	top, _ := filepath.Glob(filepath.Join(checkout, "*.md")) // the patterns are valid
	below, _ := filepath.Glob(filepath.Join(checkout, "[a-z]*/*.md"))
	grouped, _ := filepath.Glob(filepath.Join(checkout, "docs/*/*.md"))
	return slices.Concat(top, below, grouped)
}

var (
	fence   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	link    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	symbol  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func anchors(text string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
		names = append(names, strings.ReplaceAll(symbol.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages() {
		for _, match := range link.FindAllStringSubmatch(fence.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !slices.Contains(anchors(read(t, target)), match[2]) {
				t.Errorf("%s: %s has no heading #%s", page, target, match[2])
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := read(t, filepath.Join(checkout, "README.md"))
	for _, page := range pages() {
		if name, _ := filepath.Rel(checkout, page); name != "README.md" && !strings.Contains(readme, "("+name+")") {
			t.Errorf("the README has no link to %s", name)
		}
	}
}
