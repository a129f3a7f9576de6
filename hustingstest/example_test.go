package hustingstest_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingstest"
)

// serve stands for the service under test. It reports each time that it leads.
func serve(node *hustings.Node, name string, leaders chan<- string) {
	election, err := node.Election("scheduler")
	if err != nil {
		return
	}
	_ = election.Lead(context.Background(), func(ctx context.Context, _ hustings.Tenure) error {
		leaders <- name
		<-ctx.Done()
		return nil
	})
}

func TestFailover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := hustingstest.New(hustingstest.Config{})
		defer cluster.Close()
		leaders := make(chan string, 10)
		for _, name := range []string{"a", "b", "c"} {
			go serve(cluster.Node(name), name, leaders)
		}
		got := <-leaders

		cluster.Partition("a")
		got += <-leaders

		cluster.Heal()
		go serve(cluster.Restart("c"), "c", leaders)
		time.Sleep(time.Minute) // virtual, so it takes no time
		cluster.Crash("b")
		got += <-leaders

		cluster.Restart("b")
		cluster.Cut("b", "a")
		cluster.Cut("c", "a")
		if got += <-leaders; got != "abac" {
			t.Errorf("the leaders were %s", got)
		}
	})
}

// In a test, run this inside synctest.Test, where the waits take no time.
func Example() {
	cluster := hustingstest.New(hustingstest.Config{TTL: 500 * time.Millisecond})
	defer cluster.Close()
	leaders := make(chan string, 10)
	for _, name := range []string{"a", "b", "c"} {
		go serve(cluster.Node(name), name, leaders)
	}

	first := <-leaders
	cluster.Partition(first)
	fmt.Println("another node took over:", <-leaders != first)
	// Output: another node took over: true
}
