package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/simulator"
	"github.com/hustings/hustings/internal/lab/trace"
)

// SimOptions returns a spec's schedule and faults, for [simulator.Run].
func SimOptions(spec instance.Spec) (simulator.Options, error) {
	options := simulator.Options{
		Schedule: instance.Schedule(strings.ToLower(spec.Schedule)), Seed: spec.Seed, Loss: spec.Loss, Reorder: spec.Reorder,
		TraceOptions: trace.Options{Spec: &spec},
	}
	for _, kind := range []struct {
		name, form string
		given      []string
		parse      func(string) (simulator.Fault, error)
	}{
		{"crash", "ID@TICK, such as 5@0", spec.Crash, processFault(simulator.Crash)},
		{"recover", "ID@TICK, such as 5@20", spec.Recover, processFault(simulator.Recover)},
		{"notice", "ID@TICK, such as 3@25", spec.Notice, processFault(simulator.Notice)},
		{"cut", "ID-ID@TICK, such as 1-2@0", spec.Cut, parseCut},
		{"heal", "TICK, such as 20", spec.Heal, parseHeal},
	} {
		for _, text := range kind.given {
			fault, err := kind.parse(text)
			if err != nil {
				return options, fmt.Errorf("%s %.60q: %w; the form is %s", kind.name, text, err, kind.form)
			}
			options.Faults = append(options.Faults, fault)
		}
	}
	return options, nil
}

func processFault(build func(election.ID, election.Time) simulator.Fault) func(string) (simulator.Fault, error) {
	return func(text string) (simulator.Fault, error) {
		who, when, _ := strings.Cut(text, "@")
		id, idErr := parseID(who)
		tick, tickErr := parseTick(when)
		return build(id, tick), cmp.Or(idErr, tickErr)
	}
}

func parseCut(text string) (simulator.Fault, error) {
	link, when, _ := strings.Cut(text, "@")
	first, second, _ := strings.Cut(link, "-")
	a, aErr := parseID(first)
	b, bErr := parseID(second)
	tick, tickErr := parseTick(when)
	return simulator.Cut(a, b, tick), cmp.Or(aErr, bErr, tickErr)
}

func parseHeal(text string) (simulator.Fault, error) {
	tick, err := parseTick(text)
	return simulator.Heal(tick), err
}

func parseTick(text string) (election.Time, error) {
	tick, err := strconv.ParseUint(strings.TrimSpace(text), 10, 63)
	switch {
	case text == "":
		return 0, errors.New("the tick is missing")
	case errors.Is(err, strconv.ErrRange):
		return 0, errors.New("the tick would overflow the clock")
	case err != nil:
		return 0, fmt.Errorf("%.40q is not a tick", text)
	}
	return election.Time(tick), nil
}
