package store

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// remote is PostgreSQL. Every commit is durable when it returns, and takes two
// round trips: one to lock and read, one to write and commit. It keeps nothing
// in the session, neither settings nor named statements, so any pooler will do.
type remote struct {
	config *pgconn.Config
	conn   *pgconn.PgConn
	types  *pgtype.Map

	// batch holds the statements that are yet to be sent, rows their readers, and size their arguments' bytes.
	batch *pgconn.Batch
	rows  []func(func(...any) error) error
	size  int
}

// OpenPostgres opens or creates the ledger's tables in the database at url.
func OpenPostgres(url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the PostgreSQL URL does not parse") // the cause may quote a password
	}
	return open(&remote{config: &config.Config, types: pgtype.NewMap(), batch: &pgconn.Batch{}}, "BIGINT", "BYTEA")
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
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, s := range statements {
		err = errors.Join(err, r.queue(s))
	}
	batch, rows := r.batch, r.rows
	r.batch, r.rows, r.size = &pgconn.Batch{}, nil, 0
	if err == nil && r.conn == nil {
		r.conn, err = pgconn.ConnectConfig(ctx, r.config)
	}
	if err == nil {
		err = r.read(r.conn.ExecBatch(ctx, batch), rows)
	}
	const lockNotAvailable = "55P03"
	if failure := new(pgconn.PgError); err != nil && (ctx.Err() != nil || errors.As(err, &failure) && failure.Code == lockNotAvailable) {
		return fmt.Errorf("%w: %w", ErrTimeout, err)
	}
	return err
}

// read passes the rows of each result to its statement's function.
func (r *remote) read(results *pgconn.MultiResultReader, rows []func(func(...any) error) error) (err error) {
	for i := 0; results.NextResult(); i++ {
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
	return errors.Join(results.Close(), err)
}

var lockStatements = []statement{
	// A read after taking the lock must see every earlier commit.
	{sql: "BEGIN ISOLATION LEVEL READ COMMITTED"},
	// A frozen node must keep neither the lock nor its place in the queue. A
	// commit must be durable, and a stricter setting of the server's stands.
	{sql: "SELECT set_config('idle_in_transaction_session_timeout', '8s', true), set_config('lock_timeout', '9500ms', true), " +
		"set_config('tcp_user_timeout', '8s', true), " +
		"CASE WHEN current_setting('synchronous_commit') <> 'remote_apply' THEN set_config('synchronous_commit', 'on', true) END"},
	{sql: "SELECT pg_advisory_xact_lock(hashtext('interlock'), hashtext(current_schema()))"},
}

func (r *remote) lock() error { return r.run(lockStatements...) }

func (r *remote) Begin(size int64, _ func() (int64, error)) (News, error) {
	for _, s := range lockStatements {
		if err := r.queue(s); err != nil {
			return News{}, err
		}
	}
	return r.Look(size)
}

// Look returns the commits after a size, with the database's time and the requests to halt.
func (r *remote) Look(size int64) (news News, err error) {
	err = r.run(since(size, &news.Commits), statement{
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
	})
	return news, err
}

// Commit commits, and looks for requests to halt both before and after. A commit can be slow, and once it is done
// another node can record a request and take it away.
func (r *remote) Commit() (halted bool, err error) {
	look := statement{sql: "SELECT FROM interlock_meta WHERE name LIKE 'halt %'", row: func(func(...any) error) error {
		halted = true
		return nil
	}}
	err = r.run(look, statement{sql: "COMMIT"}, look)
	return halted, err
}

func (r *remote) RequestHalt(h Halt) error {
	return r.run(lockStatements[0], lockStatements[1], setMeta("halt "+h.ID, hex.EncodeToString(h.Data)),
		announcement, statement{sql: "COMMIT"})
}

func (r *remote) ClearHalts(halts []Halt) (err error) {
	for _, h := range halts {
		err = errors.Join(err, r.write(statement{sql: "DELETE FROM interlock_meta WHERE name = $1", args: []any{"halt " + h.ID}}))
	}
	return err
}

func (r *remote) Sync() error { return nil }

func (r *remote) Reset() { _ = r.Close() }

func (r *remote) Close() error {
	conn := r.conn
	r.conn = nil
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
func (r *remote) Shrink() error { return nil }

// Scour does so too.
func (r *remote) Scour() error { return nil }
