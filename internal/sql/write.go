package sql

import (
	"slices"
	"strings"
)

// target reads the table that a statement changes, and returns the rest.
func (p *parser) target(ts []token, isInsert bool) (source, []token) {
	if p.Dialect == PostgreSQL && at(ts, 0).is("only") {
		ts = ts[1:]
	}
	schema, name, n := qualifiedName(ts)
	to := source{alias: name, table: p.find(schema, name)}
	switch t := to.table; {
	case t == nil:
		refuse("It changes %.64q, which the policy does not list as a table.", name)
	case t.Effects == View:
		refuse("It writes through the view %s.", t.Name)
	case t.Effects != "" && t.Effects != Harmless && (t.Effects != Cascade || !isInsert):
		refuse("It changes %s, which has a %s. A write there may reach other rows, so a key is not enough.", t.Name, t.Effects)
	}
	to.name, ts = to.table.Name, ts[n:]
	switch next := at(ts, 0); {
	case next.is("as") && at(ts, 1).isName():
		to.alias, ts = ts[1].text, ts[2:]
	case !isInsert && next.isName() && !next.isAny("set where using returning order limit indexed not"):
		to.alias, ts = next.text, ts[1:]
	}
	p.Table, p.sources = to.table, append(p.sources, to)
	return to, ts
}

// onConflict reads SQLite's OR after INSERT or UPDATE.
func onConflict(ts []token) []token {
	switch {
	case !at(ts, 0).is("or"):
		return ts
	case !at(ts, 1).isAny("ignore abort fail rollback"):
		refuse("With OR %.10s it deletes any row that it clashes with.", strings.ToUpper(at(ts, 1).text))
	}
	return ts[2:]
}

// returning takes the list of results off a statement's end.
func (p *parser) returning(ts []token, ctes []string) []token {
	body, list := cut(ts, "returning")
	if list != nil {
		p.walk(list, ctes)
		p.show(list[1:])
	}
	return body
}

func (p *parser) update(ts []token, ctes []string) {
	to, ts := p.target(onConflict(ts), false)
	assignments, rest := cut(p.returning(ts, ctes), "from where")
	p.set(assignments, ctes)
	p.where(to, rest, "change", ctes)
}

func (p *parser) delete(ts []token, ctes []string) {
	if !at(ts, 0).is("from") {
		notUnderstood(ts)
	}
	to, ts := p.target(ts[1:], false)
	p.where(to, p.returning(ts, ctes), "delete", ctes)
	p.shows, p.showsAll = nil, false // what it returns is gone
}

// set reads SET and its assignments.
func (p *parser) set(ts []token, ctes []string) {
	if !at(ts, 0).is("set") {
		notUnderstood(ts)
	}
	for _, assignment := range split(ts[1:], ",") {
		if !at(assignment, 1).is("=") {
			notUnderstood(assignment)
		}
		columns := [][]token{assignment[:1]}
		if assignment[0].kind == group {
			columns = split(assignment[0].inner, ",")
		}
		for _, column := range columns {
			switch name := at(column, 0).text; {
			case len(column) != 1 || !column[0].isName():
				notUnderstood(column)
			case slices.Contains(p.Table.Key, name), p.Dialect == SQLite && among(name, "rowid oid _rowid_"):
				refuse("It changes the key of rows of %s.", p.Table.Name)
			default:
				p.Sets = append(p.Sets, name)
			}
		}
		p.walk(assignment[2:], ctes)
	}
}

// where finds the rows that an update or a delete names.
func (p *parser) where(to source, ts []token, verb string, ctes []string) {
	t := to.table
	switch first := at(ts, 0); {
	case first.kind == end:
		refuse("It would %s every row of %s.", verb, t.Name)
	case first.isAny("from using"):
		refuse("It would %s the rows of %s that a join finds.", verb, t.Name)
	case !first.is("where"):
		notUnderstood(ts)
	case t.Key == nil:
		refuse("It would %s rows of %s, which has no key to name them by.", verb, t.Name)
	}
	p.walk(ts, ctes)
	condition, _ := cut(ts[1:], "order limit")
	for _, key := range to.keysOf(condition) {
		if slices.Contains(key, "") {
			refuse("It may %s every row of %s: its WHERE does not name them by %s, with plain constants.",
				verb, t.Name, strings.Join(t.Key, " and "))
		}
		p.addRow(key)
	}
}

func (p *parser) addRow(key []string) {
	p.Kind = Keyed
	if id := p.Table.rowID(key); !slices.Contains(p.Rows, id) {
		p.Rows = append(p.Rows, id)
	}
	if len(p.Rows) > MaxRows {
		refuse("It changes more than %d rows of %s.", MaxRows, p.Table.Name)
	}
}

func (p *parser) insert(ts []token, ctes []string) {
	ts = onConflict(ts)
	if !at(ts, 0).is("into") {
		notUnderstood(ts)
	}
	to, ts := p.target(ts[1:], true)
	ts = p.returning(ts, ctes)
	var columns []string
	if list := at(ts, 0); list.kind == group && !isQuery(list.inner) && at(list.inner, 0).kind != group {
		for _, column := range split(list.inner, ",") {
			if len(column) != 1 || !column[0].isName() {
				notUnderstood(column)
			}
			columns = append(columns, column[0].text)
		}
		ts = ts[1:]
	}
	p.wholeRows = p.wholeRows || columns == nil
	rows, conflict := ts, []token(nil)
	for i := len(ts) - 2; i >= 0; i-- {
		if ts[i].is("on") && ts[i+1].is("conflict") {
			rows, conflict = ts[:i], ts[i+2:]
		}
	}
	if !isQuery(rows) && at(rows, 0).kind != group && !at(rows, 0).is("default") {
		notUnderstood(rows)
	}
	p.walk(rows, ctes)
	p.Kind = Insert
	if _, replacing := cut(conflict, "update"); replacing != nil {
		p.upsert(to.table, columns, rows, conflict, ctes)
	} else {
		p.walk(conflict, ctes)
	}
}

// upsert reads ON CONFLICT (key) DO UPDATE, which changes the rows that its VALUES name.
func (p *parser) upsert(t *Table, columns []string, rows, conflict []token, ctes []string) {
	var target []string
	for _, column := range split(conflict[0].inner, ",") {
		for _, part := range column { // more than a name makes it no key
			target = append(target, part.text)
		}
	}
	isByKey := t.Key != nil && slices.Equal(slices.Sorted(slices.Values(target)), slices.Sorted(slices.Values(t.Key)))
	_, second := cut(conflict[min(3, len(conflict)):], "conflict")
	if !isByKey || second != nil || !at(conflict, 1).is("do") || !at(conflict, 2).is("update") || !rows[0].is("values") {
		refuse("It would overwrite whichever rows of %s its own clash with.", t.Name)
	}
	if t.Effects == Cascade {
		refuse("It changes %s, which has a cascade. A write there may reach other rows, so a key is not enough.", t.Name)
	}
	p.sources = append(p.sources, source{alias: "excluded", table: t})
	assignments, condition := cut(conflict[3:], "where")
	p.set(assignments, ctes)
	p.walk(condition, ctes)
	if columns == nil {
		columns = t.Columns
	}
	for _, row := range split(rows[1:], ",") {
		values, key := split(at(row, 0).inner, ","), make([]string, len(t.Key))
		for i, column := range t.Key {
			if place := slices.Index(columns, column); place >= 0 && len(values) == len(columns) {
				key[i] = literal(values[place])
			}
		}
		if len(row) != 1 || slices.Contains(key, "") || len(slices.Compact(slices.Sorted(slices.Values(columns)))) != len(columns) {
			refuse("It would overwrite rows of %s that it does not name by %s.", t.Name, strings.Join(t.Key, " and "))
		}
		p.addRow(key)
	}
	p.MayCreate = true
}
