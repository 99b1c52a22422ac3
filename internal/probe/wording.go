package probe

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// A wording is what two answers to made-up ids have in common.
type wording struct {
	failed bool
	// tokens is their text. A mark stands for an id, or for a value that differed between them.
	tokens []string
	// sample is one of the answers, and id the made-up id that it was for.
	sample Reply
	id     string
	// proved says that the server showed a record at about that time, so this was no outage.
	proved bool
	// failure says that it reads as a denial or an outage.
	failure bool
}

// The marks are private characters. Those of the parents follow firstParent.
const (
	anyValue    = '\uE000'
	ownID       = '\uE001'
	ownStem     = '\uE002'
	firstParent = '\uE003'
)

// longestWording is the length past which an answer is content, and no way of saying that there is none.
const longestWording = 16 << 10

var tokenPattern = regexp.MustCompile(`(?s)[A-Za-z0-9](?:[\w.:+/=-]*[A-Za-z0-9=])?|.`)

// plainText returns a reply's text without what may be its envelope.
func plainText(q Question, reply Reply) string {
	own := q.own()
	reply.Tree = shown.Without(reply.Tree, func(s shown.Spot) bool { return s.Suspect() && s.Value != own })
	return strings.TrimSpace(reply.text())
}

// spellings lists the ways in which an answer may repeat an id.
func spellings(id string) []string {
	quoted := string(value.Quote(id))
	return []string{id, quoted[1 : len(quoted)-1], url.PathEscape(id), url.QueryEscape(id), strings.ToLower(id), strings.ToUpper(id)}
}

// marked returns the tokens of an answer to a made-up id, with marks for the ids.
func marked(q Question, reply Reply) []string {
	text := plainText(q, reply)
	_, stem, _ := splitID(q.own())
	for i, id := range []string{q.own(), stem} {
		for _, spelled := range spellings(id) {
			text = strings.ReplaceAll(text, spelled, string(ownID+rune(i)))
		}
	}
	for i, parent := range q.texts()[:len(q.IDs)-1] {
		if parent != "" {
			alone := regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(strings.ToValidUTF8(parent, "")) + `($|[^\pL\pN])`)
			text = alone.ReplaceAllString(text, "${1}"+string(firstParent+rune(i))+"${2}")
		}
	}
	return tokenPattern.FindAllString(text, -1)
}

// learn returns the wording of two answers. It is not ok if they differ in more than ids and such values as a machine makes.
func learn(questions [2]Question, replies [2]Reply) (w wording, ok bool) {
	if replies[0].Failed != replies[1].Failed || len(replies[0].text())+len(replies[1].text()) > 2*longestWording {
		return w, false
	}
	first := marked(questions[0], replies[0])
	second := marked(questions[1], replies[1])
	if len(first) != len(second) {
		return w, false
	}
	for i, token := range first {
		if token == second[i] {
			continue
		}
		if len(token) < 8 && !strings.ContainsFunc(token+second[i], unicode.IsDigit) {
			return w, false
		}
		first[i] = string(anyValue)
	}
	w = wording{failed: replies[0].Failed, tokens: first, sample: replies[0], id: questions[0].own()}
	w.failure = w.isFailure(questions[0].Tool)
	return w, true
}

// likeness is how close an answer is to a wording.
type likeness int

const (
	unlike likeness = iota
	// near means the same but for an id or a number, or the same with more after it.
	near
	same
)

// compare says how close an answer is to the wording, once the question's own ids are put in.
func (w wording) compare(q Question, reply Reply) likeness {
	if reply.Failed != w.failed || isLong(reply.Tree, 2*longestWording) || w.ignoresID(q, reply) {
		return unlike
	}
	text := plainText(q, reply)
	longest := slices.MaxFunc(append(w.opening(), ""), func(a, b string) int { return weight(a) - weight(b) })
	if weight(longest) > 0 && !strings.Contains(text, longest) {
		return unlike
	}
	matches := func(pattern string) bool {
		found, _ := regexp.MatchString(`(?s)^`+pattern, text) // a pattern that is too large matches nothing
		return found
	}
	_, isProse := w.sample.Tree.(string)
	switch opening := w.opening(); {
	case matches(pattern(w.tokens, q, false) + `$`):
		return same
	case matches(pattern(w.tokens, q, true)+`$`) && len(w.tokens) > 1:
		return near
	case (isProse || len(opening) < len(w.tokens)) && words(opening) >= 2 && matches(pattern(opening, q, false)+`($|[^\pL\pN])`):
		return near
	}
	return unlike
}

// ignoresID reports whether the server gives one record for every id, and has now been asked for that very one. It
// has then shown it.
func (w wording) ignoresID(q Question, reply Reply) bool {
	return !w.failed && !w.namesID() && shown.HasID(reply.Tree, q.own())
}

// weight returns a token's length if it is a plain word, which every match must have, and otherwise 0.
func weight(token string) int {
	if strings.ContainsFunc(token, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return 0
	}
	return len(token)
}

func words(tokens []string) (n int) {
	for _, token := range tokens {
		n += min(weight(token), 1)
	}
	return n
}

// opening returns the wording's first sentence, without its full stop.
func (w wording) opening() []string {
	for i, token := range w.tokens {
		if token == "。" || token == "." && (i+1 == len(w.tokens) || strings.TrimSpace(w.tokens[i+1]) == "") {
			return w.tokens[:i:i]
		}
	}
	return slices.Clip(w.tokens)
}

var nonZero = regexp.MustCompile(`^[\d.]*[1-9][\d.]*$`)

// pattern returns the regular expression for tokens, with the question's ids. A loose one takes any id, and any number but 0.
func pattern(tokens []string, q Question, loose bool) string {
	ids := q.texts()
	_, stem, _ := splitID(q.own())
	oneOf := func(id string) string {
		if loose {
			return `[^\n"]{0,300}`
		}
		all := spellings(id)
		for i, spelled := range all {
			all[i] = regexp.QuoteMeta(spelled)
		}
		return `(?:` + strings.Join(all, "|") + `)`
	}
	var out strings.Builder
	for _, token := range tokens {
		switch mark := []rune(token)[0]; {
		case mark == anyValue, loose && nonZero.MatchString(token):
			out.WriteString(`[\w.:+/=-]+`)
		case mark == ownID:
			out.WriteString(oneOf(q.own()))
		case mark == ownStem:
			out.WriteString(oneOf(stem))
		case mark >= firstParent && int(mark-firstParent) < len(ids):
			out.WriteString(oneOf(ids[mark-firstParent]))
		default:
			out.WriteString(regexp.QuoteMeta(token))
		}
	}
	return out.String()
}

// namesID reports whether the wording repeats the id that was asked for.
func (w wording) namesID() bool {
	return slices.Contains(w.tokens, string(ownID)) || slices.Contains(w.tokens, string(ownStem))
}

// literal returns the wording's own words, without the ids.
func (w wording) literal() string { return strings.Join(w.tokens, "") }

// isLong reports whether a tree has more than so many bytes, without writing all of it out.
func isLong(tree any, most int) bool { return remaining(tree, most) < 0 }

// remaining returns what is left of a budget of bytes after a tree. It stops counting below zero.
func remaining(tree any, budget int) int {
	switch tree := tree.(type) {
	case string:
		return budget - len(tree)
	case []any:
		for i := 0; i < len(tree) && budget >= 0; i++ {
			budget = remaining(tree[i], budget-1)
		}
	case map[string]any:
		for name, member := range tree {
			if budget >= 0 {
				budget = remaining(member, budget-len(name)-4)
			}
		}
	}
	return budget - 1
}
