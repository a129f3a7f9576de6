package guard

import "sync"

// Pool makes the jobs of a node that runs several copies of a command at once. It
// keeps one in reserve, so that a command which is started again finds its guard
// waiting. It is safe for concurrent use.
type Pool struct {
	config  Config
	spare   chan *Job
	closing sync.WaitGroup
}

// NewPool finds the command and starts the first guard, ahead of any election.
func NewPool(config Config) (*Pool, error) {
	job, err := New(config)
	if err != nil {
		return nil, err
	}
	p := &Pool{config: config, spare: make(chan *Job, 1)}
	p.Put(job)
	return p, nil
}

// Get returns a job that nobody else has.
func (p *Pool) Get() (*Job, error) {
	select {
	case job := <-p.spare:
		return job, nil
	default:
		return New(p.config)
	}
}

// Put takes back a job whose Run has returned.
func (p *Pool) Put(job *Job) {
	select {
	case p.spare <- job:
	default:
		p.closing.Go(job.Close) // the lease's release does not wait for it
	}
}

// Close ends the guards. Every job must have been put back.
func (p *Pool) Close() {
	select {
	case job := <-p.spare:
		job.Close()
	default:
	}
	p.closing.Wait()
}
