package e2e_test

import (
	"database/sql"
	"os"
	"regexp"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	_ "modernc.org/sqlite"

	"github.com/interlock-gate/interlock/internal/pgtest"
	"github.com/interlock-gate/interlock/internal/value"
)

// A sqlAgent passes every handle that it was given.
type sqlAgent struct {
	sdkClient
	handles []string
}

var handleShape = regexp.MustCompile(`ev_\w+`)

func (a *sqlAgent) says(tool, statement, end, text string) {
	a.Helper()
	args := value.Of(map[string]any{"sql": statement, "evidence": a.handles})
	result, err := a.CallTool(a.Context(), &mcp.CallToolParams{Name: tool, Arguments: raw(args)})
	a.ok(err)
	var shown string
	for _, block := range result.Content {
		shown += block.(*mcp.TextContent).Text
	}
	a.ended(doc(`{"result":{"text":`+string(value.Quote(shown))+`,"_meta":`+string(value.Of(result.Meta))+`}}`), end)
	a.contains(shown, text)
	a.handles = append(a.handles, handleShape.FindAllString(shown, -1)...)
}

func TestTwoAgentsOnOneRowBehindRealServers(t *testing.T) {
	for _, c := range []struct{ server, driver, reader, writer string }{
		{"dbhub", "sqlite", "execute_sql", "execute_sql"}, {"mcp-postgres", "pgx", "query", "execute"},
	} {
		t.Run(c.server, func(t *testing.T) {
			server := npm(t, ".bin/"+c.server)
			w := newWorld(t, "")
			address := w.path("shop.db")
			command := []string{"--", server, "--transport", "stdio", "--dsn", "sqlite://" + address}
			if c.driver == "pgx" {
				address = pgtest.Database(t)
				command = []string{"--pass-env", "DATABASE_URL,PG_*", "--", server}
				w.env = []string{"DATABASE_URL=" + address, "PG_ALLOW_WRITE=true"}
			}
			db, err := sql.Open(c.driver, address)
			w.ok(err)
			defer db.Close()
			outside := func(statement string) {
				_, err := db.ExecContext(t.Context(), statement)
				w.ok(err)
			}
			outside(`CREATE TABLE orders (id integer PRIMARY KEY, status text, note text, card text);
				INSERT INTO orders VALUES (1, 'open', 'gift', '4'), (2, 'open', '', '5')`)
			w.env = append(w.env, "DSN=sqlite://"+address)
			w.ok(os.Remove(w.path("policy.yaml")))
			w.contains(w.run(append([]string{"init", "-o", "policy.yaml"}, command...)...), "evidence for each row, by id")
			rule := "    sql: sql\n    require: {rule: '!(\"card\" in sql.sets)', else: Leave the card alone.}\n"
			w.write("policy.yaml", strings.ReplaceAll(w.file("policy.yaml"), "    sql: sql\n", rule)+"wait: 0s\n")
			connect := func(name string) *sqlAgent {
				proxy := w.command("proxy", "--policy", "policy.yaml", "--as", name)
				return &sqlAgent{sdkClient: w.sdkClient(&mcp.CommandTransport{Command: proxy}, "2025-11-25")}
			}
			first, second := connect("first"), connect("second")
			const done, refused, read = "executed executed", "refused not_sent ", "SELECT id, status FROM orders WHERE id = 1"

			first.says(c.writer, "UPDATE orders SET status = 'paid' WHERE id = 1", refused+"missing_evidence",
				`SELECT * FROM "orders" WHERE "id" = '1'`)
			first.says(c.reader, read, done, "row orders/1")
			second.says(c.reader, "SELECT * FROM orders", done, "row orders/2")
			first.says(c.writer, "UPDATE orders SET status = 'paid' WHERE id = 1", done, "")
			second.says(c.writer, "UPDATE orders SET status = 'void' WHERE id = 1", refused+"stale", "out of date")

			outside("UPDATE orders SET note = 'urgent' WHERE id = 2")
			second.says(c.writer, "DELETE FROM orders WHERE id = 2", refused+"stale", "urgent")
			second.says(c.writer, "DELETE FROM orders", refused+"confirmation", "every row of orders")

			first.says(c.reader, read, done, "paid")
			first.says(c.writer, "UPDATE orders SET note = '' WHERE id = 1", refused+"missing_evidence", "not shown: note")
			first.says(c.reader, "SELECT id, note, card FROM orders", done, "gift")
			first.says(c.writer, "UPDATE orders SET card = '' WHERE id = 1", refused+"requirement_failed", "Leave the card alone")
			first.says(c.writer, "DELETE FROM orders WHERE id = 1", done, "")

			const upsert = " ON CONFLICT (id) DO UPDATE SET status = excluded.status"
			second.says(c.writer, "INSERT INTO orders (id, status) VALUES (3, 'new')"+upsert, done, "")
			second.says(c.writer, "INSERT INTO orders (id, status) VALUES (3, 'other')"+upsert, refused+"wrong_record", "orders/3")

			outside("ALTER TABLE orders ADD COLUMN added text DEFAULT 'precious'")
			first.says(c.reader, "SELECT id, status, note, card FROM orders WHERE id = 3", done, "new")
			first.says(c.writer, "DELETE FROM orders WHERE id = 3", refused+"recheck_failed", "SELECT *")
			first.says(c.reader, "SELECT * FROM orders WHERE id = 3", done, "precious")
			first.says(c.writer, "DELETE FROM orders WHERE id = 3", done, "")
			w.contains(w.run("ledger", "verify"), "verified")
		})
	}
}
