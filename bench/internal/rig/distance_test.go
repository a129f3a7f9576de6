//go:build linux

package rig

import (
	"encoding/binary"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestALongCableDelaysEachFrameAloneAndLosesSome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const frames, delay = 20000, 100 * time.Millisecond
		source, sender := io.Pipe()
		receiver, sink := io.Pipe()
		began := time.Now()
		go func() {
			defer sender.Close()
			for range frames {
				_ = binary.Write(sender, binary.BigEndian, time.Since(began))
				time.Sleep(time.Millisecond)
			}
		}()
		go func() {
			defer sink.Close()
			carry(sink, source, delay, loss)
		}()
		lost := frames
		for sent := time.Duration(0); binary.Read(receiver, binary.BigEndian, &sent) == nil; lost-- {
			if took := time.Since(began) - sent; took != delay {
				t.Errorf("a frame took %v", took)
			}
		}
		if lost < 100 || lost > 300 { // seven standard deviations
			t.Errorf("%d of %d were lost", lost, frames)
		}
	})
}
