// Package candidate is the part that every program under candidates/ shares: it
// lets the observer hear of an election, and ask who leads, in one way for all.
package candidate

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"time"
)

// The lines that a candidate reads and writes. A question is followed by a number,
// which its answer repeats.
const (
	Ask    = "ask"
	Verify = "verify"
	Resign = "resign"

	Started = "started"
	Elected = "elected"
	Yes     = "yes"
	No      = "no"
)

// verifyTimeout is how long a candidate waits for the others before it says no.
const verifyTimeout = 500 * time.Millisecond

// Settings is a candidate's one argument, as JSON.
type Settings struct {
	Name    string
	Peers   map[string]string // every member's HOST:PORT, this one's included
	Timeout time.Duration     // zero for the library's defaults
	Patient bool              // a leader holds on through as long a stall as the timeout allows
	Dir     string            // for what it stores
	Secret  string
	Servers []string // of etcd or PostgreSQL
}

// Candidate is one member of an election.
type Candidate interface {
	// Leads is the library's own local answer.
	Leads() bool
	// Verify is the safest answer that the library offers, even if it takes a round trip.
	Verify(ctx context.Context) bool
	Resign() error
}

// Announce tells the observer that this member has just been elected.
func Announce() { fmt.Println(Elected) }

// Must ends the program on an error.
func Must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Main starts a candidate and serves the observer until standard input ends.
func Main(start func(Settings) Candidate) {
	if len(os.Args) != 2 {
		log.Fatal("the one argument is the settings, as JSON")
	}
	var settings Settings
	Must(json.Unmarshal([]byte(os.Args[1]), &settings))
	c := start(settings)
	fmt.Println(Started)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch verb, number, _ := strings.Cut(lines.Text(), " "); verb {
		case Ask:
			answer(c.Leads(), number)
		case Verify:
			go func() {
				ctx, cancel := context.WithTimeout(context.Background(), verifyTimeout)
				defer cancel()
				answer(c.Verify(ctx), number)
			}()
		case Resign:
			go func() { Must(c.Resign()) }()
		}
	}
}

func answer(leads bool, number string) {
	if leads {
		fmt.Println(Yes, number)
	} else {
		fmt.Println(No, number)
	}
}
