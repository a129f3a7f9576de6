package checker

import (
	"iter"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
)

// instances yields each election that the options ask for, the given one first.
func instances(s *instance.Setup, options Options) iter.Seq[instance.Config] {
	return func(yield func(instance.Config) bool) {
		config := s.Config
		arrange(slices.Clone(s.IDs), 0, options.AllIDs, func(ids []election.ID) bool {
			config.IDs = slices.Clone(ids)
			if !options.AllInitiators || s.Algorithm.Model.AllInitiate {
				return yield(config)
			}
			return choose(s.IDs, nil, func(initiators []election.ID) bool {
				config.Initiators = initiators
				return len(initiators) == 0 || yield(config)
			})
		})
	}
}

// arrange yields every order of the ids after the first few, or only the present one.
func arrange(ids []election.ID, fixed int, all bool, yield func([]election.ID) bool) bool {
	if !all || fixed == len(ids) {
		return yield(ids)
	}
	for i := fixed; i < len(ids); i++ {
		ids[fixed], ids[i] = ids[i], ids[fixed]
		if !arrange(ids, fixed+1, all, yield) {
			return false
		}
		ids[fixed], ids[i] = ids[i], ids[fixed]
	}
	return true
}

// choose yields chosen together with every subset of rest, the whole first.
func choose(rest, chosen []election.ID, yield func([]election.ID) bool) bool {
	if len(rest) == 0 {
		return yield(chosen)
	}
	return choose(rest[1:], append(slices.Clip(chosen), rest[0]), yield) && choose(rest[1:], chosen, yield)
}
