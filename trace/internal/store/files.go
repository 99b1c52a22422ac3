package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"
)

// creating keeps one goroutine from closing a new database file that another
// has just opened: on POSIX that would drop all of the process's locks on it.
var creating sync.Mutex

// createPrivate makes the file, since SQLite would let everyone read it.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

// temporary is the pattern of the files that are not yet in their place.
const temporary = ".new-*"

// CreateTemporary makes a private file in a folder, and first removes what killed processes have left there.
func CreateTemporary(dir string) (*os.File, error) {
	RemoveLitter(dir)
	return os.CreateTemp(dir, temporary)
}

// RemoveLitter removes a folder's temporary files that nobody has written for an hour.
func RemoveLitter(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), temporary) // the pattern is sound, and litter that stays does no harm
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}

// WriteFile durably replaces a file that only its owner may read. A crash leaves the old one or the new.
func WriteFile(path string, data []byte) error {
	f, err := CreateTemporary(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the names in a folder durable.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be opened for syncing there
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
