package sql

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A key has a value for each column of a table's key. An empty one stands for any.
type key = []string

// keysOf returns keys among which are those of all the rows that a condition holds for.
func (s source) keysOf(ts []token) []key {
	anyRow := []key{make(key, len(s.table.Key))}
	if _, query := cut(ts, "select values table with"); query != nil {
		return anyRow
	}
	if len(ts) == 1 && ts[0].kind == group {
		return s.keysOf(ts[0].inner)
	}
	if alternatives := split(ts, "or"); len(alternatives) > 1 {
		if _, nested := cut(ts, "case between"); nested != nil { // the OR may be a part of that
			return anyRow
		}
		var all []key
		for _, alternative := range alternatives {
			all = append(all, s.keysOf(alternative)...)
		}
		return all
	}
	terms := conjuncts(ts)
	if len(terms) == 1 && len(terms[0]) == len(ts) {
		if keys := s.equality(ts); keys != nil {
			return keys
		}
		return anyRow
	}
	keys := anyRow
	for _, term := range terms {
		keys = both(keys, s.keysOf(term))
	}
	return keys
}

// conjuncts splits a condition at each AND that is its own. It leaves out all from a CASE on.
func conjuncts(ts []token) (terms [][]token) {
	start, betweens := 0, 0
	for i, t := range ts {
		switch {
		case t.is("case"):
			return terms
		case t.is("between"):
			betweens++
		case t.is("and") && betweens > 0:
			betweens--
		case t.is("and"):
			terms, start = append(terms, ts[start:i]), i+1
		}
	}
	return append(terms, ts[start:])
}

// both returns keys for the rows that two conditions hold for.
func both(some, others []key) (all []key) {
	isOpen := func(k key) bool { return slices.Contains(k, "") }
	if !slices.ContainsFunc(some, isOpen) || len(some)*len(others) > 4*MaxRows {
		return some
	}
	for _, a := range some {
		for _, b := range others {
			merged := slices.Clone(a)
			for i := range merged {
				merged[i] = cmp.Or(a[i], b[i])
			}
			all = append(all, merged)
		}
	}
	return all
}

// equality reads "id = 1", "1 = id", "id IN (1, 2)" and "id = ANY (ARRAY[1, 2])". It returns nil for anything else.
func (s source) equality(ts []token) (keys []key) {
	sign := slices.IndexFunc(ts, func(t token) bool { return t.is("=") || t.is("==") || t.is("in") })
	if sign < 0 {
		return nil
	}
	left, right := ts[:sign], ts[sign+1:]
	if len(left) == 1 && left[0].kind == group && len(right) == 1 && right[0].kind == group {
		return s.tuples(left[0], right[0], ts[sign].is("in"))
	}
	if s.keyColumn(left) < 0 && !ts[sign].is("in") {
		left, right = right, left
	}
	column, values := s.keyColumn(left), [][]token{right}
	switch list := at(right, 1).inner; {
	case column < 0:
		return nil
	case ts[sign].is("in") && len(right) == 1 && right[0].kind == group:
		values = split(right[0].inner, ",")
	case ts[sign].is("in"):
		return nil
	case len(right) == 2 && right[0].is("any") && len(list) == 2 && list[0].is("array") && list[1].kind == array:
		values = split(list[1].inner, ",")
	}
	for _, value := range values {
		k := make(key, len(s.table.Key))
		k[column] = literal(value)
		keys = append(keys, k)
	}
	return keys
}

// tuples reads "(a, b) = (1, 2)" and "(a, b) IN ((1, 2), (3, 4))".
func (s source) tuples(names, given token, isList bool) (keys []key) {
	columns, rows := split(names.inner, ","), [][]token{{given}}
	if isList {
		rows = split(given.inner, ",")
	}
	for _, row := range rows {
		k, values := make(key, len(s.table.Key)), split(at(row, 0).inner, ",")
		if len(row) != 1 || row[0].kind != group || len(values) != len(columns) || isQuery(row[0].inner) || isQuery(names.inner) {
			return nil
		}
		for i, column := range columns {
			if place := s.keyColumn(column); place >= 0 {
				k[place] = literal(values[i])
			}
		}
		keys = append(keys, k)
	}
	return keys
}

// keyColumn returns the place in the key of the column that some tokens name, or -1.
func (s source) keyColumn(ts []token) int {
	if len(ts) == 3 && ts[0].isName() && ts[0].text == s.alias && ts[1].is(".") {
		ts = ts[2:]
	}
	if len(ts) != 1 || !ts[0].isName() || ts[0].isAny(valueWords) {
		return -1
	}
	return slices.Index(s.table.Key, ts[0].text)
}

// spellings has the constants that a cast to a type leaves as they are spelled.
var spellings = sync.OnceValue(func() map[string]*regexp.Regexp {
	anyText, integer := regexp.MustCompile(``), regexp.MustCompile(`^(0|-?[1-9][0-9]*)$`)
	return map[string]*regexp.Regexp{
		"text": anyText, "varchar": anyText, "int": integer, "integer": integer, "bigint": integer,
		"uuid": regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`), "date": regexp.MustCompile(`^\d{4}-\d\d-\d\d$`),
	}
})

func cast(constant string, to token) string {
	if spelling := spellings()[to.text]; to.kind != word || spelling == nil || !spelling.MatchString(constant) {
		return ""
	}
	return constant
}

// literal returns a key's value as a result would spell it, or "" if the tokens are no plain constant.
func literal(ts []token) string {
	switch {
	case len(ts) == 3 && ts[1].is("::"):
		return cast(literal(ts[:1]), ts[2])
	case len(ts) == 2 && ts[1].kind == text && ts[0].is("date"):
		return cast(literal(ts[1:]), ts[0])
	}
	var digits string
	switch {
	case len(ts) == 1 && ts[0].kind == text && strings.TrimSpace(ts[0].text) != "" && !strings.Contains(ts[0].text, `\`):
		return ts[0].text
	case len(ts) == 1 && ts[0].kind == number:
		digits = ts[0].text
	case len(ts) == 2 && ts[0].is("-") && ts[1].kind == number:
		digits = "-" + ts[1].text
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err != nil || strconv.FormatInt(n, 10) != digits {
		return ""
	}
	return digits
}
