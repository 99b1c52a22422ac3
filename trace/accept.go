package trace

import (
	"cmp"
	"errors"
	"log/slog"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// Acceptance is an operator's word that a ledger goes on without the events that it has lost.
type Acceptance struct {
	By   core.Principal
	Note string
	// Past is the number of an event that the operator knows to have been made, or zero.
	Past int64
}

// Restoration says how a ledger went on.
type Restoration struct {
	// Kept is the number of events that it still had, and Last the time of the last.
	Kept int64
	Last core.Time
	// Seq is the number of the "restored" event.
	Seq int64
	// Bounded says that something showed how far the ledger had come. Otherwise lost calls' names may be given again.
	Bounded bool
	// Key is the public key that was put in force, if the key file had a later one than the ledger.
	Key string
	// Replaced lists the folders that hold the ledgers which backups have replaced, the oldest first.
	Replaced []string
}

// AcceptLoss has a ledger go on after it has lost events. It records that, which voids all handles and consent and halts.
// If the ledger is gone altogether, it starts a new one.
func AcceptLoss(at Location, word Acceptance, log *slog.Logger) (r Restoration, err error) {
	if err := at.Missing(); err != nil {
		return r, err
	}
	s, err := at.open(afterLoss)
	if err != nil {
		return r, err
	}
	reach, _ := s.checkHead() // whatever it finds is being accepted
	reach = max(reach, word.Past)
	l := newLedger(s, log)
	l.accepting = true
	defer func() { err = errors.Join(err, l.Close()) }()
	r.Kept, err = s.store.Head()
	if err := cmp.Or(err, s.keyErr); err != nil {
		return r, err
	}
	if _, err := reportLoss(s.store, reach); err != nil {
		return r, err
	}
	if err := s.dropBeyond(r.Kept); err != nil {
		return r, err
	}
	// A copy that was restored elsewhere must not be taken for a later state of the original.
	if err := s.store.Rename(); err != nil {
		return r, err
	}
	if err := s.findHead(); err != nil {
		return r, err
	}
	if err := l.start(); err != nil {
		return r, err
	}
	r.Last = l.replica.state.Now() - core.Time(l.replica.ahead)
	for r.Seq == 0 && err == nil {
		err = l.Update(func(tx *Tx) { tx.restore(word, &r) })
	}
	if err := cmp.Or(err, l.Sync()); err != nil {
		return r, err
	}
	return r, l.notePlace()
}

// dropBeyond deletes what is stored of events that the ledger no longer has.
func (s *source) dropBeyond(size int64) error {
	if _, err := s.store.Begin(math.MaxInt64, func() (int64, error) { return math.MaxInt64, nil }); err != nil {
		return err
	}
	err := errors.Join(s.store.DeleteBlobs(marksFrom+size+1, marksFrom+nextPart), s.store.DeleteBlobs(contentsFrom+size+1, leavesFrom-1))
	for format := 1; format <= store.Format && err == nil; format++ {
		var snap snapshot
		if data, _ := s.get(snapshotName(format)); json.Unmarshal(data, &snap) == nil && snap.Cursor.Tree.Size > size {
			err = s.store.DeleteBlobs(snapshotName(format), snapshotName(format))
		}
	}
	if err == nil {
		_, err = s.store.Commit(size, false)
	}
	s.store.Reset() // which also makes the next transaction read the news
	return err
}

// restore takes one stride towards the "restored" event. A call is named after its first event, and receivers drop
// notices whose number they have seen. So ticks first take up the numbers that the lost events may have had.
func (tx *Tx) restore(word Acceptance, r *Restoration) {
	const stride = 2000
	l := tx.ledger
	reach, _, halts := reportedLoss(l.requests)
	r.Bounded = reach > 0
	for tx.next() <= reach {
		if tx.events >= stride {
			return
		}
		tx.Step(core.Command{Op: core.OpTick}, Detail{})
	}
	tx.tick()
	r.Seq = tx.next()
	tx.Step(core.Command{Op: core.OpRestore, By: word.By}, Detail{Contents: Contents{Note: word.Note}, Kept: r.Kept})
	tx.putRestoredAt(r.Seq)
	tx.recordHalts(halts)
	tx.note(errors.Join(l.store.ClearHalts(l.requests), l.store.DeleteBlobs(preparedName, preparedName)))

	// A later key in the file means that a lost event retired this one, perhaps because it was stolen.
	keys, err := l.keys.reload()
	tx.note(err)
	if err == nil && keys[len(keys)-1].public != l.replica.Key {
		r.Key, _ = tx.rotate(word.By, "the restore brought back a key that was not the newest")
	}
}
