package wire

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxName is the longest name in bytes. Any host name fits.
const MaxName = 253

// ValidateName checks the name of a member, a cluster or an election: printable
// text without spaces, and without the commas and equals signs of a peer list.
func ValidateName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case len(name) > MaxName:
		return fmt.Errorf("the name %.20q... is longer than %d bytes", name, MaxName)
	case !utf8.ValidString(name):
		return fmt.Errorf("the name %q is not valid UTF-8", name)
	}
	for _, r := range name {
		if !unicode.IsPrint(r) || strings.ContainsRune(" ,=", r) {
			return fmt.Errorf("the name %q may not contain %q", name, r)
		}
	}
	return nil
}
