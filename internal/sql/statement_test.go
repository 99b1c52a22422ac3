package sql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/sql"
	"github.com/interlock-gate/interlock/internal/value"
)

func shop(dialect sql.Dialect) *sql.Database {
	d := &sql.Database{Dialect: dialect, Tables: map[string]*sql.Table{}, Functions: []string{"vat"}, Shadowed: []string{"upper"}}
	for _, t := range []*sql.Table{
		{Name: "people", Schema: "public", Key: []string{"id"}, Columns: []string{"id", "name", "pin"}},
		{Name: "lines", Schema: "public", Key: []string{"bill", "n"}, Columns: []string{"bill", "n", "price"}},
		{Name: "bills", Schema: "public", Key: []string{"id"}, Columns: []string{"id", "paid"}, Effects: sql.Cascade},
		{Name: "old.notes", Columns: []string{"body"}},
	} {
		d.Tables[t.Name] = t
	}
	return d
}

// cases has a statement after what is wanted of it. A dialect's letter before a colon limits it to that one.
var cases = [][2]string{
	{"read people.id people.name", "SELECT p.name, count(*) * 2, vat(1) FROM public.people p WHERE id IS DISTINCT FROM 3 GROUP BY 1"},
	{"read people.id people.name people.pin", "SELECT * FROM people"},
	{"p:read people.id people.name people.pin", "SELECT to_json(p) FROM people p"},
	{"p:read people.id people.name people.pin", "SELECT c FROM people AS p (a, b, c)"},
	{"s:read people.id people.name people.pin", "SELECT (1, 2, 3) IN People"},
	{"s:read bills.paid people.pin", `SELECT "PIN" FROM bills window, [people] WHERE paid`},
	{"read old.notes.body people.pin", "WITH x AS (SELECT pin FROM people) SELECT body FROM x JOIN old.notes ON 1 = 1; SELECT 2"},
	{"p:read", "SELECT extract(year FROM now()), E'\\'; DROP', 1::numeric(4, 2) FROM pg_catalog.pg_class c WHERE c.relname ~* 'a'"},
	{"read bills.id bills.paid people.id", "SELECT b.* FROM bills b JOIN people p ON p.id = b.id"},
	{"read bills.id bills.paid people.id", "SELECT * FROM (SELECT id FROM people) x WHERE EXISTS (SELECT * FROM bills)"},
	{"read bills.id bills.paid people.id people.name people.pin", "SELECT 1, * FROM bills JOIN (SELECT 1) x ON true, people"},
	{"p:read bills.id bills.paid lines.bill lines.n lines.price old.notes.body people.id people.name people.pin", "TABLE pg_stats"},
	{"keyed lines/1/2 lines/3/4", "DELETE FROM lines WHERE (n, bill) IN ((2, 1), (4, '3'))"},
	{"p:keyed people/2026-01-02 people/a", "DELETE FROM people WHERE id IN (date '2026-01-02', 'a'::varchar)"},
	{"p:does not name by id", "INSERT INTO people VALUES ('01'::int, 'a', 1) ON CONFLICT (id) DO UPDATE SET pin = 1"},
	{"s:read", "PRAGMA table_info(people)"},
	{"insert bills.id", "INSERT INTO bills (id) VALUES (1)"},
	{"keyed people/1 people/a%2Fb sets name", "UPDATE people SET name = 'a' WHERE id = 1 OR 'a/b' = id"},
	{"keyed lines/7/1 lines/7/-2", "DELETE FROM lines WHERE n IN (1, -2) AND price BETWEEN 1 AND 2 AND (bill = '7')"},
	{"keyed people/3 sets pin", "INSERT INTO people VALUES (3, 'a', 1) ON CONFLICT (id) DO UPDATE SET pin = excluded.pin"},
	{"every row of people", "DELETE FROM people"},
	{"does not name them by id", "DELETE FROM people WHERE pin BETWEEN 0 AND id = 1"},
	{"does not name them by id", "DELETE FROM people WHERE CASE WHEN true AND id = 1 AND true THEN true ELSE true END"},
	{"does not name them by id", "DELETE FROM people WHERE (SELECT true WHERE true AND id = 1)"},
	{"does not name them by id", "DELETE FROM people WHERE id = 01"},
	{"does not name them by bill and n", "DELETE FROM lines WHERE bill = 1"},
	{"changes the key", "UPDATE people SET id = 2 WHERE id = 1"},
	{"cascade", "DELETE FROM bills WHERE id = 1"},
	{"no key", "DELETE FROM old.notes WHERE body = 'a'"},
	{"several statements", "DELETE FROM people WHERE id = 1; SELECT 1"},
	{"calls upper()", "SELECT upper('a')"},
	{"calls lower()", "SELECT public.lower('a')"},
	{"does not list", "SELECT * FROM (WITH v AS (SELECT 1) SELECT 1) a, v"},
	{"p:does not list", "WITH v AS (SELECT * FROM v) SELECT 1"},
	{"p:may call a function", "SELECT p.purge FROM people p"},
	{"p:may call a function", "SELECT n.nextval FROM unnest(ARRAY['s'::regclass]) n"},
	{"may call the function", "WITH w AS (SELECT * FROM people) SELECT t.upper FROM w t"},
	{"p:not understood", "SELECT ('s'::regclass).nextval"},
	{"p:not understood", "SELECT 1 === 2"},
	{"s:not understood", "SELECT $a(');DELETE/**/FROM/**/people;--')"},
	{"longer than", "SELECT 1" + strings.Repeat(" ", sql.MaxSize)},
	{"nested more than", "SELECT " + strings.Repeat("(", 100_000)},
}

func summary(s *sql.Statement) string {
	switch s.Kind {
	case sql.Other:
		return s.Why
	case sql.Keyed:
		return strings.TrimSuffix(fmt.Sprint("keyed ", strings.Join(s.Rows, " "), " sets ", strings.Join(s.Sets, " ")), " sets ")
	}
	return strings.TrimSpace(string(s.Kind) + " " + strings.Join(s.Columns, " "))
}

func TestWhatAStatementIsTakenFor(t *testing.T) {
	for letter, dialect := range map[string]sql.Dialect{"p:": sql.PostgreSQL, "s:": sql.SQLite} {
		for _, c := range cases {
			want, s := strings.TrimPrefix(c[0], letter), shop(dialect).Parse(c[1])
			if got := summary(s); want[1] != ':' && got != want && (s.Kind != sql.Other || !strings.Contains(got, want)) {
				t.Errorf("%s: %.100s\ngot  %s\nwant %s", dialect, c[1], got, want)
			}
		}
	}
}

func TestAStatementThatIsNotUnderstoodStillNamesItsTables(t *testing.T) {
	for _, statement := range []string{"DELETE FROM 'People'", "SELECT $a(x) FROM people"} {
		if s := shop(sql.SQLite).Parse(statement); s.Kind != sql.Other || !slices.Equal(s.Tables, []string{"people"}) {
			t.Errorf("%s: %+v", statement, s)
		}
	}
}

func TestOnlyATablesOwnColumnsAreShown(t *testing.T) {
	d := shop(sql.SQLite)
	result := []map[string]any{{"ID": int64(1), "name": "a", "who": "b"}}
	for statement, want := range map[string]string{
		"SELECT id, name AS who, lower(name) AS name FROM people": "[{people/1 map[id:1 name:b]}] false",
		"SELECT *, 'x' name FROM people p WHERE pin > 0 LIMIT 1":  "[{people/1 map[id:1]}] false",
		"SELECT p.* FROM people p":                                "[{people/1 map[id:1 name:a who:b]}] true",
		"SELECT name FROM people":                                 "[] false",
		"SELECT * FROM people, bills":                             "",
		"SELECT * FROM people UNION SELECT 1, 2, 3":               "",
		"DELETE FROM people WHERE id = 1 RETURNING *":             "",
	} {
		var got string
		if s := d.Parse(statement); s.ShowsRows() {
			rows, _ := d.Shown(s, result)
			got = fmt.Sprint(rows, " ", s.ShowsWhole())
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", statement, got, want)
		}
	}
}

func TestRowsAreReadAsServersWriteThem(t *testing.T) {
	for _, text := range []string{
		`[{"id":1,"name":"it's"}]`,
		`{"success":true,"data":{"rows":[{"id":"1","name":"it's"}],"count":1}}`,
		`{"data":{"statements":[{"sql":"","rows":[{"id":1,"name":"it's"}]}]}}`,
		`{"columns":[{"name":"id"},{"name":"name"}],"rows":[[1,"it's"]]}`,
		"Query executed. Results:\n[{\"id\": 1, \"name\": \"it's\"}]\nThat is all.",
		`[{'id': Decimal('1'), 'name': "it's", 'at': datetime.date(2026, 1, 2), 'x': None, 'b': b'\x00'}]`,
		"| id | name |\n|---|---|\n| 1 | it's |\n",
		"id,name\n1,it's\n",
	} {
		tree, _ := value.Parse([]byte(text))
		if rows, ok := sql.RowsOf(tree, text); !ok || len(rows) != 1 || fmt.Sprint(rows[0]["id"], " ", rows[0]["name"]) != "1 it's" {
			t.Errorf("%s gave %v", text, rows)
		}
	}
	if rows, ok := sql.RowsOf(nil, "Error: no such table"); ok {
		t.Errorf("an error gave %v", rows)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases[:len(cases)-2] {
		f.Add(c[1])
	}
	f.Fuzz(func(t *testing.T, text string) {
		sql.RowsOf(nil, text)
		for _, d := range []*sql.Database{shop(sql.PostgreSQL), shop(sql.SQLite)} {
			s := d.Parse(text)
			if (s.Kind == sql.Other) != (s.Why != "") || (s.Kind == sql.Keyed) != (s.Rows != nil) {
				t.Fatalf("%+v", s)
			}
			for _, row := range s.Rows {
				// A row's name leads back to that row, whatever its key holds.
				again := d.Parse(strings.Replace(s.Table.Select(row), "SELECT *", "DELETE", 1))
				if s.Table.Effects == "" && !slices.Equal(again.Rows, []string{row}) && len(text) < sql.MaxSize/4 {
					t.Fatalf("%s became %+v", row, again)
				}
			}
		}
	})
}
