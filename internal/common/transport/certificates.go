package transport

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

// Certificates admits those whose certificate comes from an authority in
// caFile. A member's must also be valid for its name or its host.
//
// The PEM files are read again for each connection, so a renewal needs no
// restart. Until all three are whole and agree, the previous ones stay in use.
func Certificates(certFile, keyFile, caFile string) (Credentials, error) {
	if certFile == "" || keyFile == "" || caFile == "" {
		return Credentials{}, errors.New("certificates need three files: the certificate, its key and the authority")
	}
	files := &certificateFiles{certFile: certFile, keyFile: keyFile, caFile: caFile}
	if _, err := files.load(); err != nil {
		return Credentials{}, err
	}
	return Credentials{files: files}, nil
}

type certificateFiles struct {
	certFile, keyFile, caFile string

	mutex    sync.Mutex
	contents [][]byte // what current was parsed from
	current  *identity
}

type identity struct {
	certificate tls.Certificate
	authorities *x509.CertPool
}

// load returns the last good identity, even with an error.
func (f *certificateFiles) load() (*identity, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var contents [][]byte
	for _, path := range []string{f.certFile, f.keyFile, f.caFile} {
		data, err := os.ReadFile(path)
		if err != nil {
			return f.current, fmt.Errorf("read certificates: %w", err)
		}
		contents = append(contents, bytes.TrimPrefix(data, []byte("\uFEFF")))
	}
	if slices.EqualFunc(contents, f.contents, bytes.Equal) {
		return f.current, nil
	}
	renewed, err := f.parse(contents[0], contents[1], contents[2])
	if err != nil {
		return f.current, err
	}
	f.contents, f.current = contents, renewed
	return renewed, nil
}

func (f *certificateFiles) parse(certPEM, keyPEM, caPEM []byte) (*identity, error) {
	chain, err := parseCertificates(certPEM)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.certFile, err)
	}
	authorities, err := parseCertificates(caPEM)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.caFile, err)
	}
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", f.certFile, f.keyFile, err)
	}
	parsed := &identity{certificate, poolOf(authorities)}
	if err := parsed.verify(chain); err != nil {
		return nil, fmt.Errorf("%s, checked against %s: %w", f.certFile, f.caFile, err)
	}
	return parsed, nil
}

// parseCertificates differs from the standard library's readers in refusing a
// file that ends in the middle of a certificate.
func parseCertificates(data []byte) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	block, rest := pem.Decode(data)
	for ; block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, err
		}
		certificates = append(certificates, certificate)
	}
	if bytes.Contains(rest, []byte("-----")) {
		return nil, errors.New("the file is cut short")
	}
	if len(certificates) == 0 {
		return nil, errors.New("the file holds no PEM certificate")
	}
	return certificates, nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

func (i *identity) verify(chain []*x509.Certificate) error {
	_, err := chain[0].Verify(x509.VerifyOptions{
		Roots:         i.authorities,
		Intermediates: poolOf(chain[1:]),
		// Either will do: which member dials is a matter of chance.
		KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		// The library's message holds the time of day, so each repeat would look new.
		return refuse(BadCredentials, "the certificate is valid only from %v to %v", invalid.Cert.NotBefore, invalid.Cert.NotAfter)
	}
	if err != nil {
		return refuse(BadCredentials, "untrusted certificate: %v", err)
	}
	return nil
}
