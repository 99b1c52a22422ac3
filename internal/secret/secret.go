// Package secret finds passwords, keys and tokens in what is about to be stored, whatever the policy says.
//
// It knows a secret by its name (names.go), by its place in a URL, a command or a statement (text.go), and by its
// shape (shapes.go). [Redactor] takes them out of a call's arguments, and remembers them, so that the same text is
// taken out of all that the gate derives from that call.
//
// It is a net under the policy's "redact". It errs towards hiding, and it can miss a secret that looks like a word.
package secret

import (
	"bytes"
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// Mark stands in the place of a secret.
const Mark = "[redacted]"

// shortest is the length from which a secret is looked for in other texts. A shorter one would be found in ordinary words.
const shortest = 4

// mostKnown bounds the work on a call that is made of secrets. Those past it are hidden only where they were found.
const mostKnown = 256

// A Redactor takes secrets out of values. Its zero value knows none yet.
type Redactor struct {
	// Paths are the dotted paths of arguments that are secret whatever they hold.
	Paths []string
	// Naming are the arguments that name records.
	Naming []string
	// Stores says that the tool's name is about secrets, so that a "value" is one.
	Stores bool
	// Known holds the secrets that have been found.
	Known []string

	// listed holds the texts at the Paths.
	listed []string
}

// Value returns a copy of v, in the form of package value, without its secrets.
func (r *Redactor) Value(v any) any {
	clean := r.walk(v, "")
	if len(r.Known)+len(r.listed) == 0 {
		return clean
	}
	// What a policy redacts is often no secret, such as the word that an edit replaces. If it is a part of a record's
	// name, there is nothing to gain by hiding it elsewhere.
	var names []byte
	for _, name := range r.Naming {
		object, _ := clean.(map[string]any)
		names = value.Append(names, object[name])
	}
	r.Known = append(r.Known, slices.DeleteFunc(r.listed, func(text string) bool { return bytes.Contains(names, []byte(text)) })...)
	r.listed = nil

	// A second pass finds the copies that came before the place which gave a secret away.
	slices.SortFunc(r.Known, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	r.Known = slices.Compact(r.Known)
	return r.withoutKnown(clean, r.replacer())
}

// Text returns a text without its secrets.
func (r *Redactor) Text(text string) string {
	clean, _ := r.Value(text).(string)
	return clean
}

// Text returns a text without the secrets that it gives away by itself.
func Text(text string) string { return new(Redactor).Text(text) }

// ByShape returns a text without the secrets that show by their shape alone.
func ByShape(text string) string {
	lower := strings.ToLower(text)
	return new(Redactor).cut(text, merged(append(findIn(issued, text, lower), findShapes(text, lower)...)))
}

// InAddress is Text for a server's URL or command, where a long random part of a path is likely a key too.
func InAddress(text string) string {
	return new(Redactor).cut(text, merged(append(Find(text), findIn(randomPaths, text, strings.ToLower(text))...)))
}

func (r *Redactor) walk(v any, path string) any {
	switch v := v.(type) {
	case string:
		return r.cut(v, Find(v))
	case []any:
		return r.walkList(v, path)
	case map[string]any:
		return r.walkObject(v, path)
	default:
		return v
	}
}

// walkList also knows a list of a command's words, as in ["--password", "x"], and a pair of a name and a value.
func (r *Redactor) walkList(items []any, path string) []any {
	clean := make([]any, len(items))
	for i, item := range items {
		if i > 0 && introduces(items[i-1], len(items) == 2) {
			clean[i] = hide(item, &r.Known)
		} else {
			clean[i] = r.walk(item, path)
		}
	}
	return clean
}

func introduces(item any, isPair bool) bool {
	word, _ := item.(string)
	return !strings.Contains(word, "=") && (strings.HasPrefix(word, "-") && NamesOption(word) || isPair && Named(word))
}

func (r *Redactor) walkObject(object map[string]any, path string) map[string]any {
	clean := make(map[string]any, len(object))
	besideKey := r.Stores || hasSecretKey(object)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		item := object[key]
		_, isFlag := item.(bool)
		isSecret := item != nil && !isFlag && (Named(key) || besideKey && isPayload(key))
		switch name := r.cut(key, Find(key)); {
		case isSecret:
			clean[name] = hide(item, &r.Known)
		case slices.Contains(r.Paths, path+key):
			clean[name] = hide(item, &r.listed)
		default:
			clean[name] = r.walk(item, path+key+".")
		}
	}
	return clean
}

// hasSecretKey reports whether an object says that its value is a secret's, as {"key": "db_password", "value": …} does.
func hasSecretKey(object map[string]any) bool {
	for key, item := range object {
		if name, isText := item.(string); isText && (isLabel(key) && Named(name) || isLocator(key) && Stores(name)) {
			return true
		}
	}
	return false
}

// hide adds every text in a value to a list, and returns what stands in its place.
func hide(v any, texts *[]string) any {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			hide(item, texts)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			hide(v[key], texts)
		}
	case string, int64, float64, value.Exact:
		if text, _ := value.Text(v); len(text) >= shortest && len(*texts) < mostKnown && !strings.Contains(Mark, text) {
			*texts = append(*texts, text)
		}
	}
	return Mark
}

// cut replaces the spans, which are in order and apart.
func (r *Redactor) cut(text string, spans []Span) string {
	if spans == nil {
		return text
	}
	var clean strings.Builder
	from := 0
	for _, s := range spans {
		hide(text[s.From:s.To], &r.Known)
		clean.WriteString(text[from:s.From] + Mark)
		from = s.To
	}
	return clean.String() + text[from:]
}

// replacer hides the known secrets, also as a URL spells them.
func (r *Redactor) replacer() *strings.Replacer {
	var pairs []string
	for _, secret := range r.Known {
		inQuery := url.QueryEscape(secret)
		pairs = append(pairs, secret, Mark, inQuery, Mark, strings.ReplaceAll(inQuery, "+", "%20"), Mark)
	}
	return strings.NewReplacer(pairs...)
}

func (r *Redactor) withoutKnown(v any, known *strings.Replacer) any {
	switch v := v.(type) {
	case string:
		return known.Replace(v)
	case []any:
		for i, item := range v {
			v[i] = r.withoutKnown(item, known)
		}
		return v
	case map[string]any:
		clean := make(map[string]any, len(v))
		for key, item := range v {
			if slices.Contains(r.Known, key) && !Named(key) {
				key = Mark
			}
			clean[key] = r.withoutKnown(item, known)
		}
		return clean
	default:
		if text, _ := value.Text(v); slices.Contains(r.Known, text) {
			return Mark
		}
		return v
	}
}
