package store

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// OpenSQLite opens the database file at path. Unless create is set, it must hold a ledger.
func OpenSQLite(path string, create bool) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if create {
		err = NameFullDisk(filepath.Dir(path), createPrivate(path))
	} else if info, missing := os.Stat(path); errors.Is(missing, fs.ErrNotExist) || missing == nil && info.Size() == 0 {
		err = ErrNoLedger
	}
	if err != nil {
		return nil, err
	}
	return open(&embedded{path: path}, create, "INTEGER", "BLOB")
}

// OpenBackup opens a copy of a ledger that no process writes. It changes nothing, and makes no file beside it.
func OpenBackup(path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, errors.New("it is not a file"))
	}
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		return nil, fmt.Errorf("some of it lies in %s-wal, so it is in use or was copied while it was. "+
			"Make one file of it with the command .backup of sqlite3", path)
	}
	return open(&embedded{path: path, readOnly: true}, false, "", "")
}

func (e *embedded) hasTables() (bool, error) {
	var found int64
	err := e.run(statement{sql: "SELECT count(*) FROM sqlite_master WHERE name = 'interlock_meta'", row: into(&found)})
	return found > 0, err
}

// connect opens the connection and sets it up. It makes no database file, since one that has gone must be missed.
func (e *embedded) connect() (err error) {
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(e.path), "/"), RawQuery: "mode=rw"}
	if e.readOnly {
		name.RawQuery = "mode=ro&immutable=1"
	}
	file, err := os.Stat(e.path)
	if err != nil {
		return err
	}
	conn, err := new(sqlite.Driver).Open(name.String())
	if err != nil {
		return err
	}
	e.conn, e.prepared = conn, map[string]driver.Stmt{}
	if e.readOnly {
		return nil
	}
	// A checkpoint lets the log be overwritten, so on macOS it needs the full sync that the log gets.
	pragmas := []string{
		"journal_mode = WAL", "synchronous = NORMAL", "checkpoint_fullfsync = ON", "journal_size_limit = 33554432",
		"secure_delete = ON", "schema_version",
	}
	if file.Size() == 0 { // later this has no effect, but takes the write lock
		pragmas = slices.Insert(pragmas, 0, "auto_vacuum = INCREMENTAL")
	}
	for _, pragma := range pragmas {
		if err := e.run(statement{sql: "PRAGMA " + pragma}); err != nil {
			e.Reset()
			return err
		}
	}
	log, err := os.Stat(e.path + "-wal")
	if err != nil {
		e.Reset()
		return err
	}
	e.file, e.logFile = file, log
	e.setConnected(true)
	return nil
}

// checkFiles fails if the path has come to lead to other files. SQLite would go on with those that it has open, where
// no other process can see its commits or reach it with an act.
func (e *embedded) checkFiles() error {
	if e.file == nil {
		return nil
	}
	file, err := os.Stat(e.path)
	log, logErr := os.Stat(e.path + "-wal")
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return Failure{err}
	case err != nil || !os.SameFile(e.file, file):
		return Failure{ErrReplaced}
	case logErr != nil && !errors.Is(logErr, fs.ErrNotExist):
		return Failure{logErr}
	case file.Size() == 0 || logErr != nil || !os.SameFile(e.logFile, log):
		// As the connection closed, SQLite would write its old log into whatever the file now holds.
		e.abandoned = Failure{errors.New("ledger.db was overwritten, or its log deleted, while this process had it open; restart it")}
	}
	return e.abandoned
}

// explain tells damage from a failure, and names a full disk.
func (e *embedded) explain(err error) error {
	if _, told := errors.AsType[Failure](err); told || errors.Is(err, ErrDamaged) {
		return err
	}
	if failure, found := errors.AsType[*sqlite.Error](err); found {
		switch failure.Code() & 0xff {
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		case sqlite3.SQLITE_FULL:
			return fullDisk(filepath.Dir(e.path))
		case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN:
			return NameFullDisk(filepath.Dir(e.path), Failure{err})
		}
	}
	return Failure{err}
}
