package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

func parseURL(url string) (*pgconn.Config, error) {
	parsed, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the PostgreSQL URL does not parse") // the cause may quote a password
	}
	config := &parsed.Config
	// Of several hosts the first that answers may be a standby.
	elsewhere := func(f *pgconn.FallbackConfig) bool { return f.Host != config.Host || f.Port != config.Port }
	if config.ValidateConnect == nil && slices.ContainsFunc(config.Fallbacks, elsewhere) {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	return config, nil
}

// PostgresPlace says where a URL leads, without its password.
func PostgresPlace(url string) (string, error) {
	config, err := parseURL(url)
	if err != nil {
		return "", err
	}
	place := fmt.Sprintf("the database %s of %s@%s:%d", cmp.Or(config.Database, config.User), config.User, config.Host, config.Port)
	if path := cmp.Or(config.RuntimeParams["search_path"], config.RuntimeParams["options"]); path != "" {
		place += " (" + path + ")"
	}
	return place, nil
}

// OpenPostgres opens the ledger's tables in the database at url. Unless create is set, they must exist.
func OpenPostgres(url string, create bool) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	return open(&remote{config: config, types: pgtype.NewMap(), batch: &pgconn.Batch{}}, create, "BIGINT", "BYTEA")
}

// hasTables also learns their schema. That may be any on the search path, and it is what the write lock goes by.
func (r *remote) hasTables() (bool, error) {
	var path string
	var schema pgtype.Text
	err := r.run(statement{
		sql: "SELECT current_setting('search_path'), (SELECT nspname::text FROM pg_namespace n " +
			"JOIN pg_class c ON c.relnamespace = n.oid WHERE c.oid = to_regclass('interlock_meta'))",
		row: into(&path, &schema),
	})
	if asked := r.config.RuntimeParams["search_path"]; err == nil && asked != "" && asked != path {
		return false, fmt.Errorf("the URL asks for the search_path %s, and the session has %s. "+
			"A pooler may drop that setting: give the ledger a database or a role of its own", asked, path)
	}
	r.schema = schema.String
	return schema.Valid, err
}

// connect makes a connection that tells when bytes arrive.
func (r *remote) connect(ctx context.Context) (err error) {
	config := r.config.Copy()
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := r.config.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, r}, nil
	}
	r.conn, err = pgconn.ConnectConfig(ctx, config)
	return err
}

// watchedConn puts off the timeout while bytes arrive, so that a slow link can still carry a large row.
type watchedConn struct {
	net.Conn
	remote *remote
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if silence := c.remote.silence.Load(); silence != nil && n > 0 {
		silence.Reset(patience)
	}
	return n, err
}
