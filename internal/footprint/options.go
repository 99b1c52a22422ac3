package footprint

import (
	"slices"
	"strings"
)

// options is a command's words, sorted as getopt would.
type options struct {
	// given maps each option, with its dashes, to its value.
	given    map[string]string
	operands []string
	// dashes is how many operands came before "--", or -1 if that was not given.
	dashes int
}

// parse sorts words. valued lists the options that take a value, with spaces between them.
func parse(words []string, valued string) options { return sortWords(words, valued, false) }

// parseLeading is parse for a wrapper, whose own options end at its first operand.
func parseLeading(words []string, valued string) options { return sortWords(words, valued, true) }

func sortWords(words []string, valued string, stopsAtOperand bool) options {
	o := options{given: map[string]string{}, dashes: -1}
	takesValue := strings.Fields(valued)
	for len(words) > 0 {
		word := words[0]
		switch isOperand := len(word) < 2 || word[0] != '-'; {
		case word == "--":
			o.dashes = len(o.operands)
			o.operands = append(o.operands, words[1:]...)
			return o
		case isOperand && stopsAtOperand:
			o.operands = words
			return o
		case isOperand:
			o.operands, words = append(o.operands, word), words[1:]
		default:
			words = o.take(word, words[1:], takesValue)
		}
	}
	return o
}

// take notes one word of options, and returns the words that are left after its value.
func (o options) take(word string, rest, takesValue []string) []string {
	name, attached, hasValue := strings.Cut(word, "=")
	if word[1] != '-' && !slices.Contains(takesValue, name) { // letters, of which the first that takes a value is the last
		for i := 1; i < len(word); i++ {
			name, attached = "-"+word[i:i+1], ""
			if slices.Contains(takesValue, name) {
				attached = word[i+1:]
				break
			}
			o.given[name] = ""
		}
		hasValue = attached != ""
	}
	if slices.Contains(takesValue, name) && !hasValue && len(rest) > 0 {
		attached, rest = rest[0], rest[1:]
	}
	o.given[name] = attached
	return rest
}

// has reports whether any of some options was given.
func (o options) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, given := o.given[name]
		return given
	})
}

// value returns the value of an option that has several names.
func (o options) value(names ...string) string {
	for _, name := range names {
		if o.given[name] != "" {
			return o.given[name]
		}
	}
	return ""
}

// operand returns one operand, or "".
func (o options) operand(i int) string {
	if i < len(o.operands) {
		return o.operands[i]
	}
	return ""
}

// after returns the operands that follow the first few.
func (o options) after(n int) []string { return o.operands[min(n, len(o.operands)):] }

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
