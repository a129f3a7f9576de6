package checker

// mustEnd tries to show, from the steps that a finished search remembered, that
// its states form no cycle. That spares a second, depth-first search.
//
// A step can recur only if some recurring step sends the message that it takes
// and, if it changes its process, some recurring step leads back to the local
// that it leaves. Strike out the steps that lack either, until none does. If no
// step is left, nothing recurs.
func (m *model) mustEnd() bool {
	// A resource is a local or a letter.
	type resource struct {
		isLetter bool
		number   uint32
	}
	type move struct {
		makes  []resource
		struck bool
	}
	makers := map[resource]int{}
	users := map[resource][]*move{}
	left := 0
	add := func(from, to uint32, needs, makes []resource) {
		if from != to {
			needs, makes = append(needs, resource{number: from}), append(makes, resource{number: to})
		}
		added := &move{makes: makes}
		for _, r := range needs {
			users[r] = append(users[r], added)
		}
		for _, r := range makes {
			makers[r]++
		}
		left++
	}
	for key, s := range m.steps.All() {
		for ; s != nil; s = s.other {
			var needs, makes []resource
			if key.input() == inputLetter {
				needs = append(needs, resource{true, key.argument()})
			}
			for _, sent := range s.sends {
				makes = append(makes, resource{true, sent.letter})
			}
			add(key.local(), s.next, needs, makes)
		}
	}
	for key, next := range m.advances.All() {
		if next != key.local() {
			add(key.local(), next, nil, nil)
		}
	}

	var spent []resource
	for r := range users {
		if makers[r] == 0 {
			spent = append(spent, r)
		}
	}
	for ; len(spent) > 0; spent = spent[1:] {
		for _, user := range users[spent[0]] {
			if user.struck {
				continue
			}
			user.struck = true
			left--
			for _, r := range user.makes {
				if makers[r]--; makers[r] == 0 {
					spent = append(spent, r)
				}
			}
		}
	}
	return left == 0
}
