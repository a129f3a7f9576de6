package service

import (
	"testing"
	"time"
)

func TestBackoffDoublesToALimitAndStartsAgainAfterALongRun(t *testing.T) {
	const second = time.Second
	var got time.Duration
	for i, step := range []struct{ ran, wait time.Duration }{
		{0, second / 2}, {0, second}, {29 * second, 2 * second}, {0, 4 * second}, {0, 8 * second}, {0, 16 * second},
		{0, 30 * second}, {0, 30 * second}, {30 * second, second / 2}, {0, second},
	} {
		if got = restartDelay(got, step.ran); got != step.wait {
			t.Errorf("exit %d, after %v: waits %v, not %v", i+1, step.ran, got, step.wait)
		}
	}
}
