package report

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// Point is one setting of a system.
type Point struct {
	X, Y  float64
	Label string
}

// Curve is some points in order of X.
type Curve struct {
	Name   string
	Points []Point
}

// At returns Y on the straight line between the points on either side of x, or NaN beyond them.
func (c Curve) At(x float64) float64 {
	for i := 1; i < len(c.Points); i++ {
		if a, b := c.Points[i-1], c.Points[i]; a.X <= x && x <= b.X {
			return a.Y + (b.Y-a.Y)*(x-a.X)/(b.X-a.X)
		}
	}
	return math.NaN()
}

// Panel is one pair of axes.
type Panel struct {
	Title  string
	Curves []Curve
}

// Pen is how a curve is drawn.
type Pen struct {
	Colour string
	Dashed bool
}

// Chart is panels side by side, on the same scales. Each has a curve for each pen.
type Chart struct {
	Title, X, Y string
	Pens        []Pen
	Panels      []Panel
}

// The chart's measures, in pixels.
const (
	plotWidth, plotHeight = 340, 340
	margin, top           = 56, 36
	legendWidth           = 190
)

// SVG draws the chart, on a background of its own so that it suits a dark page too.
func (c Chart) SVG() string {
	var maxX, maxY float64 = 1, 1
	for _, panel := range c.Panels {
		for _, curve := range panel.Curves {
			for _, p := range curve.Points {
				maxX, maxY = max(maxX, math.Ceil(2*p.X)/2), max(maxY, math.Ceil(p.Y))
			}
		}
	}
	var d drawing
	legend := len(c.Panels)*(margin+plotWidth) + 20
	d.add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" role="img" font-family="sans-serif" font-size="13" text-anchor="middle" fill="#222">`, legend+legendWidth, top+plotHeight+margin)
	d.add(`<title>%s</title><rect width="100%%" height="100%%" fill="#fff"/>`, html.EscapeString(c.Title))
	d.add(`<text transform="translate(20 %d) rotate(-90)">%s</text>`, top+plotHeight/2, html.EscapeString(c.Y))
	for i, panel := range c.Panels {
		d.add(`<g transform="translate(%d %d)">`, margin+i*(margin+plotWidth), top)
		d.add(`<text x="%d" y="-14" font-weight="bold">%s</text>`, plotWidth/2, html.EscapeString(panel.Title))
		d.add(`<text x="%d" y="%d">%s</text>`, plotWidth/2, plotHeight+42, html.EscapeString(c.X))
		d.grid(maxX, maxY)
		for j, curve := range panel.Curves {
			d.curve(curve, c.Pens[j], maxX, maxY)
			if i == 0 {
				x, y := legend-margin, 10+24*j
				d.add(`<path d="M%d %dh26" %s/><text x="%d" y="%d" text-anchor="start">%s</text>`, x, y, c.Pens[j].stroke(), x+32, y+4, html.EscapeString(curve.Name))
			}
		}
		d.add(`</g>`)
	}
	d.add(`</svg>`)
	return d.String()
}

func (p Pen) stroke() string {
	stroke := `fill="none" stroke-width="2" stroke="` + p.Colour + `"`
	if p.Dashed {
		stroke += ` stroke-dasharray="6 4"`
	}
	return stroke
}

type drawing struct{ strings.Builder }

func (d *drawing) add(format string, arguments ...any) { fmt.Fprintf(d, format+"\n", arguments...) }

func (d *drawing) grid(maxX, maxY float64) {
	for value := 0.0; value <= maxX; value += 0.5 {
		d.add(`<path d="M%.1f 0v%d" stroke="#ddd"/><text x="%.1[1]f" y="%[3]d">%v</text>`, plotWidth*value/maxX, plotHeight, plotHeight+18, value)
	}
	for value := 0.0; value <= maxY; value++ {
		d.add(`<path d="M0 %.1f h%d" stroke="#ddd"/><text x="-8" y="%.1[1]f" dy="4" text-anchor="end">%[3]v</text>`, plotHeight*(1-value/maxY), plotWidth, value)
	}
}

func (d *drawing) curve(c Curve, pen Pen, maxX, maxY float64) {
	var corners []string
	for _, p := range c.Points {
		x, y := plotWidth*p.X/maxX, plotHeight*(1-p.Y/maxY)
		corners = append(corners, fmt.Sprintf("%.1f,%.1f", x, y))
		d.add(`<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"><title>%s: %s, %s</title></circle>`, x, y, pen.Colour, html.EscapeString(c.Name+" at "+p.Label), Number(p.X), Number(p.Y))
	}
	d.add(`<polyline points="%s" %s/>`, strings.Join(corners, " "), pen.stroke())
}
