package transport

import (
	"crypto/tls"
	"io"

	"github.com/hustings/hustings/internal/common/wire"
)

// errOutdated is the reading of any message of version 1's handshake.
var errOutdated = refuse(OtherVersion, "the other side runs an older release, whose protocol is version 1, not %d: upgrade it", version)

// readOutdated returns what a hello of version 1 says of its sender, with errOutdated.
func readOutdated(frame []byte) (hello, error) {
	var old struct {
		Cluster string   `cbor:"2,keyasint"`
		Name    string   `cbor:"3,keyasint"`
		Voters  []string `cbor:"5,keyasint"`
	}
	if wire.Unmarshal(frame, &old) != nil {
		return hello{}, errOutdated
	}
	for _, name := range append([]string{old.Name}, old.Voters...) {
		if wire.ValidateName(name) != nil {
			return hello{}, errOutdated
		}
	}
	return hello{Version: 1, Cluster: old.Cluster, Name: old.Name, outdatedVoters: old.Voters}, errOutdated
}

// refuseOutdated answers in version 1, since a dialler shows the reason only from its own version.
func refuseOutdated(w io.Writer) {
	_ = writeGreeting(w, hello{Version: 1, Refusal: refuse(OtherVersion,
		"the other side runs a newer release, whose protocol is version %d, not 1: upgrade this one", version)})
}

// reportOutdated tells the caller of a member of version 1, if the other end may use that name.
func (m *Mesh) reportOutdated(conn *tls.Conn, name string, voters []string) {
	m.mutex.RLock()
	p := m.peers[name]
	genuine := name != "" && (p == nil || m.vouchFor(p, conn) == nil)
	m.mutex.RUnlock()
	if genuine && m.config.Outdated != nil {
		m.config.Outdated(name, voters)
	}
}
