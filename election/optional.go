package election

// Noticer is a [Process] that can replace its leader. It is optional: without it,
// a run is one election. With it, once the faults stop, all live processes must
// follow the algorithm's winner among the living.
type Noticer interface {
	// Notice says that no word comes from a leader: the process's own has crashed
	// or stepped down, or it has waited for one for longer than an election takes.
	// The host may be wrong. The process withdraws its decision, by deciding on
	// [None] or on itself, and sees that a new election is held.
	Notice(Env)
}

// Durable is a [Process] that keeps part of its state through a crash, as if on
// a disk. It is optional: any other recovers as a new process, and an initiator.
type Durable interface {
	// AfterCrash returns the process that recovers in place of this one, holding
	// only what survives. The host calls Start on it.
	AfterCrash() Process
}

// Termed is a [Process] that numbers its elections, and promises at most one
// leader in each. It is optional. The simulator and the checker hold it to that
// promise, even if its model [Model.Revises], and the checker bounds the terms.
type Termed interface {
	// ElectionTerm returns the process's term. Terms rise from 0.
	ElectionTerm() int
}

// Drawer is an [Env] that offers random draws, as those of packages sim, check
// and elect do. An Env that wraps another should pass them on.
type Drawer interface {
	// Draw returns a number from 0 to n−1, each as likely as any other.
	Draw(n int) int
}

// Draw returns a random number from 0 to n−1. It is a process's only source of
// chance: the simulator's seed repeats it, and the checker tries every outcome,
// so keep n small. It panics if n is not positive, or env is not a [Drawer].
func Draw(env Env, n int) int {
	drawer, offered := env.(Drawer)
	switch {
	case !offered:
		panic("it draws a random number, and its Env is not an election.Drawer")
	case n < 1:
		panic("it draws a random number from an empty range")
	}
	return drawer.Draw(n)
}
