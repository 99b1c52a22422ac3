package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// What else a change to a table may change, as an expression on that table's row m of the catalog.
const (
	sqliteEffects = `CASE WHEN m.type = 'view' THEN 'view' WHEN m.sql LIKE 'create virtual%' THEN 'module'
	WHEN EXISTS (SELECT 1 FROM sqlite_master g WHERE g.type = 'trigger' AND g.tbl_name = m.name COLLATE NOCASE) THEN 'trigger'
	WHEN m.sql LIKE '%conflict%replace%' THEN 'conflict clause'
	WHEN replace(m.sql, ' ', '') LIKE '%primarykey(%collate%' THEN 'collated key'
	WHEN EXISTS (SELECT 1 FROM sqlite_master o, pragma_foreign_key_list(o.name) f WHERE o.type = 'table'
		AND f."table" = m.name COLLATE NOCASE
		AND (f.on_delete NOT IN ('NO ACTION', 'RESTRICT') OR f.on_update NOT IN ('NO ACTION', 'RESTRICT'))) THEN 'cascade'
	ELSE 'none' END`

	postgreSQLEffects = `CASE WHEN m.relkind IN ('v', 'm', 'f') THEN 'view'
	WHEN EXISTS (SELECT 1 FROM pg_trigger g WHERE NOT g.tgisinternal
		AND (g.tgrelid = m.oid OR g.tgrelid IN (SELECT i.inhrelid FROM pg_inherits i WHERE i.inhparent = m.oid))) THEN 'trigger'
	WHEN EXISTS (SELECT 1 FROM pg_rewrite r WHERE r.ev_class = m.oid) THEN 'rule'
	WHEN EXISTS (SELECT 1 FROM pg_inherits i, pg_class c WHERE i.inhparent = m.oid AND c.oid = i.inhrelid
		AND (m.relkind = 'r' OR c.relkind <> 'r')) THEN 'child table'
	WHEN EXISTS (SELECT 1 FROM pg_constraint f WHERE f.contype = 'f' AND f.confrelid = m.oid
		AND (f.confdeltype NOT IN ('a', 'r') OR f.confupdtype NOT IN ('a', 'r'))) THEN 'cascade'
	ELSE 'none' END`

	noEffects = "none"
)

// A key without a type holds both 1 and '1', which no result tells apart. Such a table is given none.
const sqliteTables = `SELECT '' AS space, m.name AS name, 'yes' AS visible, ` + sqliteEffects + ` AS effects,
	(SELECT json_group_array(name) FROM (SELECT name FROM pragma_table_xinfo(m.name) ORDER BY cid)) AS columns,
	(SELECT json_group_array(name) FROM (SELECT name FROM pragma_table_info(m.name) WHERE pk > 0
		AND NOT EXISTS (SELECT 1 FROM pragma_table_info(m.name) WHERE pk > 0 AND (type = '' OR type LIKE '%blob%' OR type LIKE 'any'))
		ORDER BY pk)) AS keys,
	CASE WHEN m.type = 'view' THEN m.sql ELSE '' END AS definition
	FROM sqlite_master m WHERE m.type IN ('table', 'view') AND substr(m.name, 1, 7) <> 'sqlite_' ORDER BY m.name`

const postgreSQLTables = `SELECT n.nspname::text AS space, m.relname::text AS name,
	CASE WHEN pg_table_is_visible(m.oid) THEN 'yes' ELSE 'no' END AS visible, ` + postgreSQLEffects + ` AS effects,
	array_to_json(ARRAY(SELECT a.attname FROM pg_attribute a WHERE a.attrelid = m.oid AND a.attnum > 0 AND NOT a.attisdropped
		ORDER BY a.attnum))::text AS columns,
	array_to_json(ARRAY(SELECT a.attname FROM pg_attribute a, pg_constraint k WHERE a.attrelid = m.oid AND k.conrelid = m.oid
		AND k.contype = 'p' AND a.attnum = ANY (k.conkey) ORDER BY a.attnum))::text AS keys,
	CASE WHEN m.relkind = 'v' THEN pg_get_viewdef(m.oid) ELSE '' END AS definition
	FROM pg_class m JOIN pg_namespace n ON n.oid = m.relnamespace
	WHERE m.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT m.relispartition
	AND n.nspname <> 'information_schema' AND left(n.nspname, 3) <> 'pg_' ORDER BY 1, 2`

// A function that takes a row can be called as if it were a column of that row.
const postgreSQLFunctionsOfItsOwn = `SELECT DISTINCT p.proname::text AS name,
	CASE WHEN (SELECT t.typtype FROM pg_type t WHERE t.oid = p.proargtypes[0]) IN ('c', 'p') THEN 'row' ELSE 'other' END AS takes
	FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE p.provolatile = 'v' AND n.nspname <> 'pg_catalog'
	AND NOT EXISTS (SELECT 1 FROM pg_depend d WHERE d.objid = p.oid AND d.deptype = 'e')`

func (d *Database) effectsOf(t *Table) string {
	if d.Dialect == SQLite {
		return "SELECT " + sqliteEffects + " FROM sqlite_master m WHERE m.type <> 'trigger' AND lower(m.name) = " + quoteText(t.Name)
	}
	return "SELECT " + postgreSQLEffects + " FROM pg_class m WHERE m.oid = to_regclass(" + quoteText(t.quoted()) + ")"
}

func (d *Database) widthOf(t *Table) string {
	if d.Dialect == SQLite {
		return "SELECT count(*) FROM pragma_table_xinfo(" + quoteText(t.Name) + ")"
	}
	table := "to_regclass(" + quoteText(t.quoted()) + ")"
	return "SELECT count(*) FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped AND attrelid = " + table
}

// Ask runs a read, and returns its rows. It is not ok if the read failed.
type Ask func(statement string) (rows []map[string]any, ok bool)

// ErrDialect says that a database is neither PostgreSQL nor SQLite, or gave no rows that can be read.
var ErrDialect = errors.New("it does not answer as PostgreSQL or SQLite does")

// Discover asks a database for its dialect and its tables, with reads only. It also returns the views that it left
// out, since they may change something.
func Discover(ask Ask) (d *Database, doubtful []string, err error) {
	d = &Database{Dialect: dialectOf(ask), Tables: map[string]*Table{}}
	if d.Dialect == "" {
		return nil, nil, ErrDialect
	}
	rows, ok := ask(map[Dialect]string{SQLite: sqliteTables, PostgreSQL: postgreSQLTables}[d.Dialect])
	if !ok || !d.findShadowed(ask) {
		return nil, nil, errors.New("its catalog cannot be read")
	}
	views := map[*Table]string{}
	for _, row := range rows {
		t, err := d.tableOf(row)
		if err != nil {
			return nil, nil, err
		}
		if definition := textOf(row["definition"]); definition != "" {
			views[t] = definition
		} else {
			d.Tables[t.Name] = t
		}
	}
	return d, d.addViews(views), nil
}

func textOf(v any) string {
	text, _ := value.Text(v)
	return text
}

func dialectOf(ask Ask) Dialect {
	if rows, _ := ask("SELECT version() AS version"); len(rows) == 1 && strings.HasPrefix(textOf(rows[0]["version"]), "PostgreSQL ") {
		return PostgreSQL
	}
	if rows, _ := ask("SELECT sqlite_version() AS version"); len(rows) == 1 && strings.HasPrefix(textOf(rows[0]["version"]), "3.") {
		return SQLite
	}
	return ""
}

func (d *Database) findShadowed(ask Ask) bool {
	if d.Dialect != PostgreSQL {
		return true
	}
	rows, ok := ask(postgreSQLFunctionsOfItsOwn + " UNION SELECT '-', '-'") // some servers have other words for no rows
	for _, row := range rows {
		if name := textOf(row["name"]); d.isKnown(name) || among(name, beforeGroups) || textOf(row["takes"]) == "row" {
			d.Shadowed = append(d.Shadowed, name)
		}
	}
	slices.Sort(d.Shadowed)
	d.Shadowed = slices.Compact(d.Shadowed)
	return ok
}

func (d *Database) tableOf(row map[string]any) (*Table, error) {
	t := &Table{Name: d.Fold(textOf(row["name"])), Schema: textOf(row["space"]), Effects: Effects(textOf(row["effects"]))}
	if textOf(row["visible"]) != "yes" {
		t.Name, t.Schema = t.Schema+"."+t.Name, ""
	}
	for column, into := range map[string]*[]string{"columns": &t.Columns, "keys": &t.Key} {
		list := row[column]
		if text, isText := list.(string); isText {
			list, _ = value.Parse([]byte(text))
		}
		names, isList := list.([]any)
		if !isList || t.Effects == "" {
			return nil, fmt.Errorf("what it says of the table %.64q cannot be read", t.Name)
		}
		for _, name := range names {
			*into = append(*into, d.Fold(textOf(name)))
		}
	}
	if t.Effects == noEffects {
		t.Effects = ""
	}
	return t, nil
}

// addViews adds each view that only reads, and returns the names of the rest. One may rest on another.
func (d *Database) addViews(views map[*Table]string) (doubtful []string) {
	for before := 0; before != len(views); {
		before = len(views)
		for t, definition := range views {
			// SQLite has no function that a view could change anything with, unless its server adds one.
			if d.Dialect == SQLite || d.Parse(definition).Kind == Read {
				d.Tables[t.Name] = t
				delete(views, t)
			}
		}
	}
	for t := range views {
		doubtful = append(doubtful, t.Name)
	}
	slices.Sort(doubtful)
	return doubtful
}
