package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
)

// A record's name may be a customer's address, so the rules know a record by a digest of it. A lock, a doubt and a
// handle then outlive the name's erasure, and a replay needs no names.
//
// The digest is salted, so that whoever is shown a name and its salt can check it without the key. The salt is keyed,
// so that a record always gets the same digest, and nobody else can test a guess.

// Names maps the ids by which the rules know records to their names.
type Names map[core.RecordID]core.RecordID

// nameText is what a name's salt and digest cover. An alias counts as a name of its record's kind.
func nameText(kind core.RecordKind, name core.RecordID) []byte {
	return []byte(string(handle.OwnKind(kind)) + "\x00" + string(name))
}

func (s *source) saltOf(kind core.RecordKind, name core.RecordID) []byte {
	return s.keys.first.mac("name", nameText(kind, name))[:saltSize]
}

func digestOfName(salt []byte, kind core.RecordKind, name core.RecordID) core.RecordID {
	sum := sha256.Sum256(slices.Concat(salt, nameText(kind, name)))
	return core.RecordID(handle.DigestMark + hex.EncodeToString(sum[:saltSize]))
}

func (s *source) digestOf(kind core.RecordKind, name core.RecordID) core.RecordID {
	return digestOfName(s.saltOf(kind, name), kind, name)
}

// Conceal returns the id by which the rules know the record of this name.
func (l *Ledger) Conceal(kind core.RecordKind, name core.RecordID) core.RecordID {
	if l.inClear[core.Record{Kind: kind, ID: name}] {
		return name
	}
	return l.digestOf(kind, name)
}

// Of returns the record under its name, if that is known.
func (n Names) Of(r core.Record) core.Record {
	if name, known := n[r.ID]; known {
		r.ID = name
	}
	return r
}

// Named returns a copy of the step in which each record has its name, where that is known. It is for people:
// the rules would not take it.
func (s Step) Named() Step {
	if len(s.Detail.Names) == 0 {
		return s
	}
	s.Command.Facts.Needs = slices.Clone(s.Command.Facts.Needs)
	s.Command.Found = slices.Clone(s.Command.Found)
	s.Events = slices.Clone(s.Events)
	for i := range s.Events {
		e := &s.Events[i]
		e.Evidence, e.Withheld = slices.Clone(e.Evidence), slices.Clone(e.Withheld)
	}
	for record, version := range s.records() {
		*record = s.Detail.Names.Of(*record)
		if version != nil && handle.IsAlias(record.Kind) {
			version.Value = string(s.Detail.Names.Of(core.Record{ID: core.RecordID(version.Value)}).ID)
		}
	}
	return s
}

// records yields each place where the step has a record, and the version that goes with it, if one does.
func (s *Step) records() iter.Seq2[*core.Record, *core.Version] {
	return func(yield func(*core.Record, *core.Version) bool) {
		more := true
		visit := func(r *core.Record, v *core.Version) { more = more && (r.Kind == "" || yield(r, v)) }
		for i := range s.Command.Facts.Needs {
			visit(&s.Command.Facts.Needs[i].Record, nil)
		}
		for i := range s.Command.Found {
			visit(&s.Command.Found[i].Record, &s.Command.Found[i].Version)
		}
		for i := range s.Events {
			e := &s.Events[i]
			visit(&e.Record, nil)
			for _, all := range [][]core.Evidence{e.Evidence, e.Withheld} {
				for j := range all {
					visit(&all[j].Sighting.Record, &all[j].Sighting.Version)
				}
			}
		}
	}
}

// listRecords notes in an entry every record of its step, so that an erasure finds it by any of them.
func (l *Ledger) listRecords(e *entry, step *Step) {
	digest := func(kind core.RecordKind, id core.RecordID) core.RecordID {
		if handle.IsDigest(id) {
			return id
		}
		return l.digestOf(kind, id)
	}
	for record, version := range step.records() {
		id := digest(record.Kind, record.ID)
		if name, known := step.Detail.Names[id]; known {
			e.Names = with(e.Names, id, name)
		} else {
			e.Unnamed = append(e.Unnamed, id)
		}
		if version != nil && handle.IsAlias(record.Kind) {
			e.Aliases = with(e.Aliases, id, digest(record.Kind, core.RecordID(version.Value)))
		}
	}
	slices.Sort(e.Unnamed)
	e.Unnamed = slices.Compact(e.Unnamed)
}

func with[M ~map[core.RecordID]core.RecordID](m M, key, value core.RecordID) M {
	if m == nil {
		m = M{}
	}
	m[key] = value
	return m
}

// Before format 3 the rules knew a record by its name. One that their state held at the migration goes on under that
// name, or its doubts, handles and requests would be lost. Events that cannot be erased have that name already.

// legacy is what a migration notes of the events before it. It is stored format.
type legacy struct {
	Events  int64         `json:"events"`
	Records []core.Record `json:"records"`
}

// keepNamesInClear stores the records that the state holds.
func (tx *Tx) keepNamesInClear() {
	var records []core.Record
	seen := map[core.Record]bool{}
	add := func(r core.Record) {
		r = core.Record{Kind: handle.OwnKind(r.Kind), ID: r.ID}
		if !seen[r] {
			seen[r] = true
			records = append(records, r)
		}
	}
	view := tx.State().View()
	var sightings []core.Sighting
	for _, h := range view.Handles {
		sightings = append(sightings, h.Evidence.Sighting)
	}
	for _, r := range view.Requests {
		sightings = append(sightings, r.Versions...)
	}
	for _, c := range view.Calls {
		for _, r := range slices.Concat(c.Writes, c.Crossed) {
			add(r)
		}
		for _, e := range c.Spent {
			sightings = append(sightings, e.Sighting)
		}
		sightings = append(sightings, c.Seen...)
	}
	for _, x := range sightings {
		add(x.Record)
	}
	data, err := json.Marshal(legacy{tx.ledger.replica.Tree.Size, records})
	tx.note(err)
	tx.put(clearName, math.MaxInt64, nil, data, nil)
}

func (l *Ledger) loadClearNames() error {
	sealed, err := l.store.Get(clearName)
	if sealed == nil {
		return err
	}
	var before legacy
	data, err := l.unseal(clearName, sealed, nil)
	if err == nil {
		err = json.Unmarshal(data, &before)
	}
	l.earlier, l.inClear = before.Events, map[core.Record]bool{}
	for _, r := range before.Records {
		l.inClear[r] = true
	}
	return err
}
