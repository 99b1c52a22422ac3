package sql

import (
	"strconv"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// pythonAsJSON turns what Python's str() makes of a list of rows into JSON. An object such as Decimal('1.5') or
// UUID('…') becomes the text in it, and any other its own spelling.
func pythonAsJSON(text string) string {
	var out strings.Builder
	for text != "" {
		n := 1
		switch c := text[0]; {
		case c == '\'' || c == '"':
			var inside string
			inside, n = pythonString(text)
			out.Write(value.Quote(inside))
		case isLetter(c):
			var json string
			json, n = pythonWord(text)
			out.WriteString(json)
		case isDigit(c):
			n = len(text) - len(strings.TrimLeft(text, "0123456789.e+-"))
			out.WriteString(text[:n])
		default:
			out.WriteByte(c)
		}
		text = text[n:]
	}
	return out.String()
}

// pythonString returns the value of the string that a text starts with, and its length there.
func pythonString(text string) (inside string, n int) {
	var out strings.Builder
	mark, rest := text[0], text[1:]
	for rest != "" && rest[0] != mark {
		r, _, after, err := strconv.UnquoteChar(rest, mark)
		if err != nil {
			return "", len(text)
		}
		out.WriteRune(r)
		rest = after
	}
	return out.String(), min(len(text), len(text)-len(rest)+1)
}

// pythonWord returns the JSON for the name, call or bytes that a text starts with, and its length there.
func pythonWord(text string) (json string, n int) {
	for depth := 0; n < len(text) && (depth > 0 || isWordPart(text[n]) || strings.IndexByte(`.('"`, text[n]) >= 0); n++ {
		switch text[n] {
		case '(':
			depth++
		case ')':
			depth--
		case '\'', '"':
			_, length := pythonString(text[n:])
			n += length - 1
		}
	}
	word := text[:n]
	if constant := map[string]string{"None": "null", "True": "true", "False": "false"}[word]; constant != "" {
		return constant, n
	}
	if _, argument, _ := strings.Cut(word, "("); strings.HasPrefix(argument, "'") {
		word, _ = pythonString(argument)
	}
	return string(value.Quote(word)), n
}
