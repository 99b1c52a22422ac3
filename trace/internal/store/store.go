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

// ErrTimeout is wrapped by the error of a wait that ran out.
var ErrTimeout = errors.New("no answer within " + patience.String())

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

	// Begin takes the write lock, which all processes share, and returns the
	// news since size. While it waits it may call meanwhile, and go by the size that that returns.
	Begin(size int64, meanwhile func() (int64, error)) (News, error)
	// Look returns the news since size, and takes no lock.
	Look(size int64) (News, error)
	// Commit ends the transaction, whose data then outlives this process, and
	// after Sync the machine. It reports whether a halt was requested since Begin.
	Commit() (halted bool, err error)
	// Sync makes every earlier commit durable.
	Sync() error
	// RequestHalt leaves a durable request, whoever holds the write lock.
	RequestHalt(Halt) error
	// ClearHalts has the transaction take the requests that Begin returned out of the news.
	ClearHalts([]Halt) error
	// Shrink has the transaction give some free space back to the file system, where the database can.
	Shrink() error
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

// open creates the tables unless they exist. key and bytes are the database's names for those two types.
func open(db database, key, bytes string) (*Store, error) {
	err := db.run(statement{sql: "SELECT 1 FROM interlock_meta LIMIT 1", row: into(new(int64))})
	if err != nil && !errors.Is(err, ErrTimeout) {
		err = db.lock()
		if err == nil {
			err = db.run(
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
		}
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{db}, nil
}

// Page is the most commits that Since returns.
const Page = 512

// since returns the statement that reads one page of commits, from the one that ends at size.
func since(size int64, commits *[]Commit) statement {
	return statement{
		"SELECT size, seal, CASE WHEN size > $1 THEN lines END FROM interlock_commits WHERE size >= $1 ORDER BY size LIMIT 512",
		[]any{size},
		func(scan func(...any) error) error {
			var c Commit
			err := scan(&c.Size, &c.Seal, &c.Lines)
			*commits = append(*commits, c)
			return err
		},
	}
}

// Since returns the commit that ends at size, without its lines, and those after it.
func (s *Store) Since(size int64) (commits []Commit, err error) {
	err = s.run(since(size, &commits))
	return commits, err
}

// Seal returns the seal of the commit that ends at size, or nil.
func (s *Store) Seal(size int64) (seal []byte, err error) {
	err = s.run(statement{"SELECT seal FROM interlock_commits WHERE size = $1", []any{size}, into(&seal)})
	return seal, err
}

// Head returns the ledger's length.
func (s *Store) Head() (size int64, err error) {
	err = s.run(statement{sql: "SELECT COALESCE(MAX(size), 0) FROM interlock_commits", row: into(&size)})
	return size, err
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

// Put stores data beside the ledger until it expires.
func (s *Store) Put(name, expires int64, data []byte) error {
	return s.write(statement{
		sql: "INSERT INTO interlock_blobs VALUES ($1, $2, " +
			"$3) ON CONFLICT (name) DO UPDATE SET expires = excluded.expires, data = excluded.data",
		args: []any{name, expires, data},
	})
}

// Get returns what Put stored, or nil.
func (s *Store) Get(name int64) (data []byte, err error) {
	err = s.run(statement{"SELECT data FROM interlock_blobs WHERE name = $1", []any{name}, into(&data)})
	return data, err
}

// Last returns the blob with the highest name from least to most, or nil.
func (s *Store) Last(least, most int64) (name int64, data []byte, err error) {
	err = s.run(statement{
		"SELECT name, data FROM interlock_blobs WHERE name >= $1 AND name <= $2 ORDER BY name DESC LIMIT 1",
		[]any{least, most}, into(&name, &data),
	})
	return name, data, err
}

// A Blob is what Put stored.
type Blob struct {
	Name, Expires int64
	Data          []byte
}

// Blobs returns the first n blobs whose names are from least to most.
func (s *Store) Blobs(least, most int64, n int) (blobs []Blob, err error) {
	err = s.run(statement{
		"SELECT name, expires, data FROM interlock_blobs WHERE name >= $1 AND name <= $2 ORDER BY name LIMIT $3",
		[]any{least, most, int64(n)},
		func(scan func(...any) error) error {
			var b Blob
			err := scan(&b.Name, &b.Expires, &b.Data)
			blobs = append(blobs, b)
			return err
		},
	})
	return blobs, err
}

// Names returns the names of the blobs from least to most.
func (s *Store) Names(least, most int64) (names []int64, err error) {
	err = s.run(statement{
		"SELECT name FROM interlock_blobs WHERE name >= $1 AND name <= $2", []any{least, most},
		func(scan func(...any) error) error {
			names = append(names, 0)
			return scan(&names[len(names)-1])
		},
	})
	return names, err
}

// Sweep deletes the blobs that have expired, of those whose names are from least to most.
func (s *Store) Sweep(least, most, now int64) error {
	const expired = "DELETE FROM interlock_blobs WHERE name >= $1 AND name <= $2 AND expires <= $3"
	return s.write(statement{sql: expired, args: []any{least, most, now}})
}
