package shown

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/interlock-gate/interlock/internal/value"
)

// Position is a place in a record: a cursor, or a count of what comes before it.
type Position string

// The positions that need no value from the target.
const (
	// Edge is the record's start where a part begins, and its end where a part stops.
	Edge Position = ""
	// Unknown joins no other part.
	Unknown Position = "?"
)

// PositionOf takes a cursor or a count. Null, 0 and blank text are the Edge.
func PositionOf(v any) Position {
	text, fit := value.Text(v)
	switch {
	case v == nil || text == "0":
		return Edge
	case !fit:
		return Unknown
	}
	return Position(text)
}

func count(n int64) Position { return PositionOf(max(n, 0)) }

func (p Position) number() (int64, bool) {
	n, err := strconv.ParseInt(cmp.Or(string(p), "0"), 10, 64)
	return n, err == nil
}

// Part says which stretch of a record a read showed. It is stored format.
type Part struct {
	// From is where it starts, and To where the next part does.
	From Position `json:"from,omitzero"`
	To   Position `json:"to,omitzero"`
	// Asked says that the read's arguments chose the part, so that other arguments would show more.
	Asked bool `json:"asked,omitzero"`
	// Note is the argument, the member or the sentence that marks it as a part.
	Note string `json:"note,omitzero"`
	// Members names those that may be cut. With Only, the answer says that no other is.
	Members []string `json:"members,omitempty"`
	Only    bool     `json:"only,omitzero"`
}

// IsWhole reports whether the part reaches from the record's start to its end.
func (p Part) IsWhole() bool { return p.From == Edge && p.To == Edge }

// The names of arguments that choose a part.
var (
	cursorNames = set("cursor start_cursor page_cursor next_cursor page_token next_token next_page_token continuation continuation_token")
	offsetNames = set("offset skip start_index start_offset start_char start_byte line_offset")
	pageNames   = set("page page_number chunk chunk_index part start_line from_line") // these count from 1
	choiceNames = set("tail fields properties columns select range view_range section")
)

// ChoosesPart reports whether an argument of this name is taken to choose a part of a record.
func ChoosesPart(name string) bool {
	return slices.ContainsFunc([]names{cursorNames, offsetNames, pageNames, limitNames, choiceNames},
		func(n names) bool { return n.has(name) })
}

// FindPart returns the part that a read showed, or nil if nothing says that it was less than the whole record.
// args are the read's arguments, without those that name the record.
func FindPart(args map[string]any, tree any) *Part {
	p := askedFor(args)
	var said signals
	said.read(tree, "", 0)
	if !p.Asked && !said.more && said.from == Edge {
		return nil
	}
	p.From = cmp.Or(p.From, said.from)
	if said.ranged && p.From != Unknown {
		p.From = said.from
	}
	if !said.more && !said.paged && p.From != Unknown {
		p.To = endByLimit(p.From, args, tree)
	}
	if !said.more {
		return &p
	}
	p.Note = said.note
	p.To = cmp.Or(said.next, said.after(p.From, args))
	p.Members, p.Only = []string{said.member}, true
	if said.member == "" {
		p.Members, p.Only = said.bulk, false
	}
	return &p
}

// askedFor returns what the arguments say of a part.
func askedFor(args map[string]any) (p Part) {
	for _, name := range sortedKeys(args) {
		n, isNumber := PositionOf(args[name]).number()
		switch {
		case IsNothing(args[name]):
			continue
		case choiceNames.has(name):
			return Part{From: Unknown, To: Unknown, Asked: true, Note: name}
		case cursorNames.has(name), offsetNames.has(name) && isNumber:
			p.From = PositionOf(args[name])
		case pageNames.has(name) && isNumber:
			p.From = count(n - 1)
		case limitNames.has(name) && isNumber:
		default:
			continue
		}
		p.Asked, p.Note = true, name
	}
	return p
}

// after works out where the next part starts, for an answer that does not say.
func (s *signals) after(from Position, args map[string]any) Position {
	start, isNumber := from.number()
	switch {
	case !isNumber:
		return Unknown
	case s.byPage || countsPages(args):
		return count(start + 1)
	case s.size > 0:
		return count(start + s.size)
	}
	return Unknown
}

// Join returns the indices of parts that together are the whole record. If there are none, it says what is unseen.
func Join(parts []Part) (chain []int, unseen string) {
	reached := Edge
	for range parts {
		next := furthest(parts, chain, reached)
		if next < 0 {
			break
		}
		chain, reached = append(chain, next), parts[next].To
		if reached == Edge {
			return chain, ""
		}
	}
	if from := parts[0].From; chain == nil && from != Edge && from != Unknown {
		return nil, fmt.Sprintf("its start, which comes before %s", value.Word(from))
	}
	if chain == nil {
		return nil, fmt.Sprintf("all that lies outside the part which %s chose", value.Word(parts[0].Note))
	}
	unseen = "the rest of it"
	if reached != Unknown {
		unseen = fmt.Sprintf("everything from %s on", value.Word(reached))
	}
	note := parts[chain[len(chain)-1]].Note
	if ChoosesPart(note) {
		return nil, fmt.Sprintf("%s (the answer is as long as its limit allows)", unseen)
	}
	return nil, fmt.Sprintf("%s (the answer says: %s)", unseen, value.Visible(note))
}

// furthest returns the first of the parts that go on from a position and get furthest, or -1.
func furthest(parts []Part, used []int, at Position) int {
	best := -1
	for i, p := range parts {
		if !slices.Contains(used, i) && p.joins(at) && (best < 0 || p.outruns(parts[best])) {
			best = i
		}
	}
	return best
}

// outruns reports whether the part is known to end later than another.
func (p Part) outruns(other Part) bool {
	return other.To != Edge && (p.To == Edge || other.To == Unknown || precedes(other.To, p.To))
}

func (p Part) joins(at Position) bool {
	overlaps := precedes(p.From, at) && (p.To == Edge || precedes(at, p.To))
	return at != Unknown && (p.From == at || overlaps)
}

// precedes orders small counts. A large number is a cursor, whose order says nothing.
func precedes(a, b Position) bool {
	const largest = 1 << 30
	x, aIsNumber := a.number()
	y, bIsNumber := b.number()
	return aIsNumber && bIsNumber && x < y && y < largest
}
