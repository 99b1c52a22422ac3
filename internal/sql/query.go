package sql

import (
	"cmp"
	"slices"
)

// A source is something that a statement reads from or writes to.
type source struct {
	// name is a table's, in the policy or the catalog. It is empty for a subquery, a common table or a function.
	name, alias string
	table       *Table
	// columns are those that its alias lists.
	columns    []string
	isFunction bool
}

func isQuery(ts []token) bool { return at(ts, 0).isAny("select with values table") }

// with reads the common tables at the start of a statement. It returns the rest, and all that are then in scope.
func (p *parser) with(ts []token, outer []string) (body []token, ctes []string) {
	if !at(ts, 0).is("with") {
		return ts, outer
	}
	ts, ctes = ts[1:], slices.Clone(outer)
	isRecursive := at(ts, 0).is("recursive")
	if isRecursive {
		ts = ts[1:]
	}
	for more := true; more; more = at(ts, 0).is(",") {
		if at(ts, 0).is(",") {
			ts = ts[1:]
		}
		name, i := at(ts, 0), 1
		if at(ts, i).kind == group {
			i++
		}
		if !name.isName() || !at(ts, i).is("as") {
			notUnderstood(ts)
		}
		for i++; at(ts, i).isAny("not materialized"); {
			i++
		}
		if at(ts, i).kind != group {
			notUnderstood(ts)
		}
		inner := ctes
		ctes = append(slices.Clip(ctes), name.text)
		if isRecursive || p.Dialect == SQLite {
			inner = ctes
		}
		p.walk(ts[i].inner, inner)
		ts = ts[i+1:]
	}
	return ts, ctes
}

// walk checks that a query or an expression only reads, and notes what it reads from.
func (p *parser) walk(ts []token, ctes []string) {
	if at(ts, 0).is("with") {
		ts, ctes = p.with(ts, ctes)
	}
	if at(ts, 0).isAny("insert update delete merge replace") && at(ts, 1).isName() {
		refuse("It has a write within it, whose rows cannot be checked.")
	}
	p.clauses(ts, ctes, false)
}

// clauses is walk, from within a FROM if inFrom is set.
func (p *parser) clauses(ts []token, ctes []string, inFrom bool) {
	selects, starred := inFrom, false
	for i := 0; i < len(ts); i++ {
		t, before, after := ts[i], at(ts, i-1), at(ts, i+1)
		isComparison := before.is("distinct") && at(ts, i-2).isAny("is not")
		switch {
		case t.is("into"):
			refuse("It has an INTO, which makes or fills a table.")
		case t.is("select"):
			selects, inFrom, starred = true, false, false
		case t.is("from") && selects && !isComparison, inFrom && (t.is("join") || t.is(",")):
			inFrom = true
			i += p.source(ts[i+1:], ctes)
			if starred {
				p.whole[p.sources[len(p.sources)-1].name] = true
			}
		case t.is("table"), p.Dialect == SQLite && t.is("in") && after.kind != group:
			p.wholeRows = true
			i += p.source(ts[i+1:], ctes)
		case p.endsFrom(ts[i:]):
			inFrom = false
		case t.is("*") && before.is("."):
			p.qualified = append(p.qualified, [2]string{at(ts, i-2).text, "*"})
		case t.is("*") && selects && !isProduct(before, after):
			starred = true
		case t.is("natural"), t.is("*") && !isProduct(before, after):
			p.wholeRows = true
		case t.kind == group || t.kind == array:
			p.walk(t.inner, ctes)
		case t.is("."):
			p.noteQualified(ts, i)
		case t.isName() && after.kind == group:
			p.checkCall(ts, i)
		case t.isName() && !after.is(".") && !before.is(".") && !before.is("as"):
			p.qualified = append(p.qualified, [2]string{t.text, ""})
		}
	}
}

// isProduct reports whether a star between two tokens stands for no columns: it multiplies, or is that of count(*).
func isProduct(before, after token) bool {
	return before.kind == end || after.kind != end && !after.is(",") && !after.isAny("from into")
}

func (p *parser) endsFrom(ts []token) bool {
	if ts[0].is("window") {
		return at(ts, 2).is("as")
	}
	return ts[0].isAny("where group having order limit union intersect except returning") ||
		p.Dialect == PostgreSQL && ts[0].isAny("offset fetch for")
}

// source reads one item of a FROM, and returns how many tokens that took.
func (p *parser) source(ts []token, ctes []string) (n int) {
	for p.Dialect == PostgreSQL && at(ts, n).isAny("only lateral") {
		n++
	}
	var from source
	if inner := at(ts, n); inner.kind == group {
		n++
		if isQuery(inner.inner) {
			p.walk(inner.inner, ctes)
		} else { // tables in parentheses
			p.wholeRows = true
			p.clauses(inner.inner[p.source(inner.inner, ctes):], ctes, true)
			from.isFunction = true // its alias may stand for a table's row
		}
	} else {
		schema, name, length := qualifiedName(ts[n:])
		n += length
		from = p.named(schema, name, at(ts, n).kind == group, ctes)
		if from.isFunction {
			p.checkCall(ts, n-1)
			p.walk(ts[n].inner, ctes)
			n++
		}
	}
	if at(ts, n).is("with") && at(ts, n+1).is("ordinality") {
		n += 2
	}
	n += p.alias(ts[n:], &from)
	p.sources = append(p.sources, from)
	return n
}

func qualifiedName(ts []token) (schema, name string, length int) {
	switch {
	case !at(ts, 0).isName(), at(ts, 1).is(".") && (!at(ts, 2).isName() || at(ts, 3).is(".")):
		notUnderstood(ts)
	case at(ts, 1).is("."):
		return ts[0].text, ts[2].text, 3
	}
	return "", ts[0].text, 1
}

// named finds what a name in a FROM stands for. One that the policy lacks may be a view that calls anything.
func (p *parser) named(schema, name string, isCalled bool, ctes []string) source {
	from := source{alias: name, isFunction: isCalled, table: p.find(schema, name)}
	switch {
	case isCalled, schema == "" && slices.Contains(ctes, name):
		from.table = nil
	case from.table != nil:
		from.name = from.table.Name
	case p.isCatalog(schema, name) && schema == "information_schema":
		from.name = schema + "." + name
	case p.isCatalog(schema, name):
		from.name = name
		p.anyTable = p.anyTable || among(name, samples)
	default:
		refuse("It uses %.64q, which the policy does not list as a table, or as a view that only reads.", name)
	}
	return from
}

// alias reads a source's other name, if it has one, and returns how many tokens that took.
func (p *parser) alias(ts []token, from *source) (n int) {
	if at(ts, 0).is("as") {
		n++
	}
	name := at(ts, n)
	if !name.isName() || n == 0 && (p.endsFrom(ts) || name.isAny(afterSources)) {
		return n
	}
	from.alias = name.text
	if list := at(ts, n+1); list.kind == group {
		for _, column := range split(list.inner, ",") {
			from.columns = append(from.columns, at(column, 0).text)
		}
		p.wholeRows = p.wholeRows || from.table != nil
		n++
	}
	return n + 1
}

// checkCall checks the name at an index, which a parenthesis follows.
func (p *parser) checkCall(ts []token, i int) {
	t, before := ts[i], at(ts, i-1)
	name, schema := t.text, ""
	if before.is(".") {
		schema = at(ts, i-2).text
	}
	switch {
	case t.isAny(beforeGroups) && !slices.Contains(p.Shadowed, name), before.is("as"), before.is("::") && among(name, sizedTypes):
	case slices.Contains(p.Functions, name) && schema == "", slices.Contains(p.Functions, schema+"."+name):
	case p.isKnown(name) && (schema == "pg_catalog" || schema == "" && !slices.Contains(p.Shadowed, name)):
	default:
		refuse("It calls %.64s(), which is not known to change nothing.", name)
	}
}

func (d *Database) isKnown(function string) bool {
	if d.Dialect == SQLite {
		return among(function, commonFunctions) || among(function, sqliteFunctions) || d.isCatalog("", function)
	}
	return among(function, commonFunctions) || among(function, postgreSQLFunctions) || among(function, sizedTypes)
}

// noteQualified keeps the names about the dot at an index.
func (p *parser) noteQualified(ts []token, i int) {
	before, after := at(ts, i-1), at(ts, i+1)
	switch {
	case after.is("*"), before.isName() && after.isName() && (at(ts, i+2).is(".") || at(ts, i+2).kind == group):
	case before.isName() && after.isName():
		p.qualified = append(p.qualified, [2]string{before.text, after.text})
	default: // to PostgreSQL, (x).f is the call f(x)
		notUnderstood(ts[i:])
	}
}

// checkQualified sees to it that each t.x is a column: PostgreSQL takes any other for the call x(t). A bare t is a whole row.
func (p *parser) checkQualified() {
	byAlias := map[string][]source{}
	for _, from := range p.sources {
		byAlias[from.alias] = append(byAlias[from.alias], from)
	}
	slices.SortFunc(p.qualified, func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	for _, pair := range slices.Compact(p.qualified) {
		named, column := byAlias[pair[0]], pair[1]
		isStrict := slices.ContainsFunc(named, func(from source) bool { return from.table != nil || from.isFunction })
		mayCall := slices.Contains(p.Shadowed, column) && !slices.Contains(p.Functions, column)
		switch {
		case column == "*":
			p.wholeRows = p.wholeRows || named == nil
			for _, from := range named {
				p.whole[from.name] = true
			}
		case mayCall && (named == nil || slices.ContainsFunc(named, func(from source) bool { return !from.has(column) })):
			refuse("It uses %.64s.%.64s, which may call the function of that name.", pair[0], column)
		case p.Dialect == SQLite || !isStrict:
		case column == "":
			isRow := func(from source) bool { return from.table != nil && !from.has(pair[0]) }
			p.wholeRows = p.wholeRows || slices.ContainsFunc(named, isRow)
		case !slices.ContainsFunc(named, func(from source) bool { return from.has(column) }):
			refuse("It uses %.64s.%.64s, which the policy does not list as a column, and which may call a function.", pair[0], column)
		}
	}
}

func (s source) has(column string) bool {
	return slices.Contains(s.columns, column) || s.table != nil && slices.Contains(s.table.Columns, column) ||
		s.isFunction && among(column, "key value ordinality") || among(column, "ctid xmin xmax tableoid")
}
