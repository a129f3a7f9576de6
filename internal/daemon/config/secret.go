package config

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const mostSecretBytes = 4 << 10

// NewSecret returns 256 random bits, as text.
func NewSecret() string {
	var secret [32]byte
	rand.Read(secret[:])
	return hex.EncodeToString(secret[:])
}

// ReadSecret returns the secret in a file, without the byte order mark and the
// white space that an editor or a shell may have put around it.
func ReadSecret(path string) ([]byte, error) {
	data, err := readAtMost(path, mostSecretBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the secret: %w", err)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("cannot read the secret in %s: %w", path, err)
	}
	if data = bytes.TrimSpace(data); len(data) == 0 {
		return nil, fmt.Errorf(`the secret file %s is empty: fill it from "hustings keygen"`, path)
	}
	return data, nil
}
