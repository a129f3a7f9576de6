// Package judge reads the log of a torture run, and says whether the cluster
// kept its promises. It imports only the standard library, so that a mistake in
// the product cannot also be a mistake in the verdict.
//
// Every process appends to the one log, so the order of its lines is the order
// of events. Each line begins with the nanoseconds of one monotonic clock:
//
//	100 work a 17 4242    the command of a, with token 17 and that process id, wrote
//	150 work b 18 4243 k  likewise for the key k, each of which is judged by itself
//	200 broken b c>d      from now on just b, and the link from c to d, are faulty
//	250 lists a,b,c b,c,d from now on these lists of voters may be in force
//	300 note any text     for people
//
// The log is fenced, as a user's resource should be, except that a write which
// the fence would refuse is kept, and is a violation.
package judge

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Rules are what the judge is told of a cluster.
type Rules struct {
	Members []string
	Keys    []string // if the work is in shards
	// Bound is the longest that nobody may work while one and the same majority of
	// every list is sound: none of its members, and no link between them, is broken.
	Bound time.Duration
}

// Property is a promise that a log can break.
type Property string

// The properties.
const (
	NoOverlap    Property = "no overlap"
	RisingTokens Property = "rising tokens"
	LeaderComes  Property = "a leader comes"
)

// Violation is the first line that shows one breach of a property.
type Violation struct {
	Property Property
	Line     int
	At       time.Duration
	Detail   string
}

func (v Violation) String() string {
	return fmt.Sprintf("line %d breaks %q: %s", v.Line, v.Property, v.Detail)
}

// Verdict is what a log shows.
type Verdict struct {
	Violations []Violation
	Writes     int
	Tenures    int
	Leaders    map[string]int // tenures by member
	// Recoveries has, for each tenure that began under a sound majority, how long
	// that majority had waited for it. The shortest is first.
	Recoveries []time.Duration
	// LongestWait also counts waits that ended in no new tenure.
	LongestWait time.Duration
}

// tenure is one run of the command.
type tenure struct {
	member     string
	token, pid uint64
}

func (t tenure) String() string { return fmt.Sprintf("%s (token %d)", t.member, t.token) }

type judge struct {
	Verdict
	rules      Rules
	majorities []majority
	lists      [][]string
	faulty     []string
	posts      []*post

	line int
	now  time.Duration
}

// post is the one election, or one key.
type post struct {
	key      string
	lastWork time.Duration
	overdue  bool // the present wait has been reported

	latest, highest tenure
	overlapped      map[tenure]bool // every tenure so far, and whether it has been reported
}

// Read judges a log. One that cannot be understood is an error, never a pass.
func Read(log io.Reader, rules Rules) (Verdict, error) {
	j := &judge{
		Verdict: Verdict{Leaders: map[string]int{}}, rules: rules,
		majorities: subsetsOf(rules.Members), lists: [][]string{rules.Members}, faulty: rules.Members,
	}
	if len(rules.Keys) == 0 {
		rules.Keys = []string{""}
	}
	for _, key := range rules.Keys {
		j.posts = append(j.posts, &post{key: key, overlapped: map[tenure]bool{}})
	}
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		j.line++
		if err := j.take(strings.Fields(lines.Text())); err != nil {
			return Verdict{}, fmt.Errorf("line %d, %q: %w", j.line, lines.Text(), err)
		}
	}
	if err := lines.Err(); err != nil {
		return Verdict{}, err
	}
	if j.Writes == 0 && len(j.Violations) == 0 {
		return Verdict{}, errors.New("no command wrote to the log")
	}
	slices.Sort(j.Recoveries)
	return j.Verdict, nil
}

func (j *judge) take(fields []string) error {
	if len(fields) < 2 {
		return errors.New("a line needs a time and a verb")
	}
	stamp, err := strconv.ParseInt(fields[0], 10, 64)
	if err != nil {
		return err
	}
	// A writer can be overtaken between reading the clock and appending.
	j.now = max(j.now, time.Duration(stamp))
	for _, p := range j.posts {
		j.checkWait(p)
	}
	switch verb, rest := fields[1], fields[2:]; verb {
	case "work":
		return j.work(rest)
	case "broken":
		return j.broken(rest)
	case "lists":
		return j.relist(rest)
	case "note":
		return nil
	default:
		return fmt.Errorf("unknown verb %q", verb)
	}
}

func (j *judge) violate(p *post, property Property, format string, arguments ...any) {
	if p.key != "" {
		format, arguments = format+", on key %s", append(arguments, p.key)
	}
	j.Violations = append(j.Violations, Violation{property, j.line, j.now, fmt.Sprintf(format, arguments...)})
}

func (j *judge) work(fields []string) error {
	if len(fields) < 3 || !slices.Contains(j.rules.Members, fields[0]) {
		return errors.New("work needs a member, a token and a process id")
	}
	key := strings.Join(fields[3:], " ")
	i := slices.IndexFunc(j.posts, func(p *post) bool { return p.key == key })
	if i < 0 {
		return fmt.Errorf("there is no key %q", key)
	}
	token, badToken := strconv.ParseUint(fields[1], 10, 64)
	pid, badPID := strconv.ParseUint(fields[2], 10, 64)
	if err := errors.Join(badToken, badPID); err != nil {
		return err
	}
	p, writer := j.posts[i], tenure{fields[0], token, pid}
	switch reported, known := p.overlapped[writer]; {
	case !known:
		j.begin(p, writer)
	case writer != p.latest && !reported:
		p.overlapped[writer] = true
		j.violate(p, NoOverlap, "%v wrote after %v had begun", writer, p.latest)
	}
	j.Writes++
	p.lastWork, p.overdue = j.now, false
	return nil
}

func (j *judge) begin(p *post, next tenure) {
	if next.token > p.highest.token {
		p.highest = next
	} else {
		j.violate(p, RisingTokens, "%v began after %v", next, p.highest)
	}
	if wait, by := j.wait(p); by != nil {
		j.Recoveries = append(j.Recoveries, wait)
	}
	p.latest, p.overlapped[next] = next, false
	j.Tenures++
	j.Leaders[next.member]++
}
