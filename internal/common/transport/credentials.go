package transport

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"math/big"
	"net"
	"sync"
	"time"
)

// MinSecret is the length of the shortest secret, in bytes.
const MinSecret = 16

// ErrShortSecret is the refusal of a secret that could be guessed.
var ErrShortSecret = errors.New("the secret is too short")

// Credentials say who may join. The zero value admits anybody, but binds and
// dials only loopback.
type Credentials struct {
	// A pointer, so that printing a Config prints no key.
	keys  *keyring
	files *certificateFiles
}

// A keyring holds the certificates derived from secrets, the presented one first.
type keyring struct{ certificates []tls.Certificate }

// open is the keyring of those who have no credentials. Its secret is no
// secret: it is there so that every link speaks the same protocol.
var open = sync.OnceValue(func() *keyring {
	certificate, err := derive([]byte("hustings without a secret"))
	if err != nil {
		panic(err) // its argument is a constant
	}
	return &keyring{[]tls.Certificate{certificate}}
})

// Insecure admits anybody, on any interface.
func Insecure() Credentials { return Credentials{keys: open()} }

// Secrets presents the first secret and accepts them all, so that a cluster can
// change its secret by rolling restarts.
func Secrets(secrets ...[]byte) (Credentials, error) {
	if len(secrets) == 0 {
		return Credentials{}, fmt.Errorf("%w: none was given", ErrShortSecret)
	}
	keys := &keyring{}
	for _, secret := range secrets {
		if len(secret) < MinSecret {
			return Credentials{}, fmt.Errorf("%w: it has %d bytes and needs at least %d (hustings keygen prints one)",
				ErrShortSecret, len(secret), MinSecret)
		}
		certificate, err := derive(secret)
		if err != nil {
			return Credentials{}, fmt.Errorf("derive a certificate from the secret: %w", err)
		}
		keys.certificates = append(keys.certificates, certificate)
	}
	return Credentials{keys: keys}, nil
}

// Security is a choice of credentials, as plain data.
type Security struct {
	Secret                    []byte
	OtherSecrets              [][]byte
	CertFile, KeyFile, CAFile string
	Insecure                  bool
}

// Credentials loads the chosen credentials.
func (s Security) Credentials() (Credentials, error) {
	secret := s.Secret != nil || len(s.OtherSecrets) > 0
	certificate := s.CertFile != "" || s.KeyFile != "" || s.CAFile != ""
	switch {
	case secret && certificate, s.Insecure && (secret || certificate):
		return Credentials{}, errors.New("choose one of a secret, certificates and insecure mode")
	case secret:
		return Secrets(append([][]byte{s.Secret}, s.OtherSecrets...)...)
	case certificate && (s.CertFile == "" || s.KeyFile == "" || s.CAFile == ""):
		return Credentials{}, errors.New("certificates need three files: the certificate, its key and the authority")
	case certificate:
		return Certificates(s.CertFile, s.KeyFile, s.CAFile)
	case s.Insecure:
		return Insecure(), nil
	default:
		return Credentials{}, nil
	}
}

// IsZero reports whether these are the zero value, and so confined to loopback.
func (c Credentials) IsZero() bool { return c == Credentials{} }

// derive makes the certificate that all holders of a secret share. Only its key
// is ever checked, so no clock can invalidate it.
func derive(secret []byte) (tls.Certificate, error) {
	seed, err := hkdf.Key(sha256.New, secret, nil, "hustings member key 1", ed25519.SeedSize)
	if err != nil {
		return tls.Certificate{}, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: "hustings"},
		NotBefore:    time.Unix(0, 0),
		NotAfter:     time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key) // Ed25519 draws no randomness
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

func (k *keyring) holds(leaf *x509.Certificate) bool {
	for _, own := range k.certificates {
		if own.Leaf.PublicKey.(ed25519.PublicKey).Equal(leaf.PublicKey) {
			return true
		}
	}
	return false
}

func (k *keyring) verify(chain []*x509.Certificate) error {
	switch {
	case k.holds(chain[0]):
		return nil
	case k == open() || open().holds(chain[0]):
		return refuse(BadCredentials, "wrong secret: only one side has credentials")
	default:
		return k.rejection()
	}
}

func (k *keyring) rejection() *RefusedError {
	if k == open() {
		return refuse(BadCredentials, "wrong secret: only one side has credentials")
	}
	return refuse(BadCredentials, "wrong secret")
}

func (c Credentials) keyring() *keyring {
	if c.keys == nil {
		return open()
	}
	return c.keys
}

// tlsConfig is for one connection, dialled or accepted. If renewed certificate
// files cannot be used, it keeps to the old ones and says why in stale.
func (c Credentials) tlsConfig() (config *tls.Config, stale error) {
	certificate, verify := c.keyring().certificates[0], c.keyring().verify
	if c.files != nil {
		var current *identity
		current, stale = c.files.load()
		certificate, verify = current.certificate, current.verify
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		NextProtos:             []string{"hustings"},
		Certificates:           []tls.Certificate{certificate},
		SessionTicketsDisabled: true,
		// Both ends must show a certificate and prove that they hold its key.
		// VerifyConnection and vouchFor replace the web's rules for judging it.
		ClientAuth:         tls.RequireAnyClientCert,
		InsecureSkipVerify: true,
		VerifyConnection:   func(state tls.ConnectionState) error { return verify(state.PeerCertificates) },
	}, stale
}

// vouchFor checks that the other end's certificate is that of the given member.
// Holders of a secret are all alike, and are taken at their word.
func (c Credentials) vouchFor(conn *tls.Conn, name, host string) *RefusedError {
	leaf := conn.ConnectionState().PeerCertificates[0]
	if c.files == nil || leaf.VerifyHostname(name) == nil || leaf.VerifyHostname(host) == nil {
		return nil
	}
	return refuse(BadCredentials, "the certificate of %s has neither %q nor %q among its subject alternative names",
		name, name, host)
}

// explain turns a failure of TLS into a refusal, and leaves other errors alone.
func (c Credentials) explain(err error) error {
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return refuse(Malformed, "the other side does not speak the Hustings protocol")
	}
	// crypto/tls exports no type for an alert that it received.
	alert, ok := errors.AsType[*net.OpError](err)
	if !ok || alert.Op != "remote error" {
		return err
	}
	const badCertificate = tls.AlertError(42)
	switch {
	case alert.Err.Error() != badCertificate.Error():
		return refuse(Malformed, "the other side does not speak the Hustings protocol (%v)", alert.Err)
	case c.files != nil:
		return refuse(BadCredentials, "the other side does not trust our certificate")
	default:
		return c.keyring().rejection()
	}
}
