package facts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/sql"
	"github.com/interlock-gate/interlock/internal/value"
)

// This file has what is particular to a tool that runs SQL. Its records are rows, and a read may show some of a row's columns.

// besideStatements are the other arguments that such a tool may get. Any else might choose another database.
var besideStatements = []string{"params", "parameters", "values", "args", "limit", "max_rows", "maxRows", "timeout", "timeout_ms"}

func (c *Call) parseStatement() {
	c.Statement = c.Policy.Database.Parse(stringOf(c.args[c.Tool.SQL]))
	for _, name := range slices.Sorted(maps.Keys(c.args)) {
		if s := c.Statement; name != c.Tool.SQL && c.args[name] != nil && !slices.Contains(besideStatements, name) {
			why := fmt.Sprintf("It comes with the argument %.60q, whose meaning is not known.", name)
			c.Statement = &sql.Statement{Kind: sql.Other, Why: cmp.Or(s.Why, why), Tables: s.Tables, Columns: s.Columns}
		}
	}
}

func stringOf(v any) string {
	text, _ := v.(string)
	return text
}

// statementVariable is "sql" in expressions.
func (c *Call) statementVariable() map[string]any {
	list := func(texts []string) []any {
		items := make([]any, len(texts))
		for i, text := range texts {
			items[i] = text
		}
		return items
	}
	s := c.Statement
	return map[string]any{
		"kind": string(s.Kind), "tables": list(s.Tables), "columns": list(s.Columns), "rows": list(s.Rows), "sets": list(s.Sets),
		"may_create": s.MayCreate, "shows_rows": s.ShowsRows(),
	}
}

// lookAtRows adds the rows that an answer shows with their key, and reports whether it is a list of none.
func (o *observation) lookAtRows(r *policy.Read) (absent bool) {
	s := o.call.Statement
	if o.answer.Failed || !s.ShowsRows() {
		return false
	}
	result, isList := sql.RowsOf(o.result(), o.answer.Text)
	rows, ok := o.call.Policy.Database.Shown(s, result)
	if len(rows) > mostObjects {
		o.Trouble, rows = fmt.Sprintf("only the first %d rows are evidence", mostObjects), rows[:mostObjects]
	}
	for _, row := range rows {
		name, fit := o.call.name(r.Kind, row.ID)
		if !fit {
			continue
		}
		x := Found{Name: name, Content: Content{Body: row.Columns}}
		if !s.ShowsWhole() {
			x.Content.Notes.Part = &shown.Part{From: shown.Unknown, To: shown.Unknown, Asked: true}
		}
		// Two reads of a row can be compared only if they show the same columns.
		columns := o.call.keys.Digest(value.Of(slices.Sorted(maps.Keys(row.Columns))))
		x.Sighting = core.Sighting{Record: name.Record, Version: core.Version{
			Source: core.ToolID(fmt.Sprintf("columns %.12s", columns)), Value: string(o.call.keys.Digest(value.Append(nil, row.Columns))),
		}}
		o.add(x)
	}
	return ok && isList && len(result) == 0 && !o.effect
}

func columnsOf(c Content) []string {
	row, _ := c.Body.(map[string]any)
	return slices.Sorted(maps.Keys(row))
}

// weighRow checks that the agent was shown each column that the statement would overwrite or delete. Several reads add up.
func (d *derivation) weighRow(b *Bound) {
	s := d.Call.Statement
	unseen := slices.Clone(s.Sets)
	if unseen == nil {
		unseen = slices.Clone(s.Table.Columns)
	}
	for i, read := range slices.Concat([]Sibling{{b.Evidence, *b.Content}}, b.Siblings) {
		before, seen := len(unseen), columnsOf(read.Content)
		unseen = slices.DeleteFunc(unseen, func(column string) bool {
			return read.Content.Notes.Part == nil || slices.Contains(seen, column)
		})
		if i > 0 && len(unseen) < before {
			b.pages = append(b.pages, read)
		}
	}
	if len(unseen) > 0 {
		text := fmt.Sprintf("The statement would destroy columns of %s that you were not shown: %s. "+
			"Read them with its key, as by `%s`, then try again.",
			b, strings.Join(unseen, ", "), s.Table.Select(b.Name.Spelled))
		d.object(Remark{Reason: core.ReasonMissingEvidence, Text: text})
	}
}

// widthSeen returns how many columns the agent was shown of a row that it would delete, and 0 for any other change.
func widthSeen(s *sql.Statement, b Bound) int {
	if s.Sets != nil {
		return 0
	}
	seen := columnsOf(*b.Content)
	for _, page := range b.pages {
		seen = append(seen, columnsOf(page.Content)...)
	}
	slices.Sort(seen)
	return max(len(slices.Compact(seen)), len(s.Table.Columns)) // a server may leave out what is null
}

// rowRecheck returns the arguments that read a row again, with the columns that were shown of it.
func (d *derivation) rowRecheck(b Bound, cited *Sibling) value.Raw {
	s, database := d.Call.Statement, d.Call.Policy.Database
	statement := database.Clash(s.Table, b.Name.Spelled)
	if cited != nil {
		statement = database.Recheck(s.Table, b.Name.Spelled, columnsOf(cited.Content), widthSeen(s, b))
	}
	return value.Object{}.With(b.Need.Recheck.Reader.SQL, value.Quote(statement)).Raw()
}
