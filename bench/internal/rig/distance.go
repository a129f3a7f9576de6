//go:build linux

package rig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// loss is the share of the packets to a distant host that never arrive.
const loss = 0.01

// layLongCable gives a host two TAP devices, and carries frames
// between them. So its own TCP meets the delay and the loss, and the kernel needs no
// netem. Only what the host receives is delayed, so what it sent outlives a fault.
func layLongCable(h *host) error {
	var card *os.File
	port, err := openTAP(h.address.String())
	if err == nil {
		err = h.inside(func() (err error) {
			card, err = openTAP(cardName)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("cannot make a TAP device: %w", err)
	}
	if h.port, err = netlink.LinkByName(h.address.String()); err != nil {
		return err
	}
	go carry(port, card, 0, 0)
	go carry(card, port, h.roundTrip/2, loss)
	return netlink.LinkSetUp(h.port)
}

func openTAP(name string) (*os.File, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return nil, err
	}
	request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
	descriptor, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: "/dev/net/tun", Err: err}
	}
	if err := unix.IoctlIfreq(descriptor, unix.TUNSETIFF, request); err != nil {
		return nil, errors.Join(err, unix.Close(descriptor))
	}
	return os.NewFile(uintptr(descriptor), name), nil
}

// carry copies frames in order, each after a delay or not at all, until they end.
func carry(to io.Writer, from io.Reader, delay time.Duration, loss float64) {
	type frame struct {
		due   time.Time
		bytes []byte
	}
	inFlight := make(chan frame, 1024)
	go func() {
		defer close(inFlight)
		for buffer := make([]byte, 2048); ; {
			length, err := from.Read(buffer)
			if err != nil {
				return
			}
			if rand.Float64() >= loss {
				inFlight <- frame{time.Now().Add(delay), bytes.Clone(buffer[:length])}
			}
		}
	}()
	for f := range inFlight {
		time.Sleep(time.Until(f.due))
		_, _ = to.Write(f.bytes) // a device that is down drops it
	}
}
