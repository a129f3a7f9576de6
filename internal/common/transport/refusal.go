package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"unicode"
)

// The kinds of refusal, which are the keys of [Mesh.Refusals].
const (
	BadCredentials = "credentials" // a wrong secret, or a certificate that is not trusted
	OtherVersion   = "version"     // another version of the protocol
	OtherCluster   = "cluster"     // another cluster's name
	OtherVoters    = "voters"      // a member from outside the list, when there is no room for a guest
	OtherTerms     = "terms"       // Config.Terms differ
	WrongMember    = "member"      // an address led to another member than the one dialled
	Duplicate      = "duplicate"   // a second live process under one name
	Malformed      = "malformed"   // bytes that are not this protocol
	Oversized      = "oversized"   // a frame over the limit
	Abandoned      = "abandoned"   // no handshake in time, or pushed out by newer connections
)

var kinds = []string{
	BadCredentials, OtherVersion, OtherCluster, OtherVoters, OtherTerms,
	WrongMember, Duplicate, Malformed, Oversized, Abandoned,
}

// A RefusedError says why one end would not talk to the other. Its message
// is worded to be true at both ends.
type RefusedError struct {
	Kind    string `cbor:"1,keyasint"`
	Message string `cbor:"2,keyasint"`
}

func (e *RefusedError) Error() string { return e.Message }

func refuse(kind, format string, args ...any) *RefusedError {
	return &RefusedError{kind, printable(fmt.Sprintf(format, args...))}
}

// printable makes text that came from a peer fit for a log or a terminal.
func printable(text string) string {
	const limit = 1024
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, text)
}

// Cause puts a failure to reach a member in a few words, such as "connection
// refused". It leaves out port numbers, which would make repeats look new.
func Cause(err error) string {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Message
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("the name %s does not resolve", lookup.Name)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return "no answer"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, net.ErrClosed),
		errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "connection closed"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err.Error()
	}
	return err.Error()
}
