// Package loopback finds addresses for the examples' tests.
package loopback

import (
	"net"
	"testing"
)

// Addresses returns some addresses on this machine that nobody is listening on.
func Addresses(t *testing.T, count int) (addresses []string) {
	t.Helper()
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// Peers returns a value of --peers for the members a, b and c.
func Peers(t *testing.T) string {
	t.Helper()
	addresses := Addresses(t, 3)
	return "a=" + addresses[0] + ",b=" + addresses[1] + ",c=" + addresses[2]
}
