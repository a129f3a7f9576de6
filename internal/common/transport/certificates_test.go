package transport

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type issued struct {
	leaf *x509.Certificate
	key  ed25519.PrivateKey
}

// issue makes a certificate for a name or an IP address, or with no parent an authority.
func issue(parent *issued, name string, life time.Duration) *issued {
	_, key, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(life),
		IsCA: parent == nil, BasicConstraintsValid: true,
	}
	if ip := net.ParseIP(name); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{name}
	}
	if parent == nil {
		parent = &issued{template, key}
	}
	der := must(x509.CreateCertificate(nil, template, parent.leaf, key.Public(), parent.key))
	return &issued{must(x509.ParseCertificate(der)), key}
}

func (i *issued) certPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.leaf.Raw})
}

func (i *issued) keyPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(i.key))})
}

func save(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, cert, key, ca []byte) (Credentials, error) {
	dir := t.TempDir()
	return Certificates(save(t, filepath.Join(dir, "cert"), cert), save(t, filepath.Join(dir, "key"), key), save(t, filepath.Join(dir, "ca"), ca))
}

func certified(t *testing.T, ca *issued, name string) Credentials {
	own := issue(ca, name, time.Hour)
	return must(load(t, own.certPEM(), own.keyPEM(), ca.certPEM()))
}

func TestACertificateMustNameTheMemberOrItsHost(t *testing.T) {
	ca := issue(nil, "ca", time.Hour)
	for dialler := range 2 {
		for subject, cause := range map[string]string{
			"b": "", "127.0.0.1": "",
			"c": `the certificate of b has neither "b" nor "127.0.0.1" among its subject alternative names`,
		} {
			c := configs(t, "a", "b")
			c[0].Credentials, c[1].Credentials = certified(t, ca, "a"), certified(t, ca, subject)
			c[1-dialler].Dial = unreachable
			a, b := start(t, c[0]), start(t, c[1])
			eventually(t, "both ends agree on "+subject, func() bool {
				return a.link("b").Cause == cause && b.link("a").Cause == cause && a.link("b").Up == (cause == "")
			})
		}
	}
}

func TestAClientNeedsACertificateFromTheAuthority(t *testing.T) {
	ca, other := issue(nil, "ca", time.Hour), issue(nil, "other", time.Hour)
	config := configs(t, "a")[0]
	config.Credentials, config.Serve = certified(t, ca, "a"), echo
	address := start(t, config).Addr().String()
	if _, err := Call(t.Context(), Client{"test", certified(t, ca, "operator")}, "a", address, nil); err != nil {
		t.Error(err)
	}
	own := issue(other, "operator", time.Hour)
	for want, credentials := range map[string]Credentials{
		"untrusted certificate":          certified(t, other, "operator"),
		"does not trust our certificate": must(load(t, own.certPEM(), own.keyPEM(), slices.Concat(ca.certPEM(), other.certPEM()))),
	} {
		if _, err := Call(t.Context(), Client{"test", credentials}, "a", address, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRenewedCertificatesLoadOnceTheyAreWhole(t *testing.T) {
	ca := issue(nil, "ca", time.Hour)
	config := configs(t, "a")[0]
	config.Credentials = certified(t, ca, "a")
	a, files := start(t, config), config.Credentials.files
	client, _ := certified(t, ca, "operator").tlsConfig()
	old, renewed := files.current.certificate.Leaf, issue(ca, "a", 2*time.Hour)
	for i, step := range []struct {
		path string
		data []byte
		want *x509.Certificate
	}{
		{files.certFile, renewed.certPEM()[:100], old},
		{files.certFile, renewed.certPEM(), old},
		{files.certFile, renewed.certPEM(), old},
		{files.keyFile, renewed.keyPEM(), renewed.leaf},
		{files.caFile, nil, renewed.leaf},
	} {
		save(t, step.path, step.data)
		conn := must(tls.Dial("tcp", a.Addr().String(), client))
		if !conn.ConnectionState().PeerCertificates[0].Equal(step.want) {
			t.Errorf("step %d: the wrong certificate is presented", i)
		}
		hangUp(conn)
	}
	if a.logged("keeping the previous certificates") != 3 {
		t.Errorf("log:\n%s", &a.log)
	}
}

func TestCertificateFiles(t *testing.T) {
	ca := issue(nil, "ca", time.Hour)
	own, expired := issue(ca, "a", time.Hour), issue(ca, "a", -time.Hour)
	windows := func(data []byte) []byte { return []byte("\uFEFF" + strings.ReplaceAll(string(data), "\n", "\r\n")) }
	if _, err := load(t, windows(own.certPEM()), windows(own.keyPEM()), windows(ca.certPEM())); err != nil {
		t.Error(err)
	}
	for want, files := range map[string][3][]byte{
		"cut short":          {own.certPEM(), own.keyPEM(), slices.Concat(ca.certPEM(), ca.certPEM()[:90])},
		"no PEM certificate": {own.keyPEM(), own.certPEM(), ca.certPEM()},
		"does not match":     {own.certPEM(), ca.keyPEM(), ca.certPEM()},
		"valid only from":    {expired.certPEM(), expired.keyPEM(), ca.certPEM()},
		"unknown authority":  {own.certPEM(), own.keyPEM(), issue(nil, "other", time.Hour).certPEM()},
	} {
		if _, err := load(t, files[0], files[1], files[2]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
