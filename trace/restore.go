package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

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
	if at.Postgres != "" {
		err = at.replaceTables(backup)
	} else {
		err = at.replaceFile(backup)
	}
	if err == nil {
		r, err = AcceptLoss(at, word, log)
	}
	// An earlier restore that was cut short may have kept the ledger that matters, so they are all named.
	kept, _ := fs.Glob(os.DirFS(at.Dir), "replaced-*/"+storeFile) // the pattern is sound
	for _, name := range kept {
		r.Replaced = append(r.Replaced, filepath.Join(at.Dir, filepath.Dir(name)))
	}
	return r, err
}

// replaceFile makes the whole copy first, so that a full disk changes nothing.
func (at Location) replaceFile(backup *source) error {
	path := filepath.Join(at.Dir, storeFile)
	return writeCopy(backup.store, path, func(string) error {
		reach, err := at.setAside(backup, func(_ *source, dir string) error { return moveStore(at.Dir, dir) })
		if err != nil {
			return err
		}
		for _, suffix := range storeSuffixes { // a ledger that was emptied may have left its log
			if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return store.RequestHaltAt(path, newReport(reach)) // so that no gate acts on the copy
	})
}

func (at Location) replaceTables(backup *source) error {
	reach, err := at.setAside(backup, func(old *source, dir string) error {
		return writeCopy(old.store, filepath.Join(dir, storeFile), func(string) error { return nil })
	})
	if err != nil {
		return err
	}
	db, err := at.openStore(true)
	if err != nil {
		return err
	}
	_, err = reportLoss(db, reach) // so that no gate acts on the copy
	if err == nil {
		err = backup.store.CopyTo(db)
	}
	return errors.Join(err, db.Close())
}

// setAside stops the gates, and has keep put the location's ledger in a new state folder inside its own. reach is as far
// as that ledger had come. If it fails, the gates go on.
func (at Location) setAside(backup *source, keep func(old *source, dir string) error) (reach int64, err error) {
	old, err := at.open(existing)
	damaged := func() bool { return errors.Is(err, store.ErrDamaged) && at.Postgres == "" }
	switch {
	case errors.Is(err, ErrNoLedger), errors.Is(err, ErrLost):
		return 0, nil
	case err == nil:
		defer old.close()
		if old.public != backup.public && !old.swapped {
			return 0, fmt.Errorf("the backup is of another ledger than the one in %s", at)
		}
		var report string
		report, reach, err = old.stop()
		defer func() {
			if err != nil && report != "" {
				err = errors.Join(err, old.store.WithdrawHalt(report))
			}
		}()
	}
	if err != nil && !damaged() {
		return 0, err
	}
	dir, err := os.MkdirTemp(at.Dir, "replaced-"+time.Now().UTC().Format("20060102-150405")+"-")
	if err == nil {
		err = store.WriteFile(filepath.Join(dir, secretFile), []byte(backup.keys.text))
	}
	if err == nil {
		err = keep(old, dir)
	}
	return reach, store.NameFullDisk(at.Dir, err)
}

// stop reports the loss that a backup is about to bring, and returns the ledger's length once no gate can add to it.
func (s *source) stop() (report string, reach int64, err error) {
	report, err = reportLoss(s.store, 0)
	if err != nil {
		return "", 0, err
	}
	defer s.store.Reset()
	// A transaction that began before the report ends before this one begins.
	_, err = s.store.Begin(math.MaxInt64, func() (int64, error) { return math.MaxInt64, nil })
	if err == nil {
		reach, err = s.store.Head()
	}
	return report, reach, err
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
