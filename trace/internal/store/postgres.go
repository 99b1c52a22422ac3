package store

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// remote is PostgreSQL. Every commit is durable when it returns, and takes two
// round trips: one to lock and read, one to write and commit. Under load they overlap. It keeps nothing
// in the session, neither settings nor named statements, so any pooler will do.
type remote struct {
	config *pgconn.Config
	conn   *pgconn.PgConn
	types  *pgtype.Map
	// schema is that of the tables, or empty before they exist.
	schema string
	// begun is the news of a transaction that the last commit began.
	begun *News
	// silence ends the round trip that is under way.
	silence atomic.Pointer[time.Timer]

	// batch holds the statements that are yet to be sent, rows their readers, and size their arguments' bytes.
	batch *pgconn.Batch
	rows  []func(func(...any) error) error
	size  int
}

var binaryFormat = []int16{pgtype.BinaryFormatCode}

// queue adds a statement to the batch that the next run sends.
func (r *remote) queue(s statement) (err error) {
	values := make([][]byte, len(s.args))
	types := make([]uint32, len(s.args))
	for i, arg := range s.args {
		known, _ := r.types.TypeForValue(arg)
		values[i], err = r.types.Encode(known.OID, pgtype.BinaryFormatCode, arg, []byte{})
		if err != nil {
			return err
		}
		types[i], r.size = known.OID, r.size+len(values[i])
	}
	r.batch.ExecParams(s.sql, values, types, binaryFormat, binaryFormat)
	r.rows = append(r.rows, s.row)
	return nil
}

func (r *remote) write(s statement) error {
	const mostQueued = 2 << 20
	if err := r.queue(s); err != nil || r.size < mostQueued {
		return err
	}
	return r.run()
}

// run sends the queued statements and these, in one round trip.
func (r *remote) run(statements ...statement) (err error) {
	for _, s := range statements {
		err = errors.Join(err, r.queue(s))
	}
	batch, rows := r.batch, r.rows
	r.batch, r.rows, r.size = &pgconn.Batch{}, nil, 0
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	silence := time.AfterFunc(patience, cancel)
	r.silence.Store(silence)
	defer silence.Stop()
	defer r.silence.Store(nil)

	// A server may close a connection that lies idle. Outside a transaction nothing is lost by asking again.
	idle := r.conn != nil && r.conn.TxStatus() == 'I'
	answered, err := r.exchange(ctx, batch, rows)
	if err != nil && idle && !answered && r.conn.IsClosed() && ctx.Err() == nil {
		r.conn = nil
		_, err = r.exchange(ctx, batch, rows)
	}
	const lockNotAvailable, undefinedTable = "55P03", "42P01"
	switch failure := new(pgconn.PgError); {
	case err == nil:
		return nil
	case ctx.Err() != nil || errors.As(err, &failure) && failure.Code == lockNotAvailable:
		return Failure{fmt.Errorf("%w: %w", ErrTimeout, err)}
	case errors.As(err, &failure) && failure.Code == undefinedTable:
		return Failure{fmt.Errorf("%w: %w", ErrReplaced, err)}
	default:
		return Failure{err}
	}
}

// exchange sends a batch. answered says that some statement of it has given a result.
func (r *remote) exchange(ctx context.Context, batch *pgconn.Batch, rows []func(func(...any) error) error) (answered bool, err error) {
	if r.conn == nil {
		if err := r.connect(ctx); err != nil {
			return false, err
		}
	}
	sent := *batch // ExecBatch appends an end to it, which a second try must not repeat
	return r.read(r.conn.ExecBatch(ctx, &sent), rows)
}

// read passes the rows of each result to its statement's function.
func (r *remote) read(results *pgconn.MultiResultReader, rows []func(func(...any) error) error) (answered bool, err error) {
	for i := 0; results.NextResult(); i++ {
		answered = true
		result := results.ResultReader()
		scan := func(targets ...any) error {
			return pgx.ScanRow(r.types, result.FieldDescriptions(), result.Values(), targets...)
		}
		for result.NextRow() {
			if rows[i] != nil && err == nil {
				err = rows[i](scan)
			}
		}
		_, _ = result.Close() // results.Close returns the same error
	}
	return answered, errors.Join(results.Close(), err)
}

var beginning = []statement{
	// A read after taking the lock must see every earlier commit.
	{sql: "BEGIN ISOLATION LEVEL READ COMMITTED"},
	// A frozen node must keep neither the lock nor its place in the queue. A
	// commit must be durable, and a stricter setting of the server's stands.
	{sql: "SELECT set_config('idle_in_transaction_session_timeout', '8s', true), set_config('lock_timeout', '9500ms', true), " +
		"set_config('tcp_user_timeout', '8s', true), " +
		"CASE WHEN current_setting('synchronous_commit') <> 'remote_apply' THEN set_config('synchronous_commit', 'on', true) END"},
}

// lockKey takes the schema of the tables.
const lockKey = "hashtext('interlock'), hashtext(COALESCE(NULLIF($1, ''), current_schema()))"

func (r *remote) locking() []statement {
	return append(slices.Clip(beginning), statement{sql: "SELECT pg_advisory_xact_lock(" + lockKey + ")", args: []any{r.schema}})
}

func (r *remote) lock() error { return r.run(r.locking()...) }

func (r *remote) freeze() error {
	return r.run(statement{sql: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"})
}

// since has the server end the page, since it sends all rows whether or not they are read.
func (r *remote) since(size int64, commits *[]Commit) statement {
	const page = "SELECT size, seal, CASE WHEN size > $1 THEN lines END FROM (SELECT size, seal, lines, " +
		"sum(CASE WHEN size > $1 THEN octet_length(lines) END) OVER (ORDER BY size ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) " +
		"AS before FROM interlock_commits WHERE size >= $1 ORDER BY size LIMIT 512) AS page WHERE COALESCE(before, 0) < $2 ORDER BY size"
	return statement{page, []any{size, int64(pageBytes)}, func(scan func(...any) error) error { return scanCommit(scan, commits) }}
}

func (r *remote) Begin(size int64, _ func() (int64, error)) (News, error) {
	if begun := r.begun; begun != nil {
		r.begun = nil
		if len(begun.Commits) > 0 && begun.Commits[0].Size == size {
			return *begun, nil
		}
		return r.Look(size) // a look has taken in that news meanwhile
	}
	for _, s := range r.locking() {
		if err := r.queue(s); err != nil {
			return News{}, err
		}
	}
	return r.Look(size)
}

// Look returns the commits after a size, with the database's time and the requests to halt.
func (r *remote) Look(size int64) (news News, err error) {
	err = r.run(r.looking(size, &news)...)
	return news, err
}

func (r *remote) looking(size int64, news *News) []statement {
	return []statement{r.since(size, &news.Commits), {
		sql: "SELECT clock_timestamp(), substr(name, 6), " +
			"value FROM (SELECT) AS one LEFT JOIN interlock_meta ON name LIKE 'halt %' ORDER BY name",
		row: func(scan func(...any) error) error {
			var id, text pgtype.Text
			err := scan(&news.Time, &id, &text)
			if id.Valid {
				data, _ := hex.DecodeString(text.String) // one that cannot be read halts all the same
				news.Halts = append(news.Halts, Halt{id.String, data})
			}
			return err
		},
	}}
}

// Commit commits, and looks for requests to halt both before and after. A commit can be slow, and once it is done
// another node can record a request and take it away.
//
// With again it also begins the next transaction in the same round trip, unless another node takes the lock.
func (r *remote) Commit(size int64, again bool) (after Aftermath, err error) {
	look := statement{sql: "SELECT FROM interlock_meta WHERE name LIKE 'halt %'", row: func(func(...any) error) error {
		after.Halted = true
		return nil
	}}
	var head int64
	statements := []statement{look, {sql: "COMMIT"}, look, headOf(&head)}
	var news News
	var locked bool
	if again {
		try := statement{"SELECT pg_try_advisory_xact_lock(" + lockKey + ")", []any{r.schema}, into(&locked)}
		statements = slices.Concat(statements, beginning, []statement{try}, r.looking(size, &news))
	}
	if err := r.run(statements...); err != nil {
		return after, err
	}
	after.Quiet = !after.Halted && head == size
	if locked {
		r.begun = &news
	} else if again {
		err = r.write(statement{sql: "ROLLBACK"})
	}
	return after, err
}

func (r *remote) RequestHalt(h Halt) error {
	return r.run(beginning[0], beginning[1], setMeta("halt "+h.ID, hex.EncodeToString(h.Data)),
		announcement, statement{sql: "COMMIT"})
}

func (r *remote) WithdrawHalt(id string) error { return r.run(deleteHalt(id)) }

func deleteHalt(id string) statement {
	return statement{sql: "DELETE FROM interlock_meta WHERE name = $1", args: []any{"halt " + id}}
}

func (r *remote) ClearHalts(halts []Halt) (err error) {
	for _, h := range halts {
		err = errors.Join(err, r.write(deleteHalt(h.ID)))
	}
	return err
}

func (r *remote) Sync() error { return nil }

func (r *remote) Reset() { _ = r.Close() }

func (r *remote) Close() error {
	conn := r.conn
	r.conn, r.begun = nil, nil
	r.batch = &pgconn.Batch{}
	r.rows = nil
	r.size = 0
	if conn == nil {
		return nil
	}
	return hangUp(conn)
}

func hangUp(conn *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return conn.Close(ctx)
}

// Shrink leaves the work to autovacuum.
func (r *remote) Shrink() (more bool, err error) { return false, nil }

// Checkpoint and Scour leave it to the server too.
func (r *remote) Checkpoint() error { return nil }
func (r *remote) Scour() error      { return nil }
