package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// embedded is SQLite with a write-ahead log. A commit is not synced; Sync
// flushes the log afterwards, outside the write lock, so that the commits
// that need it share one flush and the others pay for none.
type embedded struct {
	path     string
	conn     driver.Conn
	prepared map[string]driver.Stmt
	// readOnly is set for a backup, which is read as it lies.
	readOnly bool
	// file and logFile are those that the connection has open.
	file, logFile fs.FileInfo
	// abandoned says why the connection may be neither used nor closed.
	abandoned error
	// left is the database's version as this connection's last commit left it.
	left uint32
	// halts are the requests that lay in the folder when the transaction began.
	halts []string

	mu        sync.Mutex // guards what Sync uses
	log       *os.File
	connected bool
}

func (e *embedded) write(s statement) error { return e.run(s) }

func (e *embedded) run(statements ...statement) error {
	for i := range statements {
		if err := e.retry(&statements[i], nil); err != nil {
			return err
		}
	}
	return nil
}

// retry polls while the database is locked. SQLite's own handler backs off to
// 100 ms, and cannot use the time. The pauses here grow too, since many
// processes that poll fast take the processor from the one that holds the lock.
func (e *embedded) retry(s *statement, meanwhile func() error) error {
	const firstPause, longestPause = 200 * time.Microsecond, 20 * time.Millisecond
	var start time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := e.try(s)
		if err == nil {
			return nil
		}
		if failure := new(sqlite.Error); !errors.As(err, &failure) || failure.Code()&0xff != sqlite3.SQLITE_BUSY {
			return e.explain(err)
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > patience {
			return Failure{fmt.Errorf("%w: another process holds the lock, and may be suspended: %w", ErrTimeout, err)}
		}
		time.Sleep(pause/2 + rand.N(pause/2))
		if meanwhile != nil {
			if err := meanwhile(); err != nil {
				return err
			}
		}
	}
}

// try runs a statement once. It goes to the driver itself, since database/sql would add a pool that is not wanted.
func (e *embedded) try(s *statement) (err error) {
	if e.abandoned != nil {
		return e.abandoned
	}
	if e.conn == nil {
		if err := e.connect(); err != nil {
			return err
		}
	}
	stmt := e.prepared[s.sql]
	if stmt == nil {
		stmt, err = e.conn.Prepare(s.sql)
		if err != nil {
			return err
		}
		e.prepared[s.sql] = stmt
	}
	args := make([]driver.NamedValue, len(s.args))
	for i, arg := range s.args {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	if s.row == nil {
		_, err := stmt.(driver.StmtExecContext).ExecContext(context.Background(), args)
		return err
	}
	rows, err := stmt.(driver.StmtQueryContext).QueryContext(context.Background(), args)
	if err != nil {
		return err
	}
	defer rows.Close()
	values := make([]driver.Value, len(rows.Columns()))
	scan := func(targets ...any) error { return assign(targets, values) }
	for err == nil {
		err = rows.Next(values)
		if err == nil {
			err = s.row(scan)
		}
		if errors.Is(err, io.EOF) { // from the rows, or from a reader that has enough
			return nil
		}
	}
	return err
}

// assign copies a row's values to their targets. A value of another type means that the ledger is damaged.
func assign(targets []any, values []driver.Value) error {
	for i, v := range values {
		ok := false
		switch target := targets[i].(type) {
		case *int64:
			*target, ok = v.(int64)
		case *string:
			*target, ok = v.(string)
		case *[]byte:
			*target, ok = v.([]byte)
			if v == nil {
				ok = true
			} else if text, isText := v.(string); isText { // a column's type does not bind SQLite
				*target, ok = []byte(text), true
			}
		}
		if !ok {
			return fmt.Errorf("a column holds a %T: %w", v, ErrDamaged)
		}
	}
	return nil
}

const beginImmediate = "BEGIN IMMEDIATE"

func (e *embedded) lock() error { return e.run(statement{sql: beginImmediate}) }

func (e *embedded) freeze() error { return e.run(statement{sql: "BEGIN"}) }

func (e *embedded) since(size int64, commits *[]Commit) statement {
	const page = "SELECT size, seal, CASE WHEN size > $1 THEN lines END FROM interlock_commits WHERE size >= $1 ORDER BY size LIMIT 512"
	bytes := 0
	return statement{page, []any{size}, func(scan func(...any) error) error {
		err := scanCommit(scan, commits)
		bytes += len((*commits)[len(*commits)-1].Lines)
		if err == nil && bytes >= pageBytes {
			return io.EOF
		}
		return err
	}}
}

// Begin takes the write lock, and returns what is new. While it waits for the lock it calls meanwhile, which catches up.
func (e *embedded) Begin(size int64, meanwhile func() (int64, error)) (news News, err error) {
	err = e.retry(&statement{sql: beginImmediate}, func() (err error) {
		size, err = meanwhile()
		return err
	})
	if err == nil {
		err = e.checkFiles()
	}
	if err != nil {
		return news, err
	}
	news.Time = time.Now()
	news.Untouched = e.left != 0 && e.left == e.version()
	if !news.Untouched {
		err = e.run(e.since(size, &news.Commits))
	}
	if err == nil {
		e.halts, news.Halts, err = e.readHalts()
	}
	return news, err
}

func (e *embedded) Look(size int64) (news News, err error) {
	if err := e.checkFiles(); err != nil {
		return news, err
	}
	err = e.run(e.since(size, &news.Commits))
	if err == nil {
		_, news.Halts, err = e.readHalts()
	}
	news.Time = time.Now()
	return news, err
}

func (e *embedded) Commit(int64, bool) (Aftermath, error) {
	e.left = 0
	if err := e.run(statement{sql: "COMMIT"}); err != nil {
		return Aftermath{}, err
	}
	e.left = e.version()
	return Aftermath{Halted: e.haltedSinceBegin()}, nil
}

// version changes whenever the database does. Zero means that it is not known.
func (e *embedded) version() uint32 {
	version, _ := e.conn.(sqlite.FileControl).FileControlDataVersion("main")
	return version
}

// Shrink frees a page for each row that is fetched.
func (e *embedded) Shrink() (more bool, err error) {
	var before, after int64
	err = e.run(statement{sql: "PRAGMA freelist_count", row: into(&before)},
		statement{sql: "PRAGMA incremental_vacuum(128)", row: into()},
		statement{sql: "PRAGMA freelist_count", row: into(&after)})
	return 0 < after && after < before, err
}

func (e *embedded) Checkpoint() error {
	return e.run(statement{sql: "PRAGMA wal_checkpoint(PASSIVE)", row: into(new(int64), new(int64), new(int64))})
}

// Scour empties the write-ahead log, which holds earlier versions of each page. The pages themselves were
// overwritten as their rows were deleted.
func (e *embedded) Scour() error {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(10 * time.Millisecond) {
		var busy, pages, moved int64
		if err := e.run(statement{sql: "PRAGMA wal_checkpoint(TRUNCATE)", row: into(&busy, &pages, &moved)}); err != nil || busy == 0 {
			return err
		}
	}
	return fmt.Errorf("%w: another process is using the write-ahead log", ErrTimeout)
}

func (e *embedded) Announce() error                { return nil }
func (e *embedded) Listen(context.Context, func()) {}

// Sync makes the commits so far durable, by syncing the write-ahead log.
func (e *embedded) Sync() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.log == nil {
		if err := SyncDir(filepath.Dir(e.path)); err != nil {
			return err
		}
		log, err := os.OpenFile(e.path+"-wal", os.O_RDWR, 0)
		if errors.Is(err, fs.ErrNotExist) && !e.connected {
			return nil // the last connection to leave moved the log into the database, and synced that
		}
		if err != nil {
			return err
		}
		e.log = log
	}
	return e.log.Sync()
}

// setConnected also lets go of the log, which may be another file by the next connection.
func (e *embedded) setConnected(connected bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.connected = connected
	if e.log != nil {
		e.log.Close()
		e.log = nil
	}
}

func (e *embedded) Reset() { _ = e.Close() }

// Close lets go of the log first. SQLite deletes that as it closes, which Windows refuses for an open file.
func (e *embedded) Close() error {
	_ = e.checkFiles() // which may abandon the connection
	e.setConnected(false)
	if e.conn == nil || e.abandoned != nil {
		return nil //nolint:nilerr // an abandoned connection is left open on purpose
	}
	for _, stmt := range e.prepared {
		stmt.Close()
	}
	conn := e.conn
	e.conn, e.left, e.file = nil, 0, nil
	return conn.Close()
}
