package wave_test

import (
	"slices"
	"testing"

	"github.com/hustings/hustings/algorithm/wave"
	"github.com/hustings/hustings/election"
)

// outbox is an Env for a process that does nothing but send.
type outbox struct {
	election.Env
	sent []election.Message
}

func (o *outbox) Send(_ election.Port, m election.Message) { o.sent = append(o.sent, m) }

// Random runs seldom show it, but a token that walked past one waiting for it
// could break the bound on messages.
func TestKKMMergesWithAWaitingTokenFirst(t *testing.T) {
	own, smaller, larger := wave.Annex{Owner: 5}, wave.Annex{Owner: 3}, wave.Annex{Owner: 7}
	merged := wave.Annex{Owner: 5, Level: 1}
	for _, test := range []struct{ arrivals, want []election.Message }{
		{[]election.Message{smaller, own}, []election.Message{own, merged}},
		{[]election.Message{larger, smaller, own}, []election.Message{own, wave.Chase(larger), merged}},
	} {
		process, env := wave.KKM(wave.Tarry()).New(election.Info{ID: 5, Initiator: true, Ports: 3}), &outbox{}
		process.Start(env)
		for _, m := range test.arrivals {
			process.Receive(env, 0, m)
		}
		if !slices.Equal(env.sent, test.want) {
			t.Errorf("after %#v it sent %#v, want %#v", test.arrivals, env.sent, test.want)
		}
	}
}
