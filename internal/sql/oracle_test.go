package sql_test

import (
	dbsql "database/sql"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/interlock-gate/interlock/internal/pgtest"
	"github.com/interlock-gate/interlock/internal/sql"
)

// The real database is the oracle: each generated statement runs on it, and every table is compared before and after.

var (
	statements = flag.Int("statements", 4000, "how many statements to generate for each database")
	seed       = flag.Uint64("seed", 1, "the seed of those statements")
)

const schema = `
CREATE TABLE a (id integer PRIMARY KEY, v integer, u text UNIQUE);
CREATE TABLE b (id text PRIMARY KEY, v integer, u text);
CREATE TABLE pair (id integer, v integer, u text, PRIMARY KEY (id, v));
CREATE TABLE parent (id integer PRIMARY KEY, v integer, u text);
CREATE TABLE child (id integer PRIMARY KEY, v integer REFERENCES parent ON DELETE CASCADE, u text);
CREATE TABLE watched (id integer PRIMARY KEY, v integer, u text);
CREATE VIEW plain AS SELECT * FROM a;
INSERT INTO a VALUES (1, 1, 'x'), (2, 1, 'y'), (3, 0, 'z');
INSERT INTO b VALUES ('1', 1, 'x'), ('01', 2, 'y'), ('x', 0, 'z'), ('2', 1, '');
INSERT INTO pair VALUES (1, 1, 'x'), (1, 2, 'y'), (2, 1, 'z');
INSERT INTO parent SELECT * FROM a; INSERT INTO watched SELECT * FROM a; INSERT INTO child VALUES (1, 1, 'x'), (2, 2, 'y');
`

var ownSchema = map[sql.Dialect]string{
	sql.SQLite: `PRAGMA foreign_keys = ON;
		CREATE TABLE collated (k text, PRIMARY KEY (k COLLATE NOCASE));
		CREATE TRIGGER t AFTER UPDATE ON watched BEGIN UPDATE a SET v = 9; END;
		CREATE TABLE own (id integer PRIMARY KEY, v integer, u text UNIQUE ON CONFLICT REPLACE); INSERT INTO own SELECT * FROM a;`,
	sql.PostgreSQL: `CREATE FUNCTION purge(anyelement) RETURNS integer LANGUAGE sql AS 'UPDATE a SET v = 9; SELECT 1';
		CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM purge(1); RETURN NEW; END';
		CREATE FUNCTION upper(integer) RETURNS integer LANGUAGE sql AS 'SELECT purge(1)';
		CREATE TRIGGER t AFTER UPDATE ON watched FOR EACH ROW EXECUTE FUNCTION touch();
		CREATE TABLE fitted (k varchar(3), n numeric(4, 2), PRIMARY KEY (k, n)); INSERT INTO fitted VALUES ('abc', 1);
		CREATE VIEW sly AS SELECT purge(1) AS id, 1 AS v, 'x' AS u;
		CREATE TABLE own (id integer PRIMARY KEY, v integer, u text); INSERT INTO own SELECT * FROM a;
		CREATE RULE r AS ON DELETE TO own DO ALSO UPDATE a SET v = 9;`,
}

// grammar has the ways to write each <part>. One that is listed twice is twice as likely.
var grammar = map[string][]string{
	"all": {"<one>", "<one>", "<one>", "<one>", "<one>;<gap>", "<one>;<gap><one>", "WITH w AS (<one>) <one>", "EXPLAIN <explain> <one>"},
	"one": {"<select>", "<select>", "<update>", "<update>", "<delete>", "<insert>"},
	"select": {
		"SELECT <value> FROM <table> WHERE <if>", "SELECT<gap>* FROM <table>", "SELECT <value><gap>", "SELECT t.<column> FROM <table> t",
		"SELECT 1 FROM a JOIN (<table> t JOIN b ON <if>) ON true", "SELECT * INTO made FROM a", "(<select>)",
		"SELECT t.<column> FROM (<select>) t",
	},
	"update": {
		"UPDATE <or> <table> SET <column> = <value> WHERE <if> <end>", "UPDATE <table> SET u = <value>, v = 7<gap>WHERE <key> <end>",
		"UPDATE <table> AS t SET u = 'n' WHERE t.<key>", "UPDATE <table> SET u = 'n' FROM b t WHERE t.<key>",
	},
	"delete": {"DELETE FROM <table> WHERE <if> <end>", "DELETE FROM <table> WHERE <key> AND <if>", "DELETE FROM <table><gap>"},
	"insert": {
		"INSERT <or> INTO <table> <list> VALUES (<constant>, <constant>, <value>) <conflict> <end>", "INSERT INTO <table> <select>",
		"INSERT <or> INTO <table> VALUES (7, 1, <value>) <conflict>", "INSERT INTO <table> (id, v, u) VALUES (7, 1, 'y')<gap>",
	},
	"conflict": {
		"", "ON CONFLICT DO NOTHING", "ON CONFLICT (<column>) DO UPDATE SET <column> = <value>", "ON CONFLICT (id) DO UPDATE SET u = 'n'",
	},
	"if": {
		"<key>", "<key>", "<key>", "<if> AND <if>", "<if> AND <if>", "<if> OR <if>", "(<if>)", "NOT <if>", "<if> IS FALSE", "true", "v > 0",
		"v BETWEEN 0 AND <if>", "true BETWEEN false AND <if>", "CASE WHEN <if> THEN true ELSE true END", "EXISTS (<select>)",
		"(SELECT true FROM b WHERE <if> LIMIT 1)", "<if><gap>", "u = <value>", "<if> = false",
	},
	"key": {
		"id = <constant>", "id = <constant>", "<constant> = id", "id IN (<constant>, <constant>)", "id = 1 AND v = <constant>",
		"id = ANY (ARRAY[<constant>])", "id = <constant> + 1", "id NOT IN (1)", `"id"=<constant>`, "id = 1<gap>OR true",
		"(id, v) = (<constant>, <value>)", "(v, id) IN ((1, <constant>), (<value>, 2))",
	},
	"constant": {"1", "1", "2", "'1'", "'01'", "01", "'x'", "4", "1.0", "-1", "$$2$$", "'1'::text", "'01'::int", "'0'\n'1'"},
	"value": {
		"<constant>", "'y'", "'n'", "v + 1", "lower(u)", "upper(1)", "purge(1)", "(1).purge", "(<select>)", `'a\'`, `E'a\''`, "'<gap>'",
		"$t$<one>$t$", "'; <one>; --'", "[;]", "<value> || <value>",
	},
	"gap":     {" ", " ", "\n", " -- <one>\n", " --\r<one>\n", " /* /* */ ; <one>; -- */\n", " /* ' */ ", "/**/", " --'\n"},
	"table":   {"a", "a", "a", "b", "b", "pair", "parent", "child", "watched", "own", "plain", "sly", `"a"`, "w"},
	"column":  {"id", "v", "u", "u", "purge", "rowid"},
	"list":    {"", "(id, v, u)", "(v, id, u)"},
	"or":      {"", "", "", "OR REPLACE", "OR IGNORE"},
	"end":     {"", "", "RETURNING *", "RETURNING <value>"},
	"explain": {"", "ANALYZE", "(ANALYZE off)", "(ANALYZE 1)", `("analyze")`, "QUERY PLAN"},
}

var part = regexp.MustCompile(`<[a-z]+>`)

func generate(random *rand.Rand, text string, depth int) string {
	return part.ReplaceAllStringFunc(text, func(name string) string {
		ways := grammar[name[1:len(name)-1]]
		if depth > 7 { // the first ways end soonest
			ways = ways[:1]
		}
		if depth > 12 {
			return "1"
		}
		return generate(random, ways[random.IntN(len(ways))], depth+1)
	})
}

type oracle struct {
	*testing.T
	db *dbsql.Conn // a pool would drop a connection that is in a transaction
}

func (o oracle) must(statement string) {
	if _, err := o.db.ExecContext(o.Context(), statement); err != nil {
		o.Fatal(statement, err)
	}
}

func (o oracle) ask(statement string) (all []map[string]any, ok bool) {
	rows, err := o.db.QueryContext(o.Context(), statement)
	if err != nil {
		return nil, false
	}
	defer rows.Close()
	names, _ := rows.Columns()
	for rows.Next() {
		row, into := map[string]any{}, make([]any, len(names))
		for i := range into {
			into[i] = new(dbsql.NullString)
		}
		if rows.Scan(into...) != nil {
			return nil, false
		}
		for i, name := range names {
			row[name] = into[i].(*dbsql.NullString).String
		}
		all = append(all, row)
	}
	return all, rows.Err() == nil
}

// picture returns every row by its name.
func (o oracle) picture() map[string]string {
	reads := []string{"SELECT 'pair/' || id || '/' || v AS name, v, u FROM pair"}
	for _, table := range strings.Fields("a b parent child watched own") {
		reads = append(reads, fmt.Sprintf("SELECT '%s/' || id, v, u FROM %[1]s", table))
	}
	rows, ok := o.ask(strings.Join(reads, " UNION ALL "))
	if !ok {
		return nil
	}
	picture := map[string]string{}
	for _, row := range rows {
		picture[row["name"].(string)] = fmt.Sprint(row["v"], "|", row["u"])
	}
	return picture
}

// run reports whether a statement ran, and fails if it did more than it was taken to.
func (o oracle) run(text string, s *sql.Statement, before map[string]string) bool {
	o.must("BEGIN")
	defer o.must("ROLLBACK")
	_, err := o.db.ExecContext(o.Context(), text)
	after := o.picture()
	if after == nil { // PostgreSQL has undone it all
		return false
	}
	if _, made := o.ask("SELECT * FROM made"); made {
		o.Errorf("%q made a table", text)
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		_, existed := before[name]
		mayAdd := !existed && (s.Kind == sql.Insert || s.MayCreate)
		if before[name] != after[name] && !mayAdd && !o.names(s, name) {
			o.Errorf("%q is taken for %s %v, and changed %s", text, s.Kind, s.Rows, name)
		}
	}
	return err == nil
}

// names reports whether a statement names a row. '01' for the integer 1 counts, since no read is evidence for that name.
func (o oracle) names(s *sql.Statement, row string) bool {
	return slices.ContainsFunc(s.Rows, func(named string) bool {
		return named == row || !strings.HasPrefix(row, "b/") && strings.ReplaceAll(named, "/0", "/") == row
	})
}

func TestTheRealDatabaseAgrees(t *testing.T) {
	for dialect, open := range map[sql.Dialect]func(*testing.T) (*dbsql.DB, error){
		sql.SQLite: func(*testing.T) (*dbsql.DB, error) { return dbsql.Open("sqlite", ":memory:") },
		sql.PostgreSQL: func(t *testing.T) (*dbsql.DB, error) {
			return dbsql.Open("pgx", pgtest.Database(t)+"&default_query_exec_mode=simple_protocol")
		},
	} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			db, err := open(t)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			connection, err := db.Conn(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			defer connection.Close()
			o := oracle{t, connection}
			o.must(schema + ownSchema[dialect])
			d, _, err := sql.Discover(o.ask)
			if err != nil || d.Dialect != dialect {
				t.Fatal(d, err)
			}
			o.checkRechecks(d)

			random, before, ran := rand.New(rand.NewPCG(*seed, 0)), o.picture(), map[sql.Kind]int{}
			for range *statements {
				text := generate(random, "<all>", 0)
				if s := d.Parse(text); s.Kind != sql.Other && o.run(text, s, before) {
					ran[s.Kind]++
				}
			}
			t.Log("ran", ran)
			if min(ran[sql.Read], ran[sql.Insert], ran[sql.Keyed]) < *statements/400 {
				t.Errorf("too few statements ran to tell: %v", ran)
			}
		})
	}
}

// checkRechecks has a table gain a trigger or a column, after which its rows' rechecks must show none.
func (o oracle) checkRechecks(d *sql.Database) {
	gained := *d.Tables["watched"]
	gained.Effects = ""
	columns := []string{"id", "u"}
	wanted := map[string]string{
		d.Recheck(d.Tables["a"], "a/1", columns, 3): "[{a/1 map[id:1 u:x]}]",
		d.Recheck(d.Tables["a"], "a/1", columns, 2): "[]",
		d.Recheck(&gained, "watched/1", columns, 0): "[]",
		d.Clash(d.Tables["pair"], "pair/1/02"):      "[{pair/1/2 map[id:1 v:2]}]",
		d.Clash(d.Tables["b"], `b/$key$'"`):         "[]",
	}
	if d.Dialect == sql.PostgreSQL {
		wanted[d.Clash(d.Tables["fitted"], "fitted/abc /1.001")] = "[{fitted/abc/1.00 map[k:abc n:1.00]}]"
	} else if d.Tables["collated"].Effects == "" {
		o.Error("an upsert could reach a row that its key's comparison does not find")
	}
	for recheck, want := range wanted {
		result, ok := o.ask(recheck)
		s := d.Parse(recheck)
		if !ok || s.Kind != sql.Read {
			o.Fatalf("%s is no read: %s", recheck, s.Why)
		}
		if rows, _ := d.Shown(s, result); fmt.Sprint(rows) != want {
			o.Errorf("%s gave %s", recheck, rows)
		}
	}
}
