package trace

import (
	"bytes"
	"crypto/hmac"
	"errors"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// cursor is a place in the ledger, with all before it authenticated.
type cursor struct {
	Tree tree   `json:"tree"`
	Seal []byte `json:"seal"`
}

// replica is the core's state at a cursor.
type replica struct {
	cursor
	state *core.State
	// dirty is set while the state is ahead of what is known to be committed.
	dirty bool
	// snapped is the length at which the last known snapshot was taken.
	snapped int64
	// spacing is the least distance to the next, given how large that one was.
	spacing int64
}

type snapshot struct {
	Cursor cursor    `json:"cursor"`
	View   core.View `json:"view"`
}

const snapshotBlob = -1

// follow passes on the lines of each commit after the cursor. Without keys it
// cannot check their seals. It does not chase the head, or writers that are
// faster than this reader could keep an operator's halt from ever starting.
func (s *source) follow(at *cursor, visit func(first int64, lines []byte) error) error {
	for goal := int64(0); ; {
		commits, err := s.store.Since(at.Tree.Size)
		if err != nil {
			return err
		}
		more := len(commits) == store.Page
		if more && goal == 0 {
			if goal, err = s.store.Head(); err != nil {
				return err
			}
		}
		if at.Tree.Size > 0 {
			if len(commits) == 0 || commits[0].Size != at.Tree.Size || !bytes.Equal(commits[0].Seal, at.Seal) {
				return fmt.Errorf("event %d is gone: the ledger was cut or replaced", at.Tree.Size)
			}
			commits = commits[1:]
		}
		for _, c := range commits {
			next := cursor{tree{at.Tree.Size, append(at.Tree.Peaks[:0:0], at.Tree.Peaks...)}, c.Seal}
			for text := range bytes.Lines(c.Lines) {
				if !isCheckpoint(text) {
					next.Tree.add(bytes.TrimSuffix(text, []byte("\n")))
				}
			}
			if next.Tree.Size != c.Size || s.keys != nil && !hmac.Equal(s.keys.seal(&next.Tree), c.Seal) {
				return fmt.Errorf("the events after %d are not those that the gate wrote: the ledger is damaged or was edited", at.Tree.Size)
			}
			if err := visit(at.Tree.Size+1, c.Lines); err != nil {
				return err
			}
			*at = next
		}
		if !more || at.Tree.Size >= goal {
			return nil
		}
	}
}

func eachStep(first int64, lines []byte, visit func(Step) error) error {
	steps := assembler{visit: visit}
	for text := range bytes.Lines(lines) {
		if isCheckpoint(text) {
			continue
		}
		if err := steps.add(text, first); err != nil {
			return err
		}
		first++
	}
	return steps.flush()
}

// catchUp replays what other processes appended, and checks that this
// program's rules give the recorded events.
func (l *Ledger) catchUp() error {
	if l.closed {
		return errors.New("the ledger is closed")
	}
	if l.replica == nil {
		if err := l.load(); err != nil {
			return err
		}
	}
	r := l.replica
	err := l.follow(&r.cursor, func(first int64, lines []byte) error {
		r.dirty = true
		err := eachStep(first, lines, func(step Step) error {
			if err := step.Check(r.state.Step(step.Command)); err != nil {
				return err
			}
			l.tell(step)
			return nil
		})
		r.dirty = err != nil
		return err
	})
	if err == nil && r.Tree.Size < l.told {
		err = fmt.Errorf("event %d is gone: the ledger was cut or replaced", l.told)
	}
	return err
}

func (l *Ledger) tell(step Step) {
	if step.Seq <= l.told {
		return
	}
	l.told = step.Seq + int64(len(step.Events)) - 1
	if l.watcher != nil {
		l.watcher(step)
	}
}

// load starts from the snapshot, unless that would skip steps that the watcher
// has yet to see. A snapshot is only a shortcut, so a damaged one is passed over.
func (l *Ledger) load() error {
	sealed, err := l.store.Get(snapshotBlob)
	if err != nil {
		return err
	}
	l.replica = &replica{state: core.New()}
	if sealed == nil {
		return nil
	}
	var snap snapshot
	data, err := l.unseal(snapshotBlob, sealed, nil)
	if err == nil {
		err = json.Unmarshal(data, &snap)
	}
	if err != nil {
		l.log.Warn("the ledger's snapshot is damaged; replaying from the start", "error", err)
	} else if l.watcher == nil || snap.Cursor.Tree.Size <= l.told {
		l.replica = &replica{cursor: snap.Cursor, state: core.Restore(snap.View), snapped: snap.Cursor.Tree.Size}
	}
	return nil
}

// snapshotIfDue takes a snapshot once replaying would cost about as much as
// loading one, so that their cost per event stays constant.
func (l *Ledger) snapshotIfDue(tx *Tx) {
	r := l.replica
	calls, handles, requests := r.state.Load()
	if r.Tree.Size-r.snapped < max(1000, r.spacing, 2*int64(calls+handles+requests)) {
		return
	}
	view := r.state.View()
	data, err := json.Marshal(snapshot{r.cursor, view})
	tx.note(err)
	tx.put(snapshotBlob, math.MaxInt64, nil, data, nil) // in one part, since it is read outside any transaction
	r.snapped, r.spacing = r.Tree.Size, 2*int64(len(view.Calls)+len(view.Charges))
}
