// Package shown looks inside a target's answer, to say what an agent was shown by it.
// It is pure, and knows neither policies nor the ledger: package facts asks it these questions.
//
//   - Which records does the answer hold, and is one of them whole? (objects.go)
//   - Which of its values may belong to the envelope and not to the record? (noise.go)
//   - Does it say that it was cut, paged or masked? (part.go, mask.go)
//   - Would a write destroy something that was not shown? (write.go)
//   - How does it differ from an earlier one, and does a write explain that? (changes.go, expected.go)
//
// All of them work on a tree: parsed JSON in the form of package value, or a string for prose.
package shown

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/internal/value"
)

// mostSearched is the length past which a text is content, and is not searched for JSON or for links.
const mostSearched = 1 << 20

// Unwrapped returns the text of an object that only wraps one, as many SDKs make, and any other body as it is.
func Unwrapped(body any) any {
	if wrapper, ok := body.(map[string]any); ok && len(wrapper) == 1 {
		_, member, _ := textWrappers.member(wrapper)
		if text, isText := member.(string); isText {
			return text
		}
	}
	return body
}

// Tree returns the tree of an answer's body, which is its parsed result or its text.
func Tree(body any) any {
	body = Unwrapped(body)
	text, isText := body.(string)
	if !isText || len(text) > mostSearched {
		return body
	}
	pieces, inJSON := split(text)
	switch {
	case inJSON*2 < len(text) || len(pieces) == 0:
		return text
	case len(pieces) == 1:
		return pieces[0]
	}
	return pieces
}

var textWrappers = set("content result text output")

// split divides a text such as `Created: {"id": 7}` into prose and JSON values. inJSON counts the bytes of the latter.
func split(text string) (pieces []any, inJSON int) {
	const mostFailures = 32 // each may have read to the end of the text
	addProse := func(prose string) {
		if strings.TrimSpace(prose) != "" {
			pieces = append(pieces, prose)
		}
	}
	start, failures := 0, 0
	for at := 0; at < len(text) && failures < mostFailures; at++ {
		if text[at] != '{' && text[at] != '[' {
			continue
		}
		raw, err := jsontext.NewDecoder(strings.NewReader(text[at:]), jsontext.AllowDuplicateNames(true)).ReadValue()
		if err != nil || !bytes.ContainsRune(raw, ':') {
			failures++
			continue
		}
		parsed, _ := value.Parse(raw) // the decoder has checked it
		addProse(text[start:at])
		pieces = append(pieces, parsed)
		inJSON += len(raw)
		start = at + len(raw)
		at = start - 1
	}
	addProse(text[start:])
	return pieces, inJSON
}

// Equal reports whether two trees say the same.
func Equal(a, b any) bool { return reflect.DeepEqual(a, b) }

// IsNothing holds for null, blank text, an empty list, and an object whose values are all such.
func IsNothing(v any) bool {
	switch v := v.(type) {
	case string:
		return strings.TrimSpace(v) == ""
	case []any:
		return len(v) == 0
	case map[string]any:
		for _, member := range v {
			if !IsNothing(member) {
				return false
			}
		}
		return true
	}
	return v == nil
}

// Leaves calls visit for each value that is neither a list nor an object, with the name of the member that holds it.
func Leaves(tree any, visit func(name string, leaf any)) { leaves("", tree, visit) }

func leaves(name string, tree any, visit func(string, any)) {
	switch tree := tree.(type) {
	case map[string]any:
		for _, key := range sortedKeys(tree) {
			leaves(key, tree[key], visit)
		}
	case []any:
		for _, item := range tree {
			leaves(name, item, visit)
		}
	default:
		visit(name, tree)
	}
}

// Holds reports whether some leaf of the tree is this string or number.
func Holds(tree any, text string) (found bool) {
	Leaves(tree, func(name string, leaf any) {
		own, _ := value.Text(leaf)
		found = found || name != "" && own == text
	})
	return found
}

// HasID is Holds for members that are named like an id.
func HasID(tree any, id string) (found bool) {
	Leaves(tree, func(name string, leaf any) {
		own, _ := value.Text(leaf)
		found = found || own == id && idWords.hasWordOf(name)
	})
	return found
}

var idWords = set("id iid gid uuid key name path number slug")

func sortedKeys(object map[string]any) []string { return slices.Sorted(maps.Keys(object)) }

// snake spells a name in lower case with underscores, so that "nextCursor" and "Next-Cursor" are one.
func snake(name string) string {
	var out strings.Builder
	previous, gap := ' ', false
	for _, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			gap = true
			continue
		}
		if out.Len() > 0 && (gap || unicode.IsUpper(r) && unicode.IsLower(previous)) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
		previous, gap = r, false
	}
	return out.String()
}

// names is a set of names, each spelled as snake does.
type names map[string]bool

func set(list string) names {
	all := names{}
	for name := range strings.FieldsSeq(list) {
		all[name] = true
	}
	return all
}

func (n names) has(name string) bool { return n[snake(name)] }

// hasWordOf reports whether one of the name's words is in the set.
func (n names) hasWordOf(name string) bool {
	return slices.ContainsFunc(strings.Split(snake(name), "_"), func(word string) bool { return n[word] })
}

// member returns the object's first member whose name is in the set.
func (n names) member(object map[string]any) (name string, v any, found bool) {
	for key, member := range object {
		if n.has(key) && (!found || key < name) {
			name, v, found = key, member, true
		}
	}
	return name, v, found
}
