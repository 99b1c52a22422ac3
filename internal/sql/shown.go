package sql

import "slices"

// This file works out which rows and columns a statement's result shows.

// findShown notes whose rows a query shows, if that is one table.
func (p *parser) findShown(ts []token) {
	list, rest := cut(ts, "from")
	_, other := cut(rest, "group having union intersect except")
	if !ts[0].isAny("select table") || other != nil {
		return
	}
	if ts[0].is("table") {
		list, rest = []token{ts[0], {kind: symbol, text: "*"}}, ts
	}
	from, _ := cut(rest, "where order limit offset fetch for window")
	if len(from) < 2 || !from[1].isName() {
		return
	}
	schema, name, n := qualifiedName(from[1:])
	var named source
	if p.alias(from[1+n:], &named) != len(from)-1-n || named.columns != nil {
		return
	}
	if at(list, 1).isAny("distinct all") {
		list = list[1:]
	}
	p.Table = p.find(schema, name)
	p.show(list[1:])
}

// show notes the columns in a list of results. One that is computed is not the row's.
func (p *parser) show(list []token) {
	p.shows = map[string]string{}
	for _, item := range split(list, ",") {
		if at(item, 1).is(".") {
			item = item[2:]
		}
		last := at(item, len(item)-1)
		isPlain := len(item) == 1 || len(item) == 2 && last.isName() || len(item) == 3 && item[1].is("as")
		isRenamed := last.isName() && len(item) > 1 && item[len(item)-2].kind != symbol
		switch {
		case len(item) == 1 && last.is("*"):
			p.showsAll = true
		case isPlain && item[0].isName() && !item[0].isAny(valueWords) && p.Table != nil && slices.Contains(p.Table.Columns, item[0].text):
			p.shows[last.text] = item[0].text
		case last.isAny(valueWords), isRenamed:
			p.shows[last.text] = ""
		}
	}
}
