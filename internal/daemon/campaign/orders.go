package campaign

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
)

const longestLine = 4096

// read obeys the program's lines until they end.
func (p *Program) read() {
	lines := bufio.NewScanner(p.config.Input)
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		p.obey(strings.Fields(strings.ToLower(strings.TrimPrefix(lines.Text(), "\ufeff"))))
	}
	if err := lines.Err(); err != nil {
		p.leave(fmt.Errorf("cannot read the program's lines, which may have up to %d bytes: %w", longestLine, err))
	}
	p.leave(ErrGone)
}

func (p *Program) obey(words []string) {
	line := strings.Join(words, " ")
	token, err := strconv.ParseUint(strings.TrimPrefix(line, "done "), 10, 64)
	switch {
	case line == "":
	case line == "resign":
		p.config.Resign()
	case line == "done", words[0] == "done" && err == nil && token != 0:
		if !p.finish(token) {
			p.config.Log.Warn(`ignored a "done" for no tenure that is waiting for one`, "line", line)
		}
	default:
		p.config.Log.Warn(`ignored a line that is not "resign", "done" or "done TOKEN"`, "line", fmt.Sprintf("%.80s", line))
	}
}
