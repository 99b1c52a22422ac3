package sql

import "strings"

// Dialect is a database's.
type Dialect string

// The dialects.
const (
	PostgreSQL Dialect = "postgresql"
	SQLite     Dialect = "sqlite"
)

// Database is what a policy says of one.
type Database struct {
	Dialect Dialect
	// Tables has the tables, and the views that only read, by their Name.
	Tables map[string]*Table
	// Functions are the database's own that change nothing. Shadowed are those of its own that could pass for
	// a known one, or for a column.
	Functions, Shadowed []string
}

// Table is a table or a view.
type Table struct {
	// Name has a schema and a dot before it, unless the search path finds it. It is then in Schema.
	Name, Schema string
	Key, Columns []string
	Effects      Effects
}

// Effects says what else a change to a table may change.
type Effects string

// The effects that mean something here. Any other, such as "trigger", stops every write.
const (
	// Cascade is a foreign key that passes a change on. An insert is safe.
	Cascade Effects = "cascade"
	// Harmless is a user's word that whatever the table has does not matter.
	Harmless Effects = "harmless"
	View     Effects = "view"
)

func (t *Table) bareName() string {
	if t.Schema == "" {
		return t.Name[strings.IndexByte(t.Name, '.')+1:]
	}
	return t.Name
}

// Fold returns a name as the dialect compares it.
func (d *Database) Fold(name string) string {
	if d.Dialect == SQLite {
		return lowerASCII(name)
	}
	return name
}

func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// find returns the table that a name stands for, or nil.
func (d *Database) find(schema, name string) *Table {
	t := d.Tables[name]
	switch {
	case t != nil && t.bareName() == name && (schema == "" || schema == t.Schema || d.Dialect == SQLite && schema == "main"):
		return t
	case schema != "" && d.Tables[schema+"."+name] != nil && d.Tables[schema+"."+name].Schema == "":
		return d.Tables[schema+"."+name]
	}
	return nil
}

func (d *Database) isCatalog(schema, name string) bool {
	if d.Dialect == SQLite {
		return strings.HasPrefix(name, "sqlite_") || strings.HasPrefix(name, "pragma_") && among(name[len("pragma_"):], readingPragmas)
	}
	return schema == "information_schema" || schema == "pg_catalog" || schema == "" && strings.HasPrefix(name, "pg_")
}

var partEscapes = strings.NewReplacer("%", "%25", "/", "%2F")

// rowID names a row by its table and its key's values, as in orders/7.
func (t *Table) rowID(key []string) string {
	id := partEscapes.Replace(t.Name)
	for _, part := range key {
		id += "/" + partEscapes.Replace(part)
	}
	return id
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (t *Table) quoted() string {
	if schema, isQualified := strings.CutSuffix(t.Name, "."+t.bareName()); isQualified {
		return quoteName(schema) + "." + quoteName(t.bareName())
	}
	return quoteName(t.Name)
}
