package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/interlock-gate/interlock/trace/internal/store"
)

// Backup copies the ledger as it is at one moment to a new SQLite file, while gates run. It returns the number of
// events, after it has read the copy back.
func Backup(at Location, path string) (events int64, err error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return 0, cmp.Or(err, fmt.Errorf("%s is there already; name a new file", path))
	}
	r, err := OpenReader(at)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	if err := r.checkWhole(); err != nil {
		return 0, err
	}
	err = writeCopy(r.store, path, func(written string) error {
		copied, err := openBackup(written, r.at.Dir)
		if err != nil {
			return err
		}
		defer copied.close()
		events, err = copied.authenticate()
		return err
	})
	return events, err
}

// writeCopy copies a store to a file, which appears only once it is whole and check has passed it.
func writeCopy(from *store.Store, path string, check func(written string) error) error {
	dir := filepath.Dir(path)
	f, err := store.CreateTemporary(dir)
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	defer func() {
		for _, suffix := range storeSuffixes {
			_ = os.Remove(f.Name() + suffix) // on success there is none
		}
	}()
	if err := f.Close(); err != nil {
		return err
	}
	to, err := store.OpenSQLite(f.Name(), true)
	if err != nil {
		return err
	}
	// The last connection to close moves the log into the file, and syncs that.
	if err := errors.Join(from.CopyTo(to), to.Close()); err != nil {
		return err
	}
	if err := check(f.Name()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return store.SyncDir(dir)
}

// storeSuffixes make the names of SQLite's files from that of its database.
var storeSuffixes = []string{"-shm", "-wal", ""}

// openBackup opens a backup with the keys that are in a state folder.
func openBackup(path, dir string) (*source, error) {
	db, err := store.OpenBackup(path)
	if err != nil {
		return nil, err
	}
	s := &source{store: db}
	s.public, err = db.Key()
	if err == nil {
		err = s.identify(dir)
	}
	if err := cmp.Or(err, s.keyErr); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// authenticate checks every commit against its seal, and all that is stored beside them. It returns the number of events.
func (s *source) authenticate() (events int64, err error) {
	b, err := s.base()
	if err != nil {
		return 0, err
	}
	var archived tree
	err = s.eachArchivedHash(b.Tree.Size, func(_ int64, leaf tlog.Hash) { archived.addHash(leaf) })
	if err == nil && archived.root() != b.Tree.root() {
		err = errors.New("the hashes of the archived events are damaged")
	}
	if err == nil {
		err = s.follow(&b.cursor, func(int64, []byte) error { return nil })
	}
	if err != nil {
		return 0, err
	}
	if later, err := s.contentsAfter(b.Tree.Size+1, 1); err != nil || len(later) > 0 {
		return 0, cmp.Or(err, fmt.Errorf("the events after %d were cut off", b.Tree.Size))
	}
	// Snapshots and marks are only shortcuts.
	return b.Tree.Size, cmp.Or(s.unsealAll(sourcesFrom, leavesFrom-1), s.unsealAll(restoredName, clearName), s.unsealAll(0, nextPart-1))
}

// unsealAll checks that the data with the names from least to most can be read.
func (s *source) unsealAll(least, most int64) error {
	for {
		blobs, err := s.store.BlobLengths(least, most)
		if err != nil || len(blobs) == 0 {
			return err
		}
		for _, b := range blobs {
			if _, err := s.get(b.Key); err != nil {
				return err
			}
			least = b.Key + 1
		}
	}
}
