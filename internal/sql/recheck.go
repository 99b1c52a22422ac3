package sql

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// This file writes the reads of one row.

// effectsColumn is where a recheck asks whether the table has gained a trigger or the like since the policy was drafted.
const effectsColumn = "interlock_effects"

// keyOf returns the values in a row's name.
func keyOf(row string) []string {
	parts := strings.Split(row, "/")[1:]
	for i, part := range parts {
		parts[i], _ = url.PathUnescape(part) // rowID escaped it
	}
	return parts
}

func quoteNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quoteName(name)
	}
	return strings.Join(quoted, ", ")
}

// Select returns the read of one row of a table, whole.
func (t *Table) Select(row string) string { return t.selecting("*", row) }

func (t *Table) selecting(list, row string) string {
	var conditions []string
	for i, part := range keyOf(row) {
		conditions = append(conditions, quoteName(t.Key[i])+" = "+quoteText(part))
	}
	return "SELECT " + list + " FROM " + t.quoted() + " WHERE " + strings.Join(conditions, " AND ")
}

// Recheck returns the read of some columns of one row. With a width above 0, it shows no row of a table that has more columns.
func (d *Database) Recheck(t *Table, row string, columns []string, width int) string {
	effects := quoteText(noEffects)
	if t.Effects != Harmless {
		effects = "(" + d.effectsOf(t) + ")"
	}
	if width > 0 {
		effects = fmt.Sprintf("CASE WHEN (%s) > %d THEN 'column' ELSE %s END", d.widthOf(t), width, effects)
	}
	return t.selecting(quoteNames(columns)+", "+effects+" AS "+effectsColumn, row)
}

// Clash returns the read of any row that a new one of some name would clash with.
func (d *Database) Clash(t *Table, row string) string {
	key := quoteNames(t.Key)
	if d.Dialect == SQLite {
		return t.selecting(key, row)
	}
	// PostgreSQL trims or rounds a value to its column's type as it stores it, but not as it compares it.
	given := map[string]any{}
	for i, part := range keyOf(row) {
		given[t.Key[i]] = part
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE (%[1]s) IN (SELECT %[1]s FROM json_populate_record(NULL::%[2]s, $key$%s$key$))",
		key, t.quoted(), strings.ReplaceAll(string(value.Of(given)), "$", `\u0024`))
}
