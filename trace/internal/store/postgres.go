package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// remote is PostgreSQL. Every commit is durable when it returns.
type remote struct{}

// OpenPostgres opens or creates the ledger's tables in the database at url.
func OpenPostgres(url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the PostgreSQL URL does not parse") // the cause may quote a password
	}
	config.RuntimeParams["synchronous_commit"] = "on"
	// A read after taking the lock must see every earlier commit.
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	// A frozen node must not keep the lock from the others.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "8s"
	return open(remote{}, stdlib.OpenDB(*config), schema("BIGINT", "BYTEA"))
}

func (remote) context() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), patience)
}

func (remote) lock(s *Store) (now time.Time, err error) {
	if err := s.exec("BEGIN"); err != nil {
		return now, err
	}
	err = s.query(func(rows *sql.Rows) error { return rows.Scan(&now) },
		"SELECT clock_timestamp() FROM pg_advisory_xact_lock(hashtext('interlock'), hashtext(current_schema()))")
	return now, err
}

func (remote) retry(try func() error) error { return try() }
func (remote) connected(*Store) error       { return nil }
func (remote) version(*sql.Conn) uint32     { return 0 }
func (remote) sync() error                  { return nil }
func (remote) close()                       {}
