package topology

import (
	"strconv"
	"strings"
	"unicode"
)

// attributes is what a file says of a node or an edge, by lower-case name.
type attributes map[string]string

// set keeps an attribute only if it has a use, so that copying the rest costs nothing.
func (a attributes) set(name, value string) {
	switch name = strings.ToLower(name); name {
	case "id", "name", "source", "target", "from", "to":
		a[name] = strings.TrimSpace(value)
	case "label", "directed", "pos", "x", "y", "lon", "lng", "longitude", "lat", "latitude":
		a[name] = clip(strings.TrimSpace(value))
	}
}

func (a attributes) first(names ...string) string {
	for _, name := range names {
		if a[name] != "" {
			return a[name]
		}
	}
	return ""
}

// point gives nowhere for unreadable coordinates, as they only affect drawing.
func (a attributes) point() Point {
	x, y := a.first("longitude", "lon", "lng", "x"), a.first("latitude", "lat", "y")
	if x == "" && a["pos"] != "" { // "1,2!" in DOT, [1, 2] in JSON
		if pair := strings.SplitN(strings.Trim(a["pos"], "[]()!"), ",", 3); len(pair) > 1 {
			x, y = strings.TrimSpace(pair[0]), strings.TrimSpace(pair[1])
		}
	}
	if x == "" || y == "" {
		return nowhere
	}
	across, errX := strconv.ParseFloat(x, 64)
	up, errY := strconv.ParseFloat(y, 64)
	if errX != nil || errY != nil {
		return nowhere
	}
	return Point{across, up}
}

// maxAttribute bounds a label or a number, which a default may give to every node or edge.
const maxAttribute = 256

func clip(value string) string {
	if len(value) <= maxAttribute {
		return value
	}
	return strings.ToValidUTF8(value[:maxAttribute], "") + "…"
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
