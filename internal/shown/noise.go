package shown

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/interlock-gate/interlock/internal/value"
)

// Spot is one value in an answer: a member, a parameter of a link, or a word of prose that holds a digit.
type Spot struct {
	// Key says where it stands, and is the same in every answer of that form.
	Key string
	// Name is the member's or the parameter's name, or the words before it in prose.
	Name  string
	Value string
	// InLink marks a parameter.
	InLink bool
}

// Noise holds the keys of the spots that are known to differ in every answer, whatever the record does.
type Noise map[string]bool

// Strip returns the tree without its noise.
func (n Noise) Strip(tree any) any {
	if len(n) == 0 {
		return tree
	}
	return Without(tree, func(s Spot) bool { return n[s.Key] })
}

// under returns the noise of the object at a path.
func (n Noise) under(path string) Noise {
	if path == "" {
		return n
	}
	inner := Noise{}
	for key := range n {
		if rest, found := strings.CutPrefix(key, path+"."); found {
			inner[rest] = true
		}
	}
	return inner
}

// OfItems returns the noise of an item, wherever in the answer its list stands.
// Members of the answer's own object are left out, since an item may have a real one of that name.
func (n Noise) OfItems(answer any) Noise {
	_, isList := answer.([]any)
	inner := Noise{}
	for key := range n {
		if isList {
			inner[key] = true
		}
		for at, r := range key {
			if r == '.' {
				inner[key[at+1:]] = true
			}
		}
	}
	return inner
}

// Spots lists the spots of a tree.
func Spots(tree any) (all []Spot) {
	Without(tree, func(s Spot) bool {
		all = append(all, s)
		return false
	})
	return all
}

// Without returns a copy of the tree that lacks the spots for which drop holds.
func Without(tree any, drop func(Spot) bool) any { return without("", "", tree, drop) }

// without does the work of Without below a path. Words of prose count as spots only at the top of an answer.
func without(path, name string, tree any, drop func(Spot) bool) any {
	switch tree := tree.(type) {
	case map[string]any:
		kept := make(map[string]any, len(tree))
		for key, member := range tree {
			text, isScalar := value.Text(member)
			if !isScalar || !drop(Spot{Key: below(path, key), Name: key, Value: text}) {
				kept[key] = without(below(path, key), key, member, drop)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(tree))
		for i, item := range tree {
			kept[i] = without(path, name, item, drop)
		}
		return kept
	case string:
		text := withoutParameters(path, tree, drop)
		if name == "" {
			return withoutWords(text, drop)
		}
		return text
	}
	return tree
}

var (
	linkPattern      = regexp.MustCompile(`https?://[^\s"'<>?]+\?[^\s"'<>)\]]+`)
	parameterPattern = regexp.MustCompile(`[?&;][\w.-]+=[^&#]*`)
)

// withoutParameters blanks the parameters of the links in a text, where drop holds.
func withoutParameters(path, text string, drop func(Spot) bool) string {
	if len(text) > mostSearched || !strings.Contains(text, "://") {
		return text
	}
	return linkPattern.ReplaceAllStringFunc(text, func(link string) string {
		return parameterPattern.ReplaceAllStringFunc(link, func(parameter string) string {
			name, given, _ := strings.Cut(parameter[1:], "=")
			if drop(Spot{Key: path + "?" + name, Name: name, Value: given, InLink: true}) {
				return parameter[:len(name)+2]
			}
			return parameter
		})
	})
}

// withoutWords drops words from a text. It looks only at the text's two ends, which is where an envelope stands.
func withoutWords(text string, drop func(Spot) bool) string {
	const end = 400
	if len(text) <= 2*end {
		return withoutWordsIn(text, drop)
	}
	head := strings.LastIndexByte(text[:end], '\n') + 1
	tail := len(text) - end + max(strings.IndexAny(text[len(text)-end:], "\n"), 0)
	return withoutWordsIn(text[:head], drop) + text[head:tail] + withoutWordsIn(text[tail:], drop)
}

// wordPattern matches a duration with its unit, a label with its colon, or any other word.
var wordPattern = regexp.MustCompile(`(\d+(?:\.\d+)? ?(?:ms|µs|s|seconds?|milliseconds?)\b)|\pL[\pL_-]*:|[\pL\pN][\pL\pN_.:+/-]*|\n`)

// withoutWordsIn drops those words that hold a digit or follow an id's label, where drop holds. Each is named by
// the words before it.
func withoutWordsIn(text string, drop func(Spot) bool) string {
	var out strings.Builder
	var before, last string // the two words that came before
	copied := 0
	for _, at := range wordPattern.FindAllStringSubmatchIndex(text, -1) {
		word := strings.TrimRight(text[at[0]:at[1]], ".:")
		isDuration := at[2] >= 0
		label := snake(last)
		if label == "id" || label == "at" || label == "of" { // as in "request id", "fetched at" and "as of"
			label = snake(before + " " + last)
		}
		isValue := strings.ContainsFunc(word, unicode.IsDigit) || strings.HasSuffix(label, "_id") && isOpaque(word)
		if !isValue {
			before, last = last, word
			continue
		}
		spot := Spot{Key: "~" + label, Name: label, Value: word}
		if isDuration {
			spot.Key, spot.Name = spot.Key+"~time", "elapsed"
		}
		if drop(spot) {
			out.WriteString(text[copied:at[0]])
			copied = at[0] + len(word)
		}
		before, last = "", ""
	}
	return out.String() + text[copied:]
}

// isOpaque holds for a text that looks made by a machine: long, and with no space in it.
func isOpaque(text string) bool {
	return len(text) >= 8 && !strings.ContainsFunc(text, unicode.IsSpace)
}

// The names that envelopes commonly use. They only say which spots are worth a second read: see package probe.
var (
	requestWords = set("request req trace traceparent correlation span ray rid nonce invocation")
	requestNames = set("response_id call_id query_id log_id x_amz_id_2")
	timingWords  = set("took elapsed latency ms millis ratelimit")
	timingNames  = set(`duration response_time processing_time execution_time query_time server_time time timing timestamp ts now
		as_of generated_at fetched_at retrieved_at served_at responded_at expiry_time expires expires_at expires_in rate_limit_remaining`)
	signatureWords = set("amz goog sig signature expires exp se st skt ske token jwt hmac policy ts timestamp nonce")
	envelopeWords  = set("meta debug headers diagnostics response_metadata rate_limit rate_limits ratelimit")
)

// Suspect reports whether the spot's name or place is one that envelopes use.
func (s Spot) Suspect() bool {
	if s.InLink {
		return signatureWords.hasWordOf(s.Name) || isOpaque(s.Value)
	}
	top, _, nested := strings.Cut(s.Key, ".")
	return s.IsTiming() || requestWords.hasWordOf(s.Name) || requestNames.has(s.Name) || nested && envelopeWords.has(top)
}

// IsTiming reports whether the spot is named like a time or a duration, which two answers can share by chance.
func (s Spot) IsTiming() bool { return timingWords.hasWordOf(s.Name) || timingNames.has(s.Name) }

// Beside reports whether the spot is an opaque value outside the record, which stands at a path below the answer's own object.
func (s Spot) Beside(record string) bool {
	return record != "" && !strings.HasPrefix(s.Key, record+".") && isOpaque(s.Value) && strings.ContainsFunc(s.Value, unicode.IsLetter)
}
