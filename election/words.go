package election

import "strconv"

// String names the family, as in "one-way ring".
func (n Network) String() string {
	return word(n, "any network", "undirected network", "one-way ring", "two-way ring", "tree", "complete graph")
}

// String names the timing model, as in "lock step".
func (t Timing) String() string {
	return word(t, "asynchronous", "bounded delay", "lock step")
}

func word[T ~uint8](value T, words ...string) string {
	if int(value) < len(words) {
		return words[value]
	}
	return strconv.Itoa(int(value))
}
