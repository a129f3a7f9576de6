package transport

import (
	"crypto/tls"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hustings/hustings/internal/common/wire"
)

const (
	version = 2
	// handshakeTimeout is generous, for a busy machine or a long path. Nothing
	// waits it out: see dialler.connect and lobby.
	handshakeTimeout = 5 * time.Second
)

// A hello is a message of the handshake. The dialler introduces itself, the
// acceptor does likewise, and a dialling member confirms with a Generation. In
// place of the second or the third there may be a Refusal.
type hello struct {
	Version     int               `cbor:"1,keyasint"`
	Cluster     string            `cbor:"2,keyasint,omitempty"`
	Name        string            `cbor:"3,keyasint,omitempty"` // empty from a client
	Incarnation uint64            `cbor:"4,keyasint,omitempty"`
	Terms       map[string]string `cbor:"6,keyasint,omitempty"`
	To          string            `cbor:"8,keyasint,omitempty"` // whom the dialler expects
	Generation  uint64            `cbor:"9,keyasint,omitempty"` // see rank
	Refusal     *RefusedError     `cbor:"10,keyasint,omitempty"`
	Address     string            `cbor:"11,keyasint,omitempty"` // the sender's, as its own list has it

	outdatedVoters []string // see readOutdated
}

func writeGreeting(w io.Writer, h hello) error {
	frame, err := wire.Marshal(h)
	if err != nil {
		return err
	}
	return writeFrame(w, frame, maxGreeting)
}

// readGreeting returns a refusal by the other side as an error.
func readGreeting(r io.Reader) (hello, error) {
	frame, err := readFrame(r, maxGreeting)
	if err != nil {
		return hello{}, err
	}
	// The version is read alone, since another may give the other keys new types.
	var head struct {
		Version int `cbor:"1,keyasint"`
	}
	if err := wire.Unmarshal(frame, &head); err == nil && head.Version != version {
		if head.Version == 1 {
			return readOutdated(frame)
		}
		return hello{}, refuse(OtherVersion, "different protocol versions: %d and %d",
			min(version, head.Version), max(version, head.Version))
	}
	var h hello
	if err := wire.Unmarshal(frame, &h); err != nil {
		return hello{}, refuse(Malformed, "malformed handshake: %v", err)
	}
	if h.Refusal != nil {
		if !slices.Contains(kinds, h.Refusal.Kind) {
			h.Refusal.Kind = Malformed
		}
		return hello{}, refuse(h.Refusal.Kind, "%s", h.Refusal.Message)
	}
	if h.Name != "" {
		if err := wire.ValidateName(h.Name); err != nil {
			return hello{}, refuse(Malformed, "malformed handshake: %v", err)
		}
	}
	if h.Address != "" {
		if err := ValidateAddress(h.Address); err != nil {
			return hello{}, refuse(Malformed, "malformed handshake: %v", err)
		}
	}
	return h, nil
}

// sendRefusal is a courtesy: the connection is closed whether or not it works.
func sendRefusal(w io.Writer, refusal *RefusedError) {
	_ = writeGreeting(w, hello{Version: version, Refusal: refusal})
}

// introduce is the dialler's half of TLS and of the first two hellos.
func (c Credentials) introduce(conn *tls.Conn, own hello, address string) (hello, error) {
	if err := writeGreeting(conn, own); err != nil {
		return hello{}, c.explain(err)
	}
	theirs, err := readGreeting(conn)
	if err != nil {
		return hello{}, c.explain(err)
	}
	refusal := checkDestination(own, theirs)
	switch {
	case refusal != nil:
	case theirs.Name == "":
		refusal = refuse(Malformed, "malformed handshake: the acceptor gave no name")
	case own.To != "": // otherwise any member will do, whatever its name
		refusal = c.vouchFor(conn, theirs.Name, hostOf(address))
	}
	if refusal != nil {
		if own.Name != "" {
			sendRefusal(conn, refusal)
		}
		return hello{}, refusal
	}
	return theirs, nil
}

// checkDestination checks that the dialler has reached what it meant to.
func checkDestination(dialler, acceptor hello) *RefusedError {
	if dialler.Cluster != acceptor.Cluster {
		return refuse(OtherCluster, "different clusters: %q and %q",
			min(dialler.Cluster, acceptor.Cluster), max(dialler.Cluster, acceptor.Cluster))
	}
	if dialler.To != "" && dialler.To != acceptor.Name {
		return refuse(WrongMember, "the address given for %s leads to %s", dialler.To, acceptor.Name)
	}
	return nil
}

// checkAgreement checks that two members are configured to work together.
func checkAgreement(a, b hello) *RefusedError {
	if a.Name > b.Name {
		a, b = b, a // the same words at both ends
	}
	var differences []string
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a.Terms)), maps.Keys(b.Terms))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if a.Terms[key] != b.Terms[key] {
			differences = append(differences, key+" is "+strconv.Quote(a.Terms[key])+" on "+a.Name+
				" but "+strconv.Quote(b.Terms[key])+" on "+b.Name)
		}
	}
	if differences != nil {
		return refuse(OtherTerms, "%s", strings.Join(differences, "; "))
	}
	return nil
}

func duplicate(name string) *RefusedError {
	return refuse(Duplicate, "duplicate name: two live processes are called %s", name)
}
