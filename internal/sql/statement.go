// Package sql says what a statement would do to a database, by table and row. It runs nothing.
//
// It knows the shapes of a read, an insert and a change by primary key, in PostgreSQL's dialect and SQLite's. All else
// is [Other], so what it does not know goes to a person. Its tokens are its own, since a library's lexer that is wrong
// about one comment or string of a dialect would hide a statement. Real databases are its tests' oracle.
package sql

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Kind is what a statement does.
type Kind string

// The kinds.
const (
	// Read changes nothing.
	Read Kind = "read"
	// Insert adds rows, and can replace none.
	Insert Kind = "insert"
	// Keyed changes only rows that it names by their primary key.
	Keyed Kind = "keyed"
	Other Kind = "other"
)

// Past these, a statement is Other.
const (
	MaxSize  = 256 << 10
	MaxDepth = 64
	MaxRows  = 500
)

// Statement is what is known of one.
type Statement struct {
	Kind Kind
	// Why tells a person what an Other may do.
	Why string
	// Tables and Columns hold all that it may read or write. A column is written "table.column".
	Tables, Columns []string

	// Table is the one that it changes, or whose rows it shows.
	Table *Table
	// Rows are those that a Keyed changes, and Sets the columns that it overwrites. Sets is nil for a delete.
	Rows []string
	Sets []string
	// MayCreate says that it makes those of its rows that do not exist.
	MayCreate bool

	// shows has the column behind each name in its result. With showsAll, any other name is a column's own.
	shows    map[string]string
	showsAll bool
}

// doubt is why a statement is Other. The parser stops by panicking with one.
type doubt string

func refuse(format string, args ...any) { panic(doubt(fmt.Sprintf(format, args...))) }

func notUnderstood(at []token) {
	if len(at) == 0 {
		refuse("It is not understood: it ends too soon.")
	}
	refuse("It is not understood, at %.40q.", at[0].text)
}

// A parser reads one text.
type parser struct {
	*Database
	Statement
	sources []source
	// names has every name in the text, and qualified each that follows another and a dot.
	names     map[string]bool
	qualified [][2]string
	// whole has the tables for whose columns a star stands. wholeRows says that something may stand for those of each.
	whole     map[string]bool
	wholeRows bool
	// anyTable says that it may show values from tables that it does not name.
	anyTable bool
}

// Parse classifies a text, which may hold several statements.
func (d *Database) Parse(text string) (s *Statement) {
	p := &parser{Database: d, names: map[string]bool{}, whole: map[string]bool{}}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case doubt:
			p.Statement = Statement{Kind: Other, Why: string(cause)}
			p.noteWords(text[:min(len(text), MaxSize)])
			p.guessTables()
		default:
			panic(cause)
		}
		p.listNames()
		s = &p.Statement
	}()
	if len(text) > MaxSize {
		refuse("It is longer than %d KiB, and was not read.", MaxSize>>10)
	}
	p.script(p.tokens(text))
	return nil
}

func (p *parser) script(all []token) {
	statements := slices.DeleteFunc(split(all, ";"), func(s []token) bool { return len(s) == 0 })
	if len(statements) == 0 {
		notUnderstood(nil)
	}
	kind := Read
	for _, ts := range statements {
		p.statement(ts)
		if p.Kind == Keyed && len(statements) > 1 {
			refuse("It is several statements, of which one changes rows of %s. One at a time can be checked.", p.Table.Name)
		}
		if p.Kind != Read {
			kind = p.Kind
		}
	}
	if len(statements) > 1 {
		p.Statement = Statement{Kind: kind}
	}
	p.checkQualified()
}

func (p *parser) statement(ts []token) {
	p.Statement = Statement{Kind: Read}
	if len(ts) == 0 {
		notUnderstood(nil)
	}
	body, ctes := p.with(ts, nil)
	switch first := at(body, 0); {
	case first.is("insert"):
		p.insert(body[1:], ctes)
	case first.is("update"):
		p.update(body[1:], ctes)
	case first.is("delete"):
		p.delete(body[1:], ctes)
	case isQuery(body) || first.kind == group:
		p.walk(body, ctes)
		if ctes == nil {
			p.findShown(body)
		}
	case ctes == nil && first.is("explain"):
		p.explain(body[1:])
	case ctes == nil && first.is("show") && p.Dialect == PostgreSQL:
	case ctes == nil && first.is("pragma") && p.Dialect == SQLite:
		pragma(body[1:])
	default:
		refuse("It is a %.40s, which is no read, no insert and no change by key.", strings.ToUpper(first.text))
	}
}

// explain takes a plan for a read, unless the statement is also run.
func (p *parser) explain(ts []token) {
	var runs bool
	if options := at(ts, 0); options.kind == group && !isQuery(options.inner) {
		for _, option := range split(options.inner, ",") {
			isOff := len(option) == 2 && option[1].kind != quoted && among(option[1].text, "false off 0")
			runs = runs || !isOff && (at(option, 0).kind != word || at(option, 0).isAny("analyze analyse"))
		}
		ts = ts[1:]
	}
	for ; at(ts, 0).isAny("analyze analyse verbose query plan"); ts = ts[1:] {
		runs = runs || ts[0].isAny("analyze analyse")
	}
	if !isQuery(ts) && !at(ts, 0).isAny("insert update delete") {
		notUnderstood(ts)
	}
	if runs || isQuery(ts) {
		p.statement(ts)
	} else {
		p.guessTables()
	}
	if runs && p.Kind != Read {
		refuse("EXPLAIN ANALYZE runs the statement, which changes %s.", p.Table.Name)
	}
	p.Statement = Statement{Kind: Read}
}

func pragma(ts []token) {
	if at(ts, 1).is(".") {
		ts = ts[2:]
	}
	switch name := at(ts, 0); {
	case len(ts) == 1 && name.isAny(readingPragmas+" "+settingPragmas):
	case len(ts) == 2 && name.isAny(readingPragmas) && ts[1].kind == group:
	default:
		refuse("It is a PRAGMA that may change a setting.")
	}
}

// noteWords takes each word for a name. The tokens may have ended early, and SQLite takes a string for a name too.
func (p *parser) noteWords(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < utf8.RuneSelf && !isWordPart(byte(r)) }) {
		p.names[word], p.names[lowerASCII(word)] = true, true
	}
}

// guessTables takes every name that is a table's for that table, where the statement's shape is not known.
func (p *parser) guessTables() {
	for _, t := range p.Database.Tables {
		if p.names[t.bareName()] {
			p.sources = append(p.sources, source{name: t.Name, table: t})
		}
	}
	p.wholeRows = p.wholeRows || p.Kind == Other
}

// listNames fills in Tables and Columns. It errs towards too many, since rules forbid by them.
func (p *parser) listNames() {
	s := &p.Statement
	for _, from := range p.sources {
		if from.name != "" {
			s.Tables = append(s.Tables, from.name)
		}
	}
	if p.anyTable {
		s.Tables, p.wholeRows = slices.AppendSeq(s.Tables, maps.Keys(p.Database.Tables)), true
	}
	slices.Sort(s.Tables)
	s.Tables = slices.Compact(s.Tables)
	for _, name := range s.Tables {
		if t := p.Database.Tables[name]; t != nil {
			for _, column := range t.Columns {
				if p.wholeRows || p.whole[name] || p.names[column] {
					s.Columns = append(s.Columns, name+"."+column)
				}
			}
		}
	}
}
