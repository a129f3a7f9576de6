package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Missing stands for what was not measured.
const Missing = "–"

// Table is a Markdown table.
type Table struct {
	Head   []string
	Labels int // how many columns of text come before the numbers
	Rows   [][]string
}

var cellEscapes = strings.NewReplacer("|", `\|`, "\n", " ")

func (t Table) String() string {
	var text strings.Builder
	line := func(cells []string) {
		for _, cell := range cells {
			text.WriteString("| " + cellEscapes.Replace(cell) + " ")
		}
		text.WriteString("|\n")
	}
	line(t.Head)
	text.WriteString(strings.Repeat("|---", t.Labels) + strings.Repeat("|--:", len(t.Head)-t.Labels) + "|\n")
	for _, row := range t.Rows {
		line(row)
	}
	return text.String()
}

// Number gives three significant digits, or all of a whole part that is longer.
func Number(value float64) string {
	switch {
	case math.IsNaN(value):
		return Missing
	case value < 0:
		return "-" + Number(-value)
	case value < 999.5:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64) // it was just formatted
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	digits := strconv.FormatFloat(value, 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Duration gives a setting in the unit that a person would.
func Duration(d time.Duration) string {
	if d < time.Second {
		return Number(d.Seconds()*1000) + " ms"
	}
	return Number(d.Seconds()) + " s"
}

// Replace puts new text between a page's pair of marks with the given name.
func Replace(page, name, text string) (string, error) {
	begin, end := "<!-- begin "+name+" -->", "<!-- end "+name+" -->"
	before, rest, _ := strings.Cut(page, begin)
	_, after, found := strings.Cut(rest, end)
	if !found || strings.Count(page, begin) != 1 {
		return "", fmt.Errorf("the page must have %s once, and then %s", begin, end)
	}
	return before + begin + "\n" + text + end + after, nil
}
