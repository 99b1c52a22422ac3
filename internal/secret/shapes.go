package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// A shape is one of the rules of Gitleaks, which know the keys of some two hundred services.
type shape struct {
	ID, Regex, Path string
	Keywords        []string

	pattern func() *regexp.Regexp
}

// shapes reads the rules when they are first needed, and compiles each only when a text has its keyword. A hook starts
// anew for every call, and Gitleaks' own loader compiles them all.
var shapes = sync.OnceValue(func() []shape {
	var file struct{ Rules []shape }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		panic(err) // the file is built into the program, and a test reads it
	}
	// The generic rule takes any "key" for a secret, those for curl are in text.go, and one with a path is about a kind of file.
	rules := slices.DeleteFunc(file.Rules, func(s shape) bool {
		return s.ID == "generic-api-key" || strings.HasPrefix(s.ID, "curl-") || s.Path != ""
	})
	for i := range rules {
		rules[i].pattern = compiled(rules[i].Regex)
	}
	return rules
})

func findShapes(text, lower string) (spans []Span) {
	if !hasRandomPart(text) {
		return nil
	}
	for _, s := range shapes() {
		if !slices.ContainsFunc(s.Keywords, func(word string) bool { return strings.Contains(lower, word) }) {
			continue
		}
		for _, at := range s.pattern().FindAllStringSubmatchIndex(text, -1) {
			if len(at) > 2 && at[2] >= 0 { // the first group, if there is one, is the secret
				at = at[2:]
			}
			spans = append(spans, Span{at[0], at[1]})
		}
	}
	return spans
}

// hasRandomPart reports whether a text has a run of letters and digits that is longer than any in a UUID, and is no plain word.
func hasRandomPart(text string) bool {
	const longestInUUID = 12
	run, isMixed := 0, false
	for _, c := range []byte(text) {
		isLower := 'a' <= c && c <= 'z'
		if !isLower && (c < 'A' || c > 'Z') && (c < '0' || c > '9') {
			run, isMixed = 0, false
			continue
		}
		run++
		isMixed = isMixed || !isLower
		if run > longestInUUID && isMixed {
			return true
		}
	}
	return false
}
