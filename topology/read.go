package topology

// Open returns the graph that a spec names.
func Open(spec string) (*Graph, error) { return Generate(spec) }
