package quorum_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cluster/quorum"
)

func TestAListingLargerThanAFrameArrivesWhole(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	peers := map[string]string{"a": listener.Addr().String()}
	node, err := hustings.Start(hustings.Config{Name: "a", Peers: peers, Listener: listener, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()
	const count = 5000
	for i := range count {
		if _, err := node.Election(fmt.Sprintf("%s%04d", strings.Repeat("x", 240), i)); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for { // until the member's loop has taken them all in
		listing, err := quorum.Client{Peers: peers}.List(ctx)
		if distinct := len(listing.Sorted().Elections); err != nil || distinct != len(listing.Elections) {
			t.Fatalf("%d lines, %d distinct: %v", len(listing.Elections), distinct, err)
		} else if distinct == count {
			return
		}
	}
}
