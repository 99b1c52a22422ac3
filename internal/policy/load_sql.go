package policy

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/sql"
)

// sqlCases are the cases of a tool that has the key "sql". Package facts finds the rows in an answer and writes each
// recheck, so the expressions under "reads" and "recheck" only mark their places.
const sqlCases = `
- {name: read, when: sql.kind == "read", reads: &rows {record: row, when: sql.shows_rows, each: result, id: item, version: item}}
- {name: insert, when: sql.kind == "insert", writes: [], reads: *rows}
- name: upsert
  when: sql.may_create
  writes: {record: row, id: sql.rows, may_create: true, recheck: &recheck {tool: %q, args: {id: id}, else: %q}}
  reads: *rows
- {name: keyed, when: sql.kind == "keyed", writes: {record: row, id: sql.rows, recheck: *recheck}, reads: *rows}
- {name: other, when: true, writes: [], confirm: true}
`

const failedRowRecheck = "Its key may be spelled otherwise in the database, " +
	"or its table may have gained a column, a trigger or a cascade since the policy was drafted."

// database reads "database".
func (l *loader) database(n *yaml.Node) {
	f := l.fields(n, "database")
	d := &sql.Database{
		Dialect: sql.Dialect(l.choice(f["dialect"], string(sql.PostgreSQL), string(sql.SQLite))), Tables: map[string]*sql.Table{},
		Functions: texts[string](&l.walker, f["functions"]), Shadowed: texts[string](&l.walker, f["shadowed"]),
	}
	names := func(n *yaml.Node) (all []string) {
		for _, name := range texts[string](&l.walker, n) {
			all = append(all, d.Fold(name))
		}
		return all
	}
	for _, entry := range l.entries(f["tables"]) {
		keys := l.fields(entry.value, "table")
		t := &sql.Table{
			Name: d.Fold(l.text(entry.key)), Schema: l.text(keys["schema"]), Key: names(keys["key"]), Columns: names(keys["columns"]),
			Effects: sql.Effects(l.text(keys["effects"])),
		}
		if slices.ContainsFunc(t.Key, func(column string) bool { return !slices.Contains(t.Columns, column) }) {
			l.fault(placeOf(keys["key"]), `the key of %s has a column that its "columns" lack`, t.Name)
		}
		d.Tables[t.Name] = t
	}
	l.policy.Database, l.rowReader = d, l.text(f["read_with"])
}

// addSQLCases gives a tool with the key "sql" its cases, all placed on that key's line.
func (l *loader) addSQLCases(name core.ToolID, own fields) {
	switch at := placeOf(own["sql"]); {
	case l.policy.Database == nil:
		l.fault(at, `"sql" needs a "database" at the top of the policy, which "interlock init" drafts`)
		return
	case own["cases"] != nil || own["reads"] != nil || own["writes"] != nil:
		l.fault(at, `with "sql" the statement says what %s reads and writes, so it has no "cases", "reads" or "writes"`, name)
		return
	}
	cases, err := document(fmt.Appendf(nil, sqlCases, l.rowReader+".read", failedRowRecheck))
	if err != nil {
		l.fault(placeOf(own["sql"]), `the database's "read_with" is no tool's name`)
		return
	}
	placeOn(cases, own["sql"].Line)
	own["cases"] = cases
}
