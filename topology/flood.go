package topology

import "context"

const floodWidth = 256

// sources is a set of the searches in a flood. Unlike an array, a struct of
// four words stays in registers.
type sources struct{ a, b, c, d uint64 }

func onlySource(index int) sources {
	var words [floodWidth / 64]uint64
	words[index/64] = 1 << (index % 64)
	return sources{words[0], words[1], words[2], words[3]}
}

func (s sources) with(t sources) sources {
	return sources{s.a | t.a, s.b | t.b, s.c | t.c, s.d | t.d}
}

func (s sources) without(t sources) sources {
	return sources{s.a &^ t.a, s.b &^ t.b, s.c &^ t.c, s.d &^ t.d}
}

func (s sources) empty() bool { return s.a|s.b|s.c|s.d == 0 }

// flood runs many breadth-first searches at once, one in each bit, so that those
// which reach a node together share the work of leaving it.
type flood struct {
	nodes   []floodNode
	reached []int32 // the nodes with fresh searches
	front   []floodFront
}

type floodNode struct{ seen, fresh sources }

type floodFront struct {
	node    int32
	leaving sources
}

func newFlood(nodes int) *flood { return &flood{nodes: make([]floodNode, nodes)} }

// eccentricities returns, for each of starts, the hops to the node farthest from
// it, unless the context ends first.
func (f *flood) eccentricities(ctx context.Context, g *Graph, starts []int32) (hops []int32, finished bool) {
	clear(f.nodes)
	f.reached = append(f.reached[:0], starts...)
	for i, start := range starts {
		f.nodes[start] = floodNode{onlySource(i), onlySource(i)}
	}
	hops = make([]int32, len(starts))
	var before sources
	for level := int32(0); ctx.Err() == nil; level++ {
		running := f.advance(g)
		if ended := before.without(running); !ended.empty() {
			for i := range hops {
				if onlySource(i).without(ended).empty() {
					hops[i] = level - 1
				}
			}
		}
		if before = running; running.empty() {
			return hops, true
		}
	}
	return nil, false
}

// advance takes every search one hop further, and returns those that had a front.
func (f *flood) advance(g *Graph) (running sources) {
	f.front = f.front[:0]
	for _, node := range f.reached {
		f.front = append(f.front, floodFront{node, f.nodes[node].fresh})
		running = running.with(f.nodes[node].fresh)
		f.nodes[node].fresh = sources{}
	}
	f.reached = f.reached[:0]
	for _, from := range f.front {
		for _, link := range g.arcsOf(from.node) {
			to := &f.nodes[link.node]
			arriving := from.leaving.without(to.seen)
			if arriving.empty() {
				continue
			}
			if to.fresh.empty() {
				f.reached = append(f.reached, link.node)
			}
			to.seen, to.fresh = to.seen.with(arriving), to.fresh.with(arriving)
		}
	}
	return running
}
