package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/hustings/hustings/internal/common/wire"
)

// ErrNotLoopback is the refusal to use the network without credentials.
var ErrNotLoopback = errors.New("only loopback is allowed without credentials: " +
	"give every member a secret or certificates, or choose insecure mode")

// ValidateAddress checks the form of an address to dial. It resolves nothing,
// as a peer's name may not exist yet.
func ValidateAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" {
		return fmt.Errorf("the address %q is not HOST:PORT, such as 10.0.0.1:7400 or [fd00::1]:7400", address)
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return fmt.Errorf("the address %q needs a port from 1 to 65535", address)
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return nil
	}
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-._", r)
	}
	if len(host) > wire.MaxName || strings.ContainsFunc(host, foreign) || strings.Trim(host, "0123456789.") == "" {
		return fmt.Errorf("the address %q has neither an IP address nor a host name", address)
	}
	return nil
}

// IsLoopback reports whether HOST:PORT is written as a loopback address or localhost.
func IsLoopback(address string) bool {
	host := hostOf(address)
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}

// Expand resolves HOST:PORT to an IP:PORT for each of the host's addresses.
func Expand(ctx context.Context, address string) ([]string, error) {
	if err := ValidateAddress(address); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	addresses, err := net.DefaultResolver.LookupHost(ctx, host)
	for i, ip := range addresses {
		addresses[i] = net.JoinHostPort(ip, port)
	}
	return addresses, err
}

// dialTCP resolves the name afresh at each call.
func (c Credentials) dialTCP(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{KeepAlive: -1} // silence finds a dead link far sooner
	if c.IsZero() {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			if !IsLoopback(resolved) {
				return ErrNotLoopback
			}
			return nil
		}
	}
	return dialer.DialContext(ctx, "tcp", address)
}
