// Package pgtest gives a test a PostgreSQL database of its own, or a whole server that it can crash. Only tests
// import it. Where there is no PostgreSQL, the test is skipped and says so.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/ory/dockertest/v3"
)

// Variable holds the URL of a database whose user may create others, or the word
// "docker", for a container that lasts as long as the test.
const Variable = "INTERLOCK_TEST_POSTGRES"

// Database returns the URL of a new database, or skips the test.
func Database(t testing.TB) string {
	t.Helper()
	admin := os.Getenv(Variable)
	switch admin {
	case "":
		t.Skip("NOT RUN: set " + Variable + " to a postgres:// URL, or to docker")
	case "docker":
		admin = container(t)
	}
	address, err := url.Parse(admin)
	if err != nil {
		t.Fatal(err)
	}
	name := "interlock_" + strings.ToLower(rand.Text()[:12])
	Exec(t, admin, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, admin, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// Exec runs one statement on a connection of its own.
func Exec(t testing.TB, database, statement string) {
	t.Helper()
	if err := exec(database, statement); err != nil {
		t.Fatal(err)
	}
}

func exec(database, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// container starts PostgreSQL in Docker, and returns its URL.
func container(t testing.TB) string {
	pool, err := dockertest.NewPool("")
	if err != nil {
		t.Fatal(err)
	}
	password := rand.Text()
	server, err := pool.Run("postgres", "15.8", []string{"POSTGRES_PASSWORD=" + password})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := pool.Purge(server); err != nil {
			t.Error(err)
		}
	})
	admin := "postgres://postgres:" + password + "@" + server.GetHostPort("5432/tcp") + "/postgres?sslmode=disable"
	if err := pool.Retry(func() error { return exec(admin, "SELECT 1") }); err != nil {
		t.Fatal(err)
	}
	return admin
}
