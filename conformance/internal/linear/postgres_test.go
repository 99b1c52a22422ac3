package linear

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/interlock-gate/interlock/trace"
)

func TestProcessesOnPostgreSQLAreLinearizable(t *testing.T) {
	race := Race{At: trace.Location{Dir: t.TempDir(), Postgres: newDatabase(t)}, Seed: 1, Histories: 20, Processes: 2, KillEvery: 4}
	counts, err := race.Run(t.Context())
	if err != nil || counts.Writes == 0 || counts.Kills != race.Histories/race.KillEvery {
		t.Fatalf("%+v, %v", counts, err)
	}
	t.Logf("%+v", counts)
}

// newDatabase returns the URL of an empty database, which is dropped after the test.
func newDatabase(t *testing.T) string {
	admin := os.Getenv("INTERLOCK_TEST_POSTGRES")
	if admin == "" {
		t.Skip("not run: set INTERLOCK_TEST_POSTGRES to the URL of a PostgreSQL database whose user may create databases")
	}
	at, err := url.Parse(admin)
	if err != nil || at.Scheme == "" {
		t.Fatal("INTERLOCK_TEST_POSTGRES must be a URL like postgres://user@host/database")
	}
	conn, err := pgx.Connect(t.Context(), admin)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(context.Background()) })
	name := "interlock_" + strings.ToLower(rand.Text())
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := conn.Exec(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			t.Error(err)
		}
	})
	query := at.Query()
	query.Del("dbname") // it would outrank the path
	at.Path, at.RawQuery = "/"+name, query.Encode()
	return at.String()
}
