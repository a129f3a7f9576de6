package transport

import (
	"encoding/binary"
	"fmt"
	"io"
)

const (
	// MaxFrame is the largest frame, request or answer, in bytes.
	MaxFrame = 1 << 20
	// maxGreeting is the largest frame of the handshake.
	maxGreeting = 16 << 10
	headerSize  = 4
	// In place of a length, gapMark says that the sender has dropped frames, and
	// echoMark that it has read a gapMark.
	gapMark, echoMark = 1 << 31, 1<<31 + 1
)

// These are the readings of the marks. Anywhere but on a link, they are lengths like any other.
var errGap, errEcho = oversized(gapMark, MaxFrame), oversized(echoMark, MaxFrame)

func appendFrame(buffer, frame []byte) []byte {
	return append(binary.BigEndian.AppendUint32(buffer, uint32(len(frame))), frame...)
}

// readFrame checks the length before it allocates.
func readFrame(r io.Reader, limit int) ([]byte, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header[:])
	switch {
	case size == gapMark:
		return nil, errGap
	case size == echoMark:
		return nil, errEcho
	case int64(size) > int64(limit):
		return nil, oversized(int64(size), limit)
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	return frame, nil
}

func writeFrame(w io.Writer, frame []byte, limit int) error {
	if len(frame) > limit {
		return oversized(int64(len(frame)), limit)
	}
	_, err := w.Write(appendFrame(nil, frame))
	return err
}

func oversized(size int64, limit int) *RefusedError {
	return &RefusedError{Oversized, fmt.Sprintf("a frame of %d bytes is over the limit of %d", size, limit)}
}
