package trace

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// Erasure says whose contents are erased. Exactly one of its first four fields is set.
type Erasure struct {
	// Record selects the calls that named or found it. In the event its id is a digest.
	Record core.Record `json:"of,omitzero"`
	Call   core.CallID `json:"call,omitzero"`
	// Principal selects the calls that were made by it or for it, and its acts.
	Principal core.Principal `json:"principal,omitzero"`
	// Before is a time of day.
	Before core.Time `json:"before,omitzero"`

	// Calls and Acts count what was found: the calls, and the steps that belong to none.
	Calls int `json:"calls"`
	Acts  int `json:"acts,omitzero"`
	// Earlier is the number of events in formats 1 and 2, which hold their contents themselves.
	Earlier int64 `json:"-"`
}

// selection is what an erasure has found.
type selection struct {
	Erasure
	calls map[core.CallID]bool
	// names holds the record's digest, and those of its aliases.
	names map[core.RecordID]bool
}

// selects reports whether an entry is one of those asked for, or belongs to a call that is.
func (s *selection) selects(e *entry) bool {
	namesRecord := slices.ContainsFunc(slices.AppendSeq(slices.Clone(e.Unnamed), maps.Keys(e.Names)), func(id core.RecordID) bool {
		return s.names[id]
	})
	return namesRecord || s.calls[e.Call] || s.calls[e.Parent] || slices.Contains(e.Who, s.Principal) || e.Time < s.Before
}

// erase takes out of an entry what must go. A list that found the record keeps the names of the others that it found.
func (s *selection) erase(e *entry) {
	e.Body, e.Salt = nil, nil
	maps.DeleteFunc(e.Names, func(id, _ core.RecordID) bool { return s.names == nil || s.names[id] })
	maps.DeleteFunc(e.Aliases, func(alias, _ core.RecordID) bool { return s.names[alias] })
	e.Unnamed = nil
}

// Erase deletes contents, as a recorded act, while gates run. No event changes, and so neither does the rules' state.
// forget is called in the act's transaction, to delete what else is stored of the calls. It returns the act's Erasure.
func (l *Ledger) Erase(
	ctx context.Context, what Erasure, by core.Principal, note string, forget func(tx *Tx, calls map[core.CallID]bool),
) (Erasure, error) {
	r, err := OpenReader(l.at)
	if err != nil {
		return what, err
	}
	defer r.Close()
	head, err := r.store.Head()
	if err != nil {
		return what, err
	}
	s, err := r.find(ctx, what, head)
	if err != nil {
		return what, err
	}
	s.Earlier = l.earlier
	err = l.Update(func(tx *Tx) {
		tx.Step(core.Command{Op: core.OpErase, By: by}, Detail{Contents: Contents{Note: note}, Erasure: &s.Erasure})
		forget(tx, s.calls)
	})
	if err == nil {
		err = l.Sync()
	}
	if err == nil {
		err = l.eraseSelected(ctx, r, head, s)
	}
	if err != nil {
		return s.Erasure, err
	}
	return s.Erasure, errors.Join(l.Sync(), r.store.Scour())
}

// find reads all contents up to an event. It reads them again while that may find more: an alias may be learned after
// its first use, and a call is known to have found a record only after the gate has derived others from it.
func (r *Reader) find(ctx context.Context, what Erasure, head int64) (*selection, error) {
	s := &selection{Erasure: what, calls: map[core.CallID]bool{}}
	if what.Call != 0 {
		s.calls[what.Call] = true
	}
	if what.Record.ID != "" {
		s.Record = core.Record{Kind: what.Record.Kind, ID: r.digestOf(what.Record.Kind, what.Record.ID)}
		s.names = map[core.RecordID]bool{s.Record.ID: true}
	}
	for known := -1; known != len(s.calls)+len(s.names); {
		known = len(s.calls) + len(s.names)
		found := map[core.CallID]bool{}
		s.Acts = 0
		err := r.eachBlob(ctx, head, func(_ store.Blob, entries []entry) error {
			for _, e := range entries {
				s.learnAliases(&e)
				switch {
				case !s.selects(&e):
				case e.Call == 0:
					s.Acts++
				default:
					s.calls[e.Call], found[e.Call] = true, true
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		s.Calls = len(found)
	}
	return s, nil
}

// learnAliases adds the record's other names. If it was asked for by an alias, that adds its own name.
func (s *selection) learnAliases(e *entry) {
	for alias, record := range e.Aliases {
		if s.names[record] || alias == s.Record.ID {
			s.names[alias], s.names[record] = true, true
		}
	}
}

// eachBlob hands over the stored contents of the commits up to an event, even those that have expired.
func (r *Reader) eachBlob(ctx context.Context, head int64, visit func(store.Blob, []entry) error) error {
	const page = 64
	for from := int64(contentsFrom); ctx.Err() == nil; {
		blobs, err := r.store.Blobs(from, contentsFrom+head, page)
		if err != nil || len(blobs) == 0 {
			return err
		}
		for _, b := range blobs {
			entries, err := r.entriesOf(b)
			if err == nil {
				err = visit(b, entries)
			}
			if err != nil {
				return err
			}
			from = b.Name + 1
		}
	}
	return ctx.Err()
}

// eraseSelected rewrites the blobs that hold what was selected, a batch at a time.
func (l *Ledger) eraseSelected(ctx context.Context, r *Reader, head int64, s *selection) error {
	const perCommit = 128
	var batch []int64
	flush := func() error {
		var began time.Time
		err := l.Update(func(tx *Tx) {
			began = time.Now()
			for _, name := range batch {
				tx.rewrite(name, s)
			}
		})
		if err == nil {
			time.Sleep(time.Since(began)) // the gates get the lock for at least half of the time
		}
		batch = nil
		return err
	}
	err := r.eachBlob(ctx, head, func(b store.Blob, entries []entry) error {
		if slices.ContainsFunc(entries, func(e entry) bool { return s.selects(&e) }) {
			batch = append(batch, b.Name)
		}
		if len(batch) < perCommit {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// rewrite erases from one blob. It reads that again under the lock, so as not to undo another erasure.
func (tx *Tx) rewrite(name int64, s *selection) {
	l := tx.ledger
	blobs, err := l.store.Blobs(name, name, 1)
	tx.note(err)
	for _, b := range blobs {
		entries, err := l.entriesOf(b)
		tx.note(errors.Join(err, l.store.DeleteBlobs(name, name)))
		for i := range entries {
			if s.selects(&entries[i]) {
				s.erase(&entries[i])
			}
		}
		tx.stored = true
		tx.putEntries(name-contentsFrom, b.Expires, slices.DeleteFunc(entries, func(e entry) bool { return e.isEmpty() }))
	}
}
