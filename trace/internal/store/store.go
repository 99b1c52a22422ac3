// Package store keeps a ledger's bytes in SQLite or PostgreSQL, for package trace. It knows nothing of what they
// mean. Both databases have the same three tables: commits, blobs, and a few named values.
package store

import (
	"context"
	"errors"
	"time"
)

// Format is the version of the tables, the lines and the rules that replay them. A release must raise it if it
// records a field or a reason that the release before cannot replay.
const Format = 3

// patience bounds the wait for the write lock, and for a server's answer.
const patience = 10 * time.Second

// Commit is the lines that one transaction appended.
type Commit struct {
	Size  int64 // the ledger's length afterwards
	Seal  []byte
	Lines []byte
}

// News is what one look at the database finds.
type News struct {
	Time time.Time
	// Untouched says that nobody else has written since this connection's last commit.
	Untouched bool
	// Commits is what Since returns, unless the database is untouched.
	Commits []Commit
	Halts   []Halt
}

// Aftermath is what a commit finds as it ends.
type Aftermath struct {
	// Halted says that a halt was requested since Begin.
	Halted bool
	// Quiet says that the commit is durable, and that a look after that found no news.
	Quiet bool
}

// A Halt is a request that was left without taking the write lock.
type Halt struct {
	ID   string
	Data []byte
}

// A statement is SQL, and what to do with each row that it gives.
type statement struct {
	sql  string
	args []any
	row  func(scan func(...any) error) error
}

func into(values ...any) func(func(...any) error) error {
	return func(scan func(...any) error) error { return scan(values...) }
}

// database is what differs between SQLite and PostgreSQL.
type database interface {
	// run runs statements, after any that write has put off.
	run(...statement) error
	// write may put a statement off until the next run. It does not keep the arguments.
	write(statement) error
	lock() error
	// freeze begins a transaction that reads the database as it is at one moment.
	freeze() error
	hasTables() (bool, error)
	// since returns the statement that reads one page of commits, from the one that ends at size.
	since(size int64, commits *[]Commit) statement

	// Begin takes the write lock, which all processes share, and returns the
	// news since size. While it waits it may call meanwhile, and go by the size that that returns.
	Begin(size int64, meanwhile func() (int64, error)) (News, error)
	// Look returns the news since size, and takes no lock.
	Look(size int64) (News, error)
	// Commit ends the transaction, whose data then outlives this process, and
	// after Sync the machine. size is the ledger's length with it.
	// again promises that Begin is called next.
	Commit(size int64, again bool) (Aftermath, error)
	// Sync makes every earlier commit durable.
	Sync() error
	// RequestHalt leaves a durable request, whoever holds the write lock.
	RequestHalt(Halt) error
	// WithdrawHalt takes a request back, outside any transaction.
	WithdrawHalt(id string) error
	// ClearHalts has the transaction take the requests that Begin returned out of the news.
	ClearHalts([]Halt) error
	// Shrink has the transaction give some free space back to the file system, where the database can.
	Shrink() (more bool, err error)
	// Checkpoint moves what it can from the database's log to its file, and waits for nobody. No transaction may be open.
	Checkpoint() error
	// Scour takes what was deleted out of the database's files, where the database can. No transaction may be open.
	Scour() error
	// Announce has the transaction's commit wake those who listen.
	Announce() error
	// Listen calls wake after each announcement, until the context ends. It
	// may miss some or all, so it only makes polling quicker.
	Listen(ctx context.Context, wake func())
	// Reset abandons the connection and any transaction on it. The next use reconnects.
	Reset()
	Close() error
}

// Store is one connection to a ledger. Only Sync and Listen are safe for concurrent use.
type Store struct{ database }

// open finds the tables, or with create makes them. key and bytes are the database's names for those two types.
func open(db database, create bool, key, bytes string) (*Store, error) {
	found, err := db.hasTables()
	switch {
	case err != nil || found:
	case create:
		err = createTables(db, key, bytes)
	default:
		err = ErrNoLedger
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{db}, nil
}

func createTables(db database, key, bytes string) error {
	if err := db.lock(); err != nil {
		return err
	}
	err := db.run(
		statement{sql: "CREATE TABLE IF NOT EXISTS interlock_meta (name TEXT PRIMARY KEY, value TEXT NOT NULL)"},
		statement{
			sql: "CREATE TABLE IF NOT EXISTS interlock_commits (size " + key +
				" PRIMARY KEY, seal " + bytes + " NOT NULL, lines " + bytes + " NOT NULL)",
		},
		statement{
			sql: "CREATE TABLE IF NOT EXISTS interlock_blobs (name " + key +
				" PRIMARY KEY, expires BIGINT NOT NULL, data " + bytes + " NOT NULL)",
		},
		statement{sql: "COMMIT"})
	if err == nil {
		_, err = db.hasTables()
	}
	return err
}

// A page ends with this many rows, or with the row that brings it to so many bytes.
const (
	Page      = 512
	pageBytes = 2 << 20
)

// IsFull reports whether a page of commits has reached its limit, so that more may follow.
func IsFull(page []Commit) bool {
	size := 0
	for _, c := range page {
		size += len(c.Lines)
	}
	return len(page) == Page || size >= pageBytes
}

func scanCommit(scan func(...any) error, commits *[]Commit) error {
	var c Commit
	err := scan(&c.Size, &c.Seal, &c.Lines)
	*commits = append(*commits, c)
	return err
}

// Since returns the commit that ends at size, without its lines, and those after it.
func (s *Store) Since(size int64) (commits []Commit, err error) {
	err = s.run(s.since(size, &commits))
	return commits, err
}

// Seal returns the seal of the commit that ends at size, or nil.
func (s *Store) Seal(size int64) (seal []byte, err error) {
	err = s.run(statement{"SELECT seal FROM interlock_commits WHERE size = $1", []any{size}, into(&seal)})
	return seal, err
}

// Head returns the ledger's length.
func (s *Store) Head() (size int64, err error) {
	err = s.run(headOf(&size))
	return size, err
}

func headOf(size *int64) statement {
	return statement{sql: "SELECT COALESCE(MAX(size), 0) FROM interlock_commits", row: into(size)}
}

// Around returns the first commit that ends at or after an event, without its seal.
func (s *Store) Around(seq int64) (c Commit, err error) {
	err = s.run(statement{
		"SELECT size, lines FROM interlock_commits WHERE size >= $1 ORDER BY size LIMIT 1", []any{seq}, into(&c.Size, &c.Lines),
	})
	return c, err
}

// Append adds a commit.
func (s *Store) Append(c Commit) error {
	return s.write(statement{sql: "INSERT INTO interlock_commits VALUES ($1, $2, $3)", args: []any{c.Size, c.Seal, c.Lines}})
}
