package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// embedded is SQLite with a write-ahead log. A commit is not synced; sync
// flushes the log afterwards, outside the write lock, so that the commits
// that need it share one flush and the others pay for none.
type embedded struct {
	path string
	mu   sync.Mutex
	log  *os.File
}

// OpenSQLite opens or creates the database file at path.
func OpenSQLite(path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	return open(&embedded{path: path}, db, schema("INTEGER", "BLOB"))
}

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
	} else if err != nil {
		return err
	}
	return f.Close()
}

func (e *embedded) context() (context.Context, context.CancelFunc) {
	return context.Background(), func() {}
}

func (e *embedded) connected(s *Store) error {
	e.close() // the last connection to leave deletes the log
	for _, pragma := range []string{"journal_mode = WAL", "synchronous = NORMAL", "journal_size_limit = 33554432"} {
		if err := s.exec("PRAGMA " + pragma); err != nil {
			return err
		}
	}
	return nil
}

func (e *embedded) lock(s *Store) (time.Time, error) {
	err := s.exec("BEGIN IMMEDIATE")
	return time.Now(), err
}

func (e *embedded) version(conn *sql.Conn) (version uint32) {
	_ = conn.Raw(func(driver any) (err error) {
		version, err = driver.(sqlite.FileControl).FileControlDataVersion("main")
		return err
	})
	return version
}

// retry polls for a lock. SQLite's own handler backs off to 100 ms, at which
// an operator's halt can starve behind a busy gate.
func (e *embedded) retry(try func() error) error {
	var start time.Time
	for {
		err := try()
		var failure *sqlite.Error
		if !errors.As(err, &failure) || failure.Code()&0xff != sqlite3.SQLITE_BUSY {
			return err
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > patience {
			return err
		}
		time.Sleep(50*time.Microsecond + rand.N(500*time.Microsecond))
	}
}

func (e *embedded) sync() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.log == nil {
		if err := SyncDir(filepath.Dir(e.path)); err != nil {
			return err
		}
		log, err := os.OpenFile(e.path+"-wal", os.O_RDWR, 0)
		if err != nil {
			return err
		}
		e.log = log
	}
	return e.log.Sync()
}

func (e *embedded) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.log != nil {
		e.log.Close()
		e.log = nil
	}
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
