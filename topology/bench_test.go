package topology

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func BenchmarkGenerate(b *testing.B) {
	for _, spec := range []string{"ring:1000000", "biring:1000000", "random:100000", "grid:1000x1000"} {
		b.Run(spec, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				generate(b, spec)
			}
		})
	}
}

// BenchmarkDiameter rebuilds each graph from its edges, so that no formula applies.
func BenchmarkDiameter(b *testing.B) {
	for _, spec := range []string{"random:100000", "grid:300x300", "tree:100000", "torus:100x100"} {
		b.Run(spec, func(b *testing.B) {
			original := generate(b, spec)
			edges := slices.Collect(original.AllEdges())
			for b.Loop() {
				g, err := New(original.Nodes(), edges)
				if err != nil {
					b.Fatal(err)
				}
				g.Diameter()
			}
		})
	}
}

func BenchmarkReadEdgeList(b *testing.B) {
	var text strings.Builder
	for e := range generate(b, "random:100000").AllEdges() {
		fmt.Fprintln(&text, e.From, e.To, 1.5)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		readString(b, "g.txt", text.String())
	}
}
