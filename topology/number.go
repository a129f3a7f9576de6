package topology

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// number is a weight as a person or a spreadsheet wrote it.
type number struct {
	value float64
	mark  byte // the decimal mark that it shows, '.' or ',', or else 0
	// doubtful is set for the likes of 1,234, whose mark may separate thousands.
	// The value takes it as decimal.
	doubtful bool
}

var (
	doubtfulNumber = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	groupedByComma = regexp.MustCompile(`^[-+]?\d{1,3}(?:[,'’\p{Zs}]\d{3})+(?:\.\d+)?$`)
	groupedByPoint = regexp.MustCompile(`^[-+]?\d{1,3}(?:[.'’\p{Zs}]\d{3})+(?:,\d+)?$`)
)

func parseNumber(text string) (number, bool) {
	if text = strings.Replace(text, "−", "-", 1); text == "" || !isDigit(text[0]) && !strings.ContainsAny(text[:1], "+-.,") {
		return number{}, false
	}
	var n number
	if at := strings.LastIndexAny(text, ".,"); at >= 0 {
		n.mark, n.doubtful = text[at], at == len(text)-4 && doubtfulNumber.MatchString(text)
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		decimal := '.'
		if !groupedByComma.MatchString(text) {
			if decimal = ','; !groupedByPoint.MatchString(text) {
				return number{}, false
			}
		}
		if n.mark != 0 {
			n.mark = byte(decimal)
		}
		value, err = strconv.ParseFloat(strings.Map(func(r rune) rune {
			switch {
			case r == decimal:
				return '.'
			case r == '-' || '0' <= r && r <= '9':
				return r
			}
			return -1
		}, text), 64)
	}
	n.value = value
	return n, err == nil && finite(value)
}

func isNumber(text string) bool {
	_, ok := parseNumber(text)
	return ok
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// decimalMark collects how a column of weights uses one mark, so that the clear
// numbers can settle the doubtful ones.
type decimalMark struct {
	proven   bool    // some number clearly has it as its decimal mark
	doubtful []int32 // edges
	line     int     // of the first doubtful number
	text     string
}

func (m *decimalMark) record(n number, edge, line int, text string) {
	if !n.doubtful {
		m.proven = true
		return
	}
	if m.doubtful == nil {
		m.line, m.text = line, text
	}
	m.doubtful = append(m.doubtful, int32(edge))
}

func (m *decimalMark) settle(other *decimalMark, presumed bool, edges []edge) error {
	switch {
	case m.doubtful == nil, !other.proven && (m.proven || presumed):
	case other.proven && !m.proven:
		for _, i := range m.doubtful {
			edges[i].cost = math.Round(edges[i].cost * 1000)
		}
	default:
		return atLine(m.line, ambiguousWeight(m.text))
	}
	return nil
}

func ambiguousWeight(text string) error {
	return fmt.Errorf("the weight %q is ambiguous: write %s if it is whole, or %s0 if it has decimals",
		text, strings.NewReplacer(",", "", ".", "").Replace(text), text)
}
