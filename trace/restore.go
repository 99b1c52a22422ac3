package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"time"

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
	// Key is the public key that was put in force, if the one from before had been retired.
	Key string
	// Replaced is the folder that holds the ledger which a backup replaced, if there was one.
	Replaced string
}

// Restore puts a backup in the place of a ledger, and accepts the loss of what came after it. Gates may be running.
func Restore(at Location, path string, word Acceptance, log *slog.Logger) (r Restoration, err error) {
	at, err = at.resolved()
	if err != nil {
		return r, err
	}
	backup, err := openBackup(path, at.Dir)
	if err == nil {
		defer backup.close()
		_, err = backup.authenticate()
	}
	if err != nil {
		return r, fmt.Errorf("%s is no backup that can be restored, so nothing was changed: %w", path, err)
	}
	replaced, reach, err := at.setAside(backup)
	if err == nil {
		err = at.overwrite(backup.store, reach)
	}
	if err == nil {
		r, err = AcceptLoss(at, word, log)
	}
	r.Replaced = replaced
	return r, err
}

// setAside stops the gates, and keeps what the location holds as a state folder inside its own. reach is as far as that had come.
func (at Location) setAside(backup *source) (dir string, reach int64, err error) {
	old, err := at.open(existing)
	switch {
	case errors.Is(err, ErrNoLedger), errors.Is(err, ErrLost):
		return "", 0, nil
	case err == nil:
		defer old.close()
		reach, err = old.stopFor(backup)
	}
	damaged := errors.Is(err, store.ErrDamaged) && at.Postgres == ""
	if err != nil && !damaged {
		return "", 0, err
	}
	dir, err = os.MkdirTemp(at.Dir, "replaced-"+time.Now().UTC().Format("20060102")+"-")
	if err == nil {
		err = store.WriteFile(filepath.Join(dir, secretFile), []byte(backup.keys.text))
	}
	switch {
	case err != nil:
	case at.Postgres != "":
		err = writeCopy(old.store, filepath.Join(dir, storeFile), func(string) error { return nil })
	default:
		err = moveStore(at.Dir, dir)
	}
	return dir, reach, err
}

// stopFor reports the loss that a backup is about to bring, and returns the ledger's length once no gate can add to it.
func (s *source) stopFor(backup *source) (reach int64, err error) {
	if s.public != backup.public {
		return 0, fmt.Errorf("the backup is of another ledger than the one in %s", s.at)
	}
	if _, err := reportLoss(s.store, 0); err != nil {
		return 0, err
	}
	defer s.store.Reset()
	// A transaction that began before the report ends before this one begins.
	if _, err := s.store.Begin(math.MaxInt64, func() (int64, error) { return math.MaxInt64, nil }); err != nil {
		return 0, err
	}
	return s.store.Head()
}

func moveStore(from, to string) error {
	for _, suffix := range storeSuffixes {
		err := os.Rename(filepath.Join(from, storeFile+suffix), filepath.Join(to, storeFile+suffix))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return store.SyncDir(to)
}

// overwrite copies a backup into the location. The report comes first, so that no gate acts on the copy.
func (at Location) overwrite(backup *store.Store, reach int64) error {
	db, err := at.openStore(true)
	if err != nil {
		return err
	}
	_, err = reportLoss(db, reach)
	if err == nil {
		err = backup.CopyTo(db)
	}
	return errors.Join(err, db.Close())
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
