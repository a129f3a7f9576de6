package lab

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressOffATerminalIsALineNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		p := newProgress(&log)
		for second := range 20 {
			p.show("%d states", 1000*second)
			time.Sleep(time.Second)
		}
		p.erase()
		if want := "progress: 5,000 states\nprogress: 15,000 states\n"; log.String() != want {
			t.Errorf("got %q, want %q", log.String(), want)
		}
	})
}
