package kubelease

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// A shard set is two kinds of Lease under one label. Each member renews a slot, and
// the tables say which member owns each key. An entry counts for as long as its
// identity holds a slot, so one write to a slot that has run out frees all its keys.
// Slots are used again and never deleted, so a set needs no further verb.
const (
	setLabel         = "hustings/shards"
	memberAnnotation = "hustings/member"
	keysAnnotation   = "hustings/keys"
	setVersion       = 1

	tables = 16
	// mostKeys keeps a table of the longest keys within the 256 KiB that annotations may take.
	mostKeys = 5000
)

func tableName(set, key string) string {
	return fmt.Sprintf("%s.keys-%x", set, sha256.Sum256([]byte(key))[0]%tables)
}

// labelled is the record of a set's Lease that does not exist yet.
func labelled(set, name string) record {
	r := absent(name, 0)
	r.lease.Labels = map[string]string{setLabel: set}
	return r
}

func annotate(lease *coordinationv1.Lease, name string, content any) *coordinationv1.Lease {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // which could make a key six times as long
	_ = encoder.Encode(content)  // plain data
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, name, strings.TrimSpace(text.String()))
	return lease
}

// presence is what a member says in its slot.
type presence struct {
	Version int    `json:"version"`
	Since   uint64 `json:"since"`
	Note    string `json:"note,omitempty"`
}

func (r record) presence() (p presence) {
	if json.Unmarshal([]byte(r.lease.Annotations[memberAnnotation]), &p) != nil || p.Version != setVersion {
		return presence{}
	}
	return p
}

// noted returns nil if the slot has that note already.
func (r record) noted(note string) *coordinationv1.Lease {
	p := r.presence()
	if p.Note == note {
		return nil
	}
	p.Version, p.Note = setVersion, note
	return annotate(r.withLedger(), memberAnnotation, p)
}

// vacated ends the session in a slot.
func (r record) vacated() *coordinationv1.Lease {
	lease := annotate(r.withLedger(), memberAnnotation, presence{Version: setVersion})
	lease.Spec = coordinationv1.LeaseSpec{}
	return lease
}

// table is one version of a Lease that holds keys.
type table struct {
	record
	owners map[string]entry // by key
}

type entry struct {
	identity string
	token    uint64
}

// storedTable has the keys and their tokens under each owner's identity.
type storedTable struct {
	Version int                          `json:"version"`
	Owners  map[string]map[string]uint64 `json:"owners"`
}

func (r record) isTable() bool { return r.lease.Annotations[keysAnnotation] != "" }

// parseTable refuses what it cannot read, since those keys may have owners.
func parseTable(r record) (table, error) {
	t := table{r, map[string]entry{}}
	if !r.isTable() {
		return t, nil
	}
	var stored storedTable
	if json.Unmarshal([]byte(r.lease.Annotations[keysAnnotation]), &stored) != nil || stored.Version != setVersion {
		return t, remote.Fatal(fmt.Errorf("the annotation %s of the Lease %q is damaged, or from a later release", keysAnnotation, r.lease.Name))
	}
	for identity, tokens := range stored.Owners {
		for key, token := range tokens {
			t.owners[key] = entry{identity, token}
		}
	}
	return t, nil
}

func (t table) withOwners(owners map[string]entry) *coordinationv1.Lease {
	stored := storedTable{setVersion, map[string]map[string]uint64{}}
	for key, e := range owners {
		if stored.Owners[e.identity] == nil {
			stored.Owners[e.identity] = map[string]uint64{}
		}
		stored.Owners[e.identity][key] = e.token
	}
	return annotate(t.lease.DeepCopy(), keysAnnotation, stored)
}

// taken gives the free keys to a taker, and drops the entries that no longer count. It
// returns nil if none is free.
func (t table) taken(keys []string, taker entry, counts func(identity string) bool) *coordinationv1.Lease {
	owners := maps.Clone(t.owners)
	maps.DeleteFunc(owners, func(_ string, e entry) bool { return !counts(e.identity) })
	before := len(owners)
	for _, key := range keys {
		if _, owned := owners[key]; !owned {
			owners[key] = taker
		}
	}
	if len(owners) == before {
		return nil
	}
	return t.withOwners(owners)
}

// freed returns nil if identity has none of the keys under those tokens.
func (t table) freed(identity string, tokens map[string]uint64) *coordinationv1.Lease {
	owners := maps.Clone(t.owners)
	maps.DeleteFunc(owners, func(key string, e entry) bool { return e == entry{identity, tokens[key]} })
	if len(owners) == len(t.owners) {
		return nil
	}
	return t.withOwners(owners)
}
