package draft

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/sql"
	"github.com/interlock-gate/interlock/internal/value"
)

var (
	sqlArguments = list("sql query statement sql_query sql_statement")
	// A tool is sent a SELECT only if its whole name is of these words. "save_query" and "execute_sql_staging" are not.
	sqlRunners = list(`query sql execute exec run read write select statement raw only readonly mutation modify
		pg psql postgre postgres postgresql sqlite db database`)
	rowWords = list("query select read readonly row result return")
)

// givesRows reports whether a tool that runs SQL says that it can read. In many drivers a bare "execute" only writes.
func (t *tool) givesRows() bool {
	return slices.Contains(words(t.name), "sql") || rowWords.inAny(words(t.name+" "+t.summary()))
}

// sqlArgument returns the argument in which a tool takes a statement that it runs, or nil.
func (t *tool) sqlArgument() *argument {
	required := where(t.arguments, func(a *argument) bool { return a.required })
	if len(required) == 0 && len(t.arguments) == 1 { // its server forgot to say so
		required = t.arguments
	}
	if t.preset || len(t.operations) != 1 || len(required) != 1 || required[0].inner != nil || required[0].kind() != "string" {
		return nil
	}
	a := required[0]
	speaksSQL := strings.Contains(strings.ToLower(fmt.Sprint(t.name, a.top, t.summary(), a.schema.String("description"))), "sql") ||
		strings.Contains(t.summary(), "SELECT") || slices.Contains(words(t.name), "postgres")
	if !speaksSQL || !sqlArguments.has(a.joined()) || !every(words(t.name), sqlRunners.has) {
		return nil
	}
	return a
}

// findDatabase asks the database behind the server's SQL tools for its tables. It returns notes for the user.
func (c *catalog) findDatabase(call Caller) (notes []string) {
	runners := where(c.tools, func(t *tool) bool { return t.sqlArgument() != nil })
	if call == nil || len(runners) == 0 {
		return nil
	}
	readers := where(runners, (*tool).givesRows)
	if len(readers) == 0 {
		return []string{fmt.Sprintf("the database behind %s is not guarded by row: no tool says that it gives rows", runners[0].name)}
	}
	// The first that answers makes the rechecks, so one that only reads is tried first.
	slices.SortStableFunc(readers, func(a, b *tool) int { return int(a.operations[0].effect) - int(b.operations[0].effect) })
	err := sql.ErrDialect
	for i := 0; i < len(readers) && errors.Is(err, sql.ErrDialect); i++ {
		c.rowReader = readers[i]
		c.database, notes, err = sql.Discover(func(statement string) ([]map[string]any, bool) {
			answer := call(c.rowReader.name, value.Object{}.With(c.rowReader.sqlArgument().top, value.Quote(statement)).Raw())
			rows, ok := answer.Rows()
			return rows, ok && !answer.Failed && !answer.Lost
		})
	}
	if err != nil {
		return []string{fmt.Sprintf("the database behind %s is not guarded by row: %v", runners[0].name, err)}
	}
	for _, t := range runners {
		t.sql = t.sqlArgument().top
	}
	c.taken = append(c.taken, "row")
	if notes != nil {
		views := strings.Join(notes, ", ")
		notes = []string{"these views call functions that are not known to only read, so a person confirms their use: " + views}
	}
	return notes
}

func (w *writer) writeDatabase() {
	d := w.database
	w.line("", "database:  # As it is now. Draft it again once its tables change.")
	w.settings("  ",
		setting{"dialect", string(d.Dialect)}, setting{"read_with", scalar(w.rowReader.name)}, setting{"shadowed", names(d.Shadowed)})
	heading := "tables:"
	for _, name := range slices.Sorted(maps.Keys(d.Tables)) {
		t := d.Tables[name]
		w.heading("  ", &heading)
		w.line("    ", "%s:", scalar(name))
		if t.Schema != "" {
			w.line("      ", "schema: %s", scalar(t.Schema))
		}
		w.line("      ", "columns: [%s]", flow(slices.Clone(t.Columns), scalar))
		w.settings("      ", setting{"key", names(t.Key)}, setting{"effects", string(t.Effects)})
	}
}

func names(all []string) string {
	if all == nil {
		return ""
	}
	return "[" + flow(slices.Clone(all), scalar) + "]"
}

// sqlGuards says what guards each case of a tool that runs SQL.
var sqlGuards = map[string]string{
	"read":   "nothing: a read, which is evidence for the rows that it shows with their key",
	"insert": "nothing: it can replace no row",
	"upsert": "evidence for each row that exists, read again just before",
	"keyed":  "evidence for each row, read again just before",
	"other":  "a person",
}

func sqlGuard(op *policy.Tool) string {
	if op.Irreversible || op.ApproveBy != "" || op.Confirm != nil && op.Case != "other" {
		return guardOf(op)
	}
	return sqlGuards[op.Case]
}

// tablesOf says how each table of a policy may be changed.
func tablesOf(p *policy.Policy) (rows []Row) {
	if p.Database == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.Database.Tables)) {
		row := Row{Tool: "table:" + name}
		switch t := p.Database.Tables[name]; {
		case t.Effects == sql.View:
			row.Guard = "a person, for any write: it is a view"
		case t.Effects == sql.Cascade:
			row.Guard = "a person, for any change: it has a cascade"
		case t.Effects != "" && t.Effects != sql.Harmless:
			row.Guard = fmt.Sprintf("a person, for any write: it has a %s", t.Effects)
		case t.Key == nil:
			row.Guard = "a person, for any change: it has no key"
		default:
			row.Guard = "evidence for each row, by " + strings.Join(t.Key, " and ")
		}
		rows = append(rows, row)
	}
	return rows
}
