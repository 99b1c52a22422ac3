package shown

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/interlock-gate/interlock/internal/value"
)

// signals is what an answer says of its own extent.
type signals struct {
	// more says that something was left out, and paged that the answer speaks of that either way.
	more, paged bool
	// note is how it says so, and member names what was cut, if it says that.
	note, member string
	// next is where to go on, and from where this part starts. With ranged, both are the answer's own counts.
	from, next     Position
	ranged, byPage bool

	bulk                    []string
	size, items, characters int64
}

// The names of the members with which an answer speaks of its extent.
var (
	moreNames  = set("has_more has_next has_next_page more more_available is_partial partial incomplete incomplete_results")
	wholeNames = set("is_complete is_last is_last_page eof")
	nextNames  = set(
		"next_cursor next_page_token next_token continuation_token next_offset next_start_index next_page next_line next_start_line")
	totalNames = set("total total_count total_items total_lines total_length total_size total_chars")
	pagesNames = set("total_pages page_count pages total_chunks")
	cutWords   = set("truncated clipped abridged")
	// holders are objects whose signals are about the whole answer.
	holders = set("data result meta metadata pagination paging page_info response_metadata")
)

// read gathers the signals of an answer, of the objects near its top, and of the ends of its texts.
func (s *signals) read(tree any, name string, depth int) {
	const deepest = 3
	switch tree := tree.(type) {
	case string:
		s.readText(tree, name)
	case []any:
		if name == "" { // the pieces of an answer, where a named list holds other records
			for _, piece := range tree[:min(len(tree), 8)] {
				s.read(piece, name, depth)
			}
		}
	case map[string]any:
		if holders.has(name) || len(tree) > 0 && depth == 1 && idOf(tree, []string{"id"}) != nil {
			name = ""
		}
		if s.readMembers(tree, name) || s.paged {
			s.measure(tree)
		}
		for _, key := range sortedKeys(tree) {
			if depth < deepest {
				s.read(tree[key], cmp.Or(name, key), depth+1)
			}
		}
		if s.more && s.bulk == nil {
			s.measure(tree)
		}
	}
}

func (s *signals) cut(note, member string) {
	if !s.more || member == "" && s.member != "" {
		s.more = true
		s.note = fmt.Sprintf("%.200s", note)
		s.member = member
	}
}

// readMembers reports whether the object has a signal. holder is the member of the record that it lies in, if any.
func (s *signals) readMembers(object map[string]any, holder string) (found bool) {
	for _, name := range sortedKeys(object) {
		member := object[name]
		flag, isFlag := member.(bool)
		note := func() string { return name + ": " + string(value.Append(nil, member)) }
		switch {
		case isFlag && cutWords.hasWordOf(name):
			if flag {
				s.cut(note(), cmp.Or(holder, memberNamedIn(name, object)))
			}
		case isFlag && (moreNames.has(name) || wholeNames.has(name)):
			if flag == moreNames.has(name) {
				s.cut(note(), holder)
			}
		case nextNames.has(name):
			s.readNext(name, member, object, note(), holder)
		default:
			continue
		}
		s.paged, found = true, true
	}
	return s.readCounts(object, holder) || found
}

// memberNamedIn returns "body" for "body_truncated", if the object has a body.
func memberNamedIn(flag string, object map[string]any) string {
	for _, name := range sortedKeys(object) {
		if name != flag && strings.Contains("_"+snake(flag)+"_", "_"+snake(name)+"_") {
			return name
		}
	}
	return ""
}

// readNext takes a member that says where the next part starts.
func (s *signals) readNext(name string, next any, object map[string]any, note, holder string) {
	_, more, _ := moreNames.member(object)
	position := PositionOf(next)
	if position == Edge || more == false { // some servers give a cursor even on the last page
		return
	}
	if n, isNumber := position.number(); isNumber && (strings.HasSuffix(snake(name), "_page") || strings.HasSuffix(snake(name), "_line")) {
		position = count(n - 1)
	}
	s.next = position
	s.cut(note, holder)
}

// readCounts reads "page" with "total_pages", or a start with a total. A total alone says nothing, since it may be a price.
func (s *signals) readCounts(object map[string]any, holder string) (found bool) {
	number := func(among names) (int64, bool) {
		_, member, _ := among.member(object)
		n, isNumber := member.(int64)
		return n, isNumber
	}
	page, hasPage := number(pageNames)
	pages, hasPages := number(pagesNames)
	total, hasTotal := number(totalNames)
	offset, hasOffset := number(offsetNames)
	end, hasEnd := number(endNames)
	switch {
	case hasPage && hasEnd && hasTotal:
		s.span(page-1, end, total, holder)
	case hasPage && hasPages:
		s.span(page-1, page, pages, holder)
	case hasOffset && hasTotal && s.next == Edge:
		s.measure(object)
		s.span(offset, offset+s.size, total, holder)
	default:
		s.byPage = s.byPage || hasPage
		return false
	}
	return true
}

var endNames = set("end_line to_line")

// span notes that the answer shows what lies between two counts, out of a total.
func (s *signals) span(from, to, total int64, holder string) {
	s.from, s.ranged, s.paged = count(from), true, true
	if to < total {
		s.next = cmp.Or(count(to), Unknown)
		s.cut(fmt.Sprintf("%d to %d of %d", from+1, to, total), holder)
	}
}

var (
	cutPattern = regexp.MustCompile(`(?i)trunca|tronqu|troncat|gekürzt|abgeschnitten|обрез|усеч|省略|截断|切り詰|omitted|cut off|not shown|` +
		`\d+ (more|additional|remaining) \w+|more (\w+ )?(is |are )?(available|remains?|follows?)`)
	// notePattern matches a remark that is set apart: in brackets, or after an ellipsis.
	notePattern  = regexp.MustCompile(`[\[(<⟦][^\[(\n]*[\])>⟧]\W*$|(\.\.\.|…)[^\n]{0,120}$`)
	rangePattern = regexp.MustCompile(`(?i)(?:showing|lines|characters|chars|bytes|items|rows)\D{0,12}(\d+) ?(?:-|–|to) ?(\d+) of (\d+)`)
	pagePattern  = regexp.MustCompile(`(?i)\b(?:page|part|chunk) (\d+) ?(?:of|/) ?(\d+)`)
	nextPattern  = regexp.MustCompile(`(?i)\b(\w*(?:cursor|token|offset|index|page|start_line))["']?(?: of |\s*[=:]\s*)["']?([\w+/=-]+)`)
	elidedLine   = regexp.MustCompile(`(?im)^\W{0,8}(\.\.\.|…|\[)[^\n]{0,40}\d[^\n]{0,40}(truncated|omitted)[^\n]{0,60}$`)
)

// readText looks for a note in a text's first line, at its end, or on a line of its own where the middle was left out.
func (s *signals) readText(text, member string) {
	const longestNote, shortest = 300, 9
	text = strings.TrimSpace(text)
	if len(text) < shortest {
		return
	}
	if endsInEllipsis(text) {
		s.cut("it ends in an ellipsis, at a round length", member)
	}
	first, _, several := strings.Cut(text, "\n")
	last := text[max(strings.LastIndexByte(text, '\n')+1, len(text)-longestNote):]
	s.readNote(last, member, member == "" || several)
	if several && len(first) <= longestNote {
		s.readNote(first, member, member == "")
	}
	if !s.more && (strings.Contains(text, "truncated") || strings.Contains(text, "omitted")) && len(text) <= mostSearched {
		if note := elidedLine.FindString(text); note != "" {
			s.cut(note, member)
		}
	}
}

// endsInEllipsis holds for a text that a program seems to have cut: at a round length, counted with its ellipsis or without.
func endsInEllipsis(text string) bool {
	kept := strings.TrimSuffix(strings.TrimSuffix(text, "..."), "…")
	isRound := func(text string) bool {
		n := utf8.RuneCountInString(text)
		return n >= 50 && (n%50 == 0 || n%64 == 0)
	}
	return kept != text && (isRound(kept) || isRound(text))
}

// readNote reads one line. A line that may stand alone is a note even without brackets, if it has a number.
func (s *signals) readNote(line, member string, standsAlone bool) {
	hasNumber := strings.ContainsAny(line, "0123456789")
	setApart := strings.ContainsAny(line, "])>⟧…") || strings.Contains(line, "...")
	if !setApart && (!standsAlone || !hasNumber) {
		return
	}
	numbers := func(found []string, i int) int64 {
		n, _ := strconv.ParseInt(found[i], 10, 64)
		return n
	}
	inRange := rangePattern.FindStringSubmatch(line)
	onPage := pagePattern.FindStringSubmatch(line)
	next := nextPattern.FindStringSubmatch(line)
	switch {
	case inRange != nil:
		s.span(numbers(inRange, 1)-1, numbers(inRange, 2), numbers(inRange, 3), member)
	case onPage != nil && (standsAlone || notePattern.MatchString(line)):
		s.span(numbers(onPage, 1)-1, numbers(onPage, 1), numbers(onPage, 2), member)
	case next != nil && (cutPattern.MatchString(line) || nextNames.has(next[1])):
		s.readNext("next_"+next[1], next[2], nil, line, member)
	case cutPattern.MatchString(notePattern.FindString(line)) || standsAlone && hasNumber && cutPattern.MatchString(line):
		s.cut(cmp.Or(notePattern.FindString(line), line), member)
	}
}

// measure notes the members that hold the bulk of an object, and how many items or characters the largest has.
// Those are its lists, and its content or else its longest text.
func (s *signals) measure(object map[string]any) {
	var name, longest string
	for _, key := range sortedKeys(object) {
		text, isText := object[key].(string)
		switch items, isList := object[key].([]any); {
		case isList:
			s.bulk = append(s.bulk, key)
			s.items = max(s.items, int64(len(items)))
		case !isText || idWords.hasWordOf(key) || nextNames.has(key):
		case isContent(key) && !isContent(name), isContent(key) == isContent(name) && len(text) > len(longest):
			name, longest = key, text
		}
	}
	if name != "" {
		s.bulk = append(s.bulk, name)
		s.characters = max(s.characters, int64(utf8.RuneCountInString(longest)))
	}
	s.size = cmp.Or(s.items, s.characters)
}
