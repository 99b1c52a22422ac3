package sql

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/internal/value"
)

// Row is one that a result shows, with as many of its columns as that has.
type Row struct {
	ID      string
	Columns map[string]any
}

// ShowsRows reports whether the statement's result can have rows of one table, with their key.
func (s *Statement) ShowsRows() bool { return s.Table != nil && s.Table.Key != nil && s.shows != nil }

// ShowsWhole reports whether those rows have all their columns.
func (s *Statement) ShowsWhole() bool {
	for name, column := range s.shows {
		if name != column && slices.Contains(s.Table.Columns, name) { // something else hides that column
			return false
		}
	}
	return s.showsAll
}

// Shown picks the table's own rows and columns out of a result. It is not ok if that says that the table has gained effects.
func (d *Database) Shown(s *Statement, result []map[string]any) (rows []Row, ok bool) {
	for _, found := range result {
		if effects, asked := found[effectsColumn]; asked && effects != noEffects {
			return nil, false
		}
		row := Row{Columns: map[string]any{}}
		for name, v := range found {
			column, isListed := s.shows[d.Fold(name)]
			if !isListed && s.showsAll && (len(s.shows) == 0 || slices.Contains(s.Table.Columns, d.Fold(name))) {
				column = d.Fold(name)
			}
			if column != "" {
				row.Columns[column] = v
			}
		}
		var key []string
		for _, column := range s.Table.Key {
			key = append(key, textOf(row.Columns[column]))
		}
		if !slices.Contains(key, "") {
			row.ID = s.Table.rowID(key)
			rows = append(rows, row)
		}
	}
	return rows, true
}

// RowsOf reads a server's answer: JSON, by itself or amid prose, a Python list, a Markdown table, or CSV. It is not ok
// if it finds no list of rows. A misreading costs no safety, since a change rests on a second read of the same form.
func RowsOf(structured any, text string) (rows []map[string]any, ok bool) {
	if rows, ok := rowsIn(structured, 0); ok {
		return rows, true
	}
	if wrapped, isObject := structured.(map[string]any); isObject && len(wrapped) == 1 && textOf(wrapped["result"]) != "" {
		text = textOf(wrapped["result"])
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "|") {
		return tableRows(text)
	}
	if start := strings.IndexAny(text, "[{"); start >= 0 {
		for _, candidate := range []string{text[start:], pythonAsJSON(text[start:])} {
			raw, _ := jsontext.NewDecoder(strings.NewReader(candidate)).ReadValue()
			tree, _ := value.Parse(raw)
			if rows, ok := rowsIn(tree, 0); ok {
				return rows, true
			}
		}
	}
	lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(lines) < 2 {
		return nil, false
	}
	return zip(lines[0], lines[1:]), true
}

// rowsIn finds a list of objects, or a list of names beside a list of lists.
func rowsIn(tree any, depth int) (rows []map[string]any, ok bool) {
	const deepest = 5
	switch v := tree.(type) {
	case []any:
		if len(v) == 1 && depth > 0 && depth < deepest { // one statement's result, in a list of them
			if only, isObject := v[0].(map[string]any); isObject && only["rows"] != nil {
				if rows, ok := rowsIn(only, depth+1); ok {
					return rows, true
				}
			}
		}
		for _, item := range v {
			row, isObject := item.(map[string]any)
			if !isObject {
				return nil, false
			}
			rows = append(rows, row)
		}
		return rows, true
	case map[string]any:
		for _, name := range []string{"rows", "data", "results", "result", "records", "values", "statements", "resultSets"} {
			if rows, ok := rowsIn(v[name], depth+1); ok && depth < deepest {
				return rows, true
			}
			if names, lists := listOf(v["columns"]), listOf(v[name]); names != nil && lists != nil {
				return listedRows(names, lists), true
			}
		}
	}
	return nil, false
}

func listOf(v any) []any {
	list, _ := v.([]any)
	return list
}

func listedRows(columns, lists []any) []map[string]any {
	var names []string
	for _, column := range columns {
		if described, isObject := column.(map[string]any); isObject {
			column = described["name"]
		}
		names = append(names, textOf(column))
	}
	var values [][]any
	for _, list := range lists {
		values = append(values, listOf(list))
	}
	return zip(names, values)
}

func zip[T any](names []string, lists [][]T) (rows []map[string]any) {
	for _, values := range lists {
		if len(values) == len(names) {
			row := map[string]any{}
			for i, name := range names {
				row[name] = values[i]
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func tableRows(text string) ([]map[string]any, bool) {
	var lines [][]string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(line) > 1 && strings.HasPrefix(line, "|") && strings.HasSuffix(line, "|") {
			cells := strings.Split(line[1:len(line)-1], "|")
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			lines = append(lines, cells)
		}
	}
	if len(lines) < 2 {
		return nil, false
	}
	return zip(lines[0], lines[2:]), true
}
