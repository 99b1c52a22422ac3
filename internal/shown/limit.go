package shown

import (
	"strings"
	"unicode/utf8"
)

// Many reads take a limit, and their answer does not say whether it was reached.
// So the answer is measured: one that falls short of the limit has come to the record's end.

// The names of the arguments that set a limit, by their unit. A bare "limit" may count anything.
var (
	lineLimits      = set("head max_lines end_line to_line")
	characterLimits = set("length max_length max_chars max_bytes")
	itemLimits      = set("max_results per_page page_size")
	limitNames      = set("limit head max_lines end_line to_line length max_length max_chars max_bytes max_results per_page page_size")
)

// SetsLimit reports whether an argument of this name is taken to limit how much a read shows.
func SetsLimit(name string) bool { return limitNames.has(name) }

// extent is the size of the bulk of an answer: its longest list, and its longest text.
type extent struct{ items, lines, characters, bytes int64 }

// add takes a tree's lists and texts into the measure.
func (e *extent) add(tree any) {
	switch tree := tree.(type) {
	case string:
		e.lines = max(e.lines, int64(strings.Count(strings.TrimSuffix(tree, "\n"), "\n")+1))
		e.characters = max(e.characters, int64(utf8.RuneCountInString(tree)))
		e.bytes = max(e.bytes, int64(len(tree)))
	case []any:
		e.items = max(e.items, int64(len(tree)))
		for _, item := range tree {
			e.add(item)
		}
	case map[string]any:
		for _, member := range tree {
			e.add(member)
		}
	}
}

// reaches reports whether the answer may have been stopped by a limit of this name.
func (e extent) reaches(name string, limit int64) bool {
	// frame is room for a heading around a text that was cut by characters.
	const frame = 200
	switch {
	case lineLimits.has(name):
		return max(e.lines, e.items) >= limit
	case characterLimits.has(name):
		return e.bytes >= limit-utf8.UTFMax
	case itemLimits.has(name):
		return max(e.items, e.lines) >= limit
	}
	cutByCharacters := e.characters == limit || limit >= frame && e.bytes >= limit-utf8.UTFMax && e.characters <= limit+frame
	return max(e.lines, e.items) >= limit || cutByCharacters
}

// endByLimit says where the part after an answer starts, for an answer that says nothing of that itself.
func endByLimit(from Position, args map[string]any, tree any) Position {
	name, given, _ := limitNames.member(args)
	limit, isLimit := PositionOf(given).number()
	start, isCount := from.number()
	if !isLimit || limit <= 0 {
		return Edge
	}
	if endNames.has(name) { // it is a place, and not a length
		limit -= start
	}

	var size extent
	size.add(tree)
	switch {
	case !size.reaches(name, limit):
		return Edge
	case !isCount:
		return Unknown
	case countsPages(args):
		return count(start + 1)
	}
	return count(start + limit)
}

// countsPages reports whether the arguments choose a part by a page's number, and not by a line's.
func countsPages(args map[string]any) bool {
	name, _, found := pageNames.member(args)
	return found && !strings.HasSuffix(snake(name), "_line")
}
