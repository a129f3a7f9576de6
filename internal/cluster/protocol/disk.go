package protocol

import "github.com/hustings/hustings/internal/cluster/lease"

// Record is one election's stored state.
type Record struct {
	Election string
	lease.Record
}

// Write is one atomic, durable update: the floor and the records that changed.
type Write struct {
	Floor   lease.Token
	Records []Record
}

// disk batches the voters' writes, one batch at a time.
type disk struct {
	floorDue bool // the floor has yet to be stored
	grantDue bool // some voter holds back an answer
	busy     bool
	batch    []*seat
	retryAt  Time
}

func (m *Member) nextWrite(now Time) *Write {
	d := &m.disk
	if d.busy || now < d.retryAt || (!d.floorDue && !d.grantDue) {
		return nil
	}
	write := &Write{Floor: m.floor.Promise}
	for _, s := range m.seats {
		if record, due := s.voter.BeginWrite(); due {
			write.Records, d.batch = append(write.Records, Record{s.name, record}), append(d.batch, s)
		}
	}
	d.grantDue = false
	if !d.floorDue && len(write.Records) == 0 {
		return nil
	}
	d.floorDue, d.busy = false, true
	return write
}

// Written takes the outcome of the last [Write]. One that failed is tried again.
func (m *Member) Written(now Time, stored bool) {
	batch := m.disk.batch
	m.disk.busy, m.disk.batch = false, nil
	if !stored {
		m.disk.floorDue, m.disk.retryAt = true, now.Add(m.shortest/10)
	}
	for _, s := range batch {
		if answer, ready := s.voter.EndWrite(stored); ready {
			m.stir(s).reply(now, m.indexOf(answer.Tenure.Member), answer)
		}
	}
}
