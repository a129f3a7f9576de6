package contrast

import "github.com/hustings/hustings/election"

// Account is who led, by one of the two ways of deciding it.
type Account struct {
	Tenures  []Tenure `json:"tenures"`
	Overlaps []Span   `json:"overlaps"` // in which several lead
	Gaps     []Span   `json:"gaps"`     // in which nobody does
	Flights  []Flight `json:"flights"`
}

// Span is the time from one moment until just before another.
type Span struct {
	From election.Time `json:"from"`
	To   election.Time `json:"to"`
}

// Tenure is a spell in which a process, if it were asked, would say that it leads.
type Tenure struct {
	Span
	Leader election.ID `json:"leader"`
	Token  uint64      `json:"token,omitempty"`
}

func timeOf(frame int) election.Time { return election.Time(frame) * election.Time(step) }

// judge reads the tenures off the frames. Both accounts are judged by this same code.
func (a *Account) judge(frames []Frame, claim func(election.ID, Status) (leads bool, token uint64)) {
	a.Tenures, a.Overlaps, a.Gaps = []Tenure{}, []Span{}, []Span{}
	latest := map[election.ID]int{} // each process's last tenure
	for index, frame := range frames {
		now, leaders := Span{timeOf(index), timeOf(index + 1)}, 0
		for _, id := range everyone() {
			leads, token := claim(id, frame[id-1])
			if !leads {
				continue
			}
			leaders++
			if last, led := latest[id]; led && a.Tenures[last].To == now.From && a.Tenures[last].Token == token {
				a.Tenures[last].To = now.To
			} else {
				latest[id], a.Tenures = len(a.Tenures), append(a.Tenures, Tenure{now, id, token})
			}
		}
		if leaders > 1 {
			a.Overlaps = extend(a.Overlaps, now)
		} else if leaders == 0 {
			a.Gaps = extend(a.Gaps, now)
		}
	}
}

func extend(spans []Span, next Span) []Span {
	if last := len(spans) - 1; last >= 0 && spans[last].To == next.From {
		spans[last].To = next.To
		return spans
	}
	return append(spans, next)
}
