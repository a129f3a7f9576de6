//go:build linux || darwin || freebsd || openbsd

package guard

import (
	"testing"
	"time"

	"github.com/hustings/hustings/internal/cluster/clock"
)

func TestACommandIsNotStartedWithinTheGrace(t *testing.T) {
	for _, left := range []time.Duration{-time.Hour, 0, 59 * time.Second} {
		tree := newTree(clock.System()+left, time.Minute, fuse{})
		if tree.start(&launch{Path: "/bin/sh", Args: []string{"sh", "-c", ":"}}) || tree.outcome != (outcome{Lapsed: true}) {
			t.Errorf("with %v left: %+v", left, tree)
		}
	}
}

func TestALateRenewalDoesNotReviveATree(t *testing.T) {
	tree := newTree(10*time.Second, time.Second, fuse{})
	tree.obey(order{Deadline: 20 * time.Second})
	if tree.lapsed(18*time.Second) || !tree.lapsed(19*time.Second) {
		t.Fatalf("a renewal in time was not taken: %+v", tree)
	}
	tree.obey(order{Deadline: 30 * time.Second})
	if !tree.lapsed(19*time.Second) || tree.deadline != 20*time.Second {
		t.Errorf("a late renewal was taken: %+v", tree)
	}
}

func TestAnAlarmRingsForATimeThatHasPassed(t *testing.T) {
	alarm, err := newAlarm()
	if err != nil {
		t.Fatal(err)
	}
	defer alarm.close()
	for _, at := range []time.Duration{-time.Second, 0, clock.System()} {
		alarm.set(at)
		select {
		case <-alarm.rings:
		case <-time.After(time.Minute):
			t.Fatalf("no ring for %v", at)
		}
	}
}
