package transport

import (
	"context"
	"crypto/tls"
	"fmt"
)

// A Client talks to members without being one.
type Client struct {
	Cluster     string
	Credentials Credentials
}

// Call sends one request to the member at an address and returns its answer.
// An empty name accepts whichever member is there. Only ctx limits the wait.
// [Cause] gives a short form of the error.
func Call(ctx context.Context, client Client, name, address string, request []byte) ([]byte, error) {
	if err := ValidateAddress(address); err != nil {
		return nil, err
	}
	answer, err := client.call(ctx, name, address, request)
	if err == nil {
		return answer, nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return nil, fmt.Errorf("call %s: %w", address, err)
}

func (c Client) call(ctx context.Context, name, address string, request []byte) ([]byte, error) {
	raw, err := c.Credentials.dialTCP(ctx, address)
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	config, _ := c.Credentials.tlsConfig() // the previous certificates will do
	conn := tls.Client(raw, config)
	if _, err := c.Credentials.introduce(conn, hello{Version: version, Cluster: c.Cluster, To: name}, address); err != nil {
		return nil, err
	}
	if err := writeFrame(conn, request, MaxFrame); err != nil {
		return nil, err
	}
	return readFrame(conn, MaxFrame)
}
