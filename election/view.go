package election

// Viewer is a [Process] that says how it should be drawn. It is optional.
type Viewer interface {
	View() View
}

// View is a process's part in the picture of a run.
type View struct {
	Role  string // a word for what it is doing, such as "active" or "relay"
	Group string // processes of one group (a fragment, a wave) are drawn alike
	Tree  []Port // links that it counts as part of a tree
}
