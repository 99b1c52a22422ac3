package store

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

var announcement = statement{sql: "NOTIFY interlock"}

func (r *remote) Announce() error { return r.write(announcement) }

var errPooled = errors.New("the connection goes through a pooler")

func (r *remote) Listen(ctx context.Context, wake func()) {
	config := r.config.Copy()
	config.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) { wake() }
	for !errors.Is(listen(ctx, config), errPooled) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// listen returns when the connection fails. Behind a pooler it does not start,
// since LISTEN would stay with a server connection that others use next. A
// pooler shows itself by making up the process id that it greets a client with.
func listen(ctx context.Context, config *pgconn.Config) error {
	start, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := pgconn.ConnectConfig(start, config)
	if err != nil {
		return err
	}
	defer func() { _ = hangUp(conn) }()
	backend := conn.ExecParams(start, "SELECT pg_backend_pid()", nil, nil, nil, nil).Read()
	if backend.Err != nil {
		return backend.Err
	}
	if string(backend.Rows[0][0]) != strconv.FormatUint(uint64(conn.PID()), 10) {
		return errPooled
	}
	for err = conn.Exec(start, "LISTEN interlock").Close(); err == nil; {
		err = conn.WaitForNotification(ctx)
	}
	return err
}
