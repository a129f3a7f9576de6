package election

// Message is a value of a small named struct type, handled by a type switch.
// Any such type will do, as each algorithm brings its own. Its fields are
// exported, so that they can cross a network.
//
// A message is immutable once sent: do not append to a slice that arrived in
// one. To forward a message, send the value received, which saves an allocation.
type Message any

// Class says what a message is counted as.
type Class uint8

// An algorithm's bound covers only the messages of ClassElection.
const (
	ClassElection Class = iota // finds the winner; the default
	ClassAnnounce              // spreads the result
	ClassControl               // acknowledges or pads
)

// Announcement is embedded by a message that only spreads the result.
type Announcement struct{}

func (Announcement) class() Class { return ClassAnnounce }

// Control is embedded by a message that only acknowledges or pads.
type Control struct{}

func (Control) class() Class { return ClassControl }

// ClassOf returns what m is counted as.
func ClassOf(m Message) Class {
	if marked, ok := m.(interface{ class() Class }); ok {
		return marked.class()
	}
	return ClassElection
}
