package sql

import (
	"strings"
	"unicode/utf8"
)

type tokenKind int

const (
	end tokenKind = iota
	// word is a keyword or a name without quotes, in lower case.
	word
	// quoted is a name in quotes, or any name after a dot or an AS.
	quoted
	// text is a string whose value is known, and opaque any other string or a parameter.
	text
	opaque
	number
	symbol
	// group is what stands between parentheses, and array between PostgreSQL's brackets.
	group
	array
)

type token struct {
	kind  tokenKind
	text  string
	inner []token
}

func (t token) is(text string) bool     { return (t.kind == word || t.kind == symbol) && t.text == text }
func (t token) isAny(words string) bool { return t.kind == word && among(t.text, words) }
func (t token) isName() bool            { return t.kind == word || t.kind == quoted }

// among reports whether a list of words has one. A list is a constant, so that it costs nothing at the program's start.
func among(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

// at returns a token, or one of the kind end.
func at(ts []token, i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func split(ts []token, separator string) (parts [][]token) {
	start := 0
	for i, t := range ts {
		if t.is(separator) {
			parts, start = append(parts, ts[start:i]), i+1
		}
	}
	return append(parts, ts[start:])
}

// cut divides tokens before the first of some keywords.
func cut(ts []token, keywords string) (before, rest []token) {
	for i, t := range ts {
		if t.isAny(keywords) && (t.text != "from" || !at(ts, i-1).is("distinct") || !at(ts, i-2).isAny("is not")) {
			return ts[:i], ts[i:]
		}
	}
	return ts, nil
}

// A lexer takes tokens from the front of a text.
type lexer struct {
	*parser
	rest string
}

func (p *parser) tokens(source string) []token {
	if strings.ContainsRune(source, 0) || !utf8.ValidString(source) {
		refuse("It holds bytes that are no text.")
	}
	return (&lexer{p, source}).until("", 0)
}

// until reads tokens up to a closing bracket, or with "" to the end.
func (l *lexer) until(closer string, depth int) (ts []token) {
	if depth > MaxDepth {
		refuse("It is nested more than %d deep, and was not read.", MaxDepth)
	}
	for {
		t := l.next()
		switch previous := at(ts, len(ts)-1); {
		case t.kind == end && closer == "", t.is(closer):
			return ts
		case t.kind == end, t.is(")"), t.is("]"), t.is(";") && depth > 0:
			refuse("It is not understood: its brackets do not match.")
		case t.is("("):
			t = token{kind: group, text: "(", inner: l.until(")", depth+1)}
		case t.is("["):
			t = token{kind: array, text: "[", inner: l.until("]", depth+1)}
		case t.kind == word && (previous.is(".") || previous.is("as") && !t.isAny("not materialized select with values")):
			t.kind = quoted
		}
		if t.isName() {
			l.names[t.text] = true
		}
		ts = append(ts, t)
	}
}

func (l *lexer) take(n int) string {
	taken := l.rest[:n]
	l.rest = l.rest[n:]
	return taken
}

// span returns how many bytes at the front, from an offset on, are of a class.
func (l *lexer) span(from int, is func(byte) bool) int {
	for from < len(l.rest) && is(l.rest[from]) {
		from++
	}
	return from
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf }
func isWordPart(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' }

func (l *lexer) next() token {
	l.skipSpace()
	if l.rest == "" {
		return token{}
	}
	isSQLite := l.Dialect == SQLite
	switch c := l.rest[0]; {
	case c == '\'':
		return l.text()
	case c == '"', isSQLite && c == '`':
		return l.name(l.enclosed(c))
	case isSQLite && c == '[':
		return l.name(l.upTo(1, "]"))
	case isDigit(c), c == '.' && len(l.rest) > 1 && isDigit(l.rest[1]):
		return l.number()
	case isLetter(c):
		return l.word()
	case c == '$' && !isSQLite:
		return l.dollar()
	case isSQLite && strings.IndexByte("?:@$", c) >= 0:
		parameter := l.take(l.span(1, isWordPart))
		if strings.HasPrefix(l.rest, "(") || strings.HasPrefix(l.rest, ":") { // SQLite reads on, through quotes too
			refuse("It is not understood, at %.40q.", parameter)
		}
		return token{kind: opaque, text: parameter}
	}
	return l.symbol()
}

func (l *lexer) skipSpace() {
	lineEnds := "\n\r"
	if l.Dialect == SQLite {
		lineEnds = "\n"
	}
	for {
		l.rest = strings.TrimLeft(l.rest, " \t\n\r\f")
		switch {
		case strings.HasPrefix(l.rest, "--"):
			l.take(l.span(2, func(c byte) bool { return strings.IndexByte(lineEnds, c) < 0 }))
		case strings.HasPrefix(l.rest, "/*") && l.Dialect == SQLite:
			l.upTo(2, "*/")
		case strings.HasPrefix(l.rest, "/*"):
			l.skipNestedComment()
		default:
			return
		}
	}
}

func (l *lexer) skipNestedComment() {
	l.take(2)
	for depth := 1; depth > 0; {
		switch {
		case l.rest == "":
			refuse("It is not understood: a comment does not end.")
		case strings.HasPrefix(l.rest, "/*"):
			depth++
			l.take(2)
		case strings.HasPrefix(l.rest, "*/"):
			depth--
			l.take(2)
		default:
			l.take(1)
		}
	}
}

// upTo takes an opener of some length, and returns what stands between that and a closer.
func (l *lexer) upTo(opener int, closer string) string {
	inside, rest, found := strings.Cut(l.rest[opener:], closer)
	if !found {
		refuse("It is not understood: a %.20s is missing.", closer)
	}
	l.rest = rest
	return inside
}

// enclosed takes a text between two marks, in which a doubled mark stands for itself.
func (l *lexer) enclosed(mark byte) string {
	pieces := []string{l.upTo(1, string(mark))}
	for l.rest != "" && l.rest[0] == mark {
		pieces = append(pieces, l.upTo(1, string(mark)))
	}
	return strings.Join(pieces, string(mark))
}

func (l *lexer) name(spelled string) token {
	const longest = 63
	if l.Dialect == PostgreSQL && len(spelled) > longest {
		refuse("It has a name that PostgreSQL would cut short.")
	}
	return token{kind: quoted, text: l.Fold(spelled)}
}

func (l *lexer) text() token {
	value := l.enclosed('\'')
	switch {
	case l.Dialect == SQLite || !strings.Contains(value, `\`):
		return token{kind: text, text: value}
	case strings.Contains(value+"'", `\'`):
		refuse("It has a backslash before a quote, which PostgreSQL reads in two ways, by a setting.")
	}
	return token{kind: opaque, text: value}
}

func (l *lexer) word() token {
	t := l.name(lowerASCII(l.take(l.span(0, isWordPart))))
	t.kind = word
	switch isPostgreSQL := l.Dialect == PostgreSQL; {
	case isPostgreSQL && t.text == "e" && strings.HasPrefix(l.rest, "'"):
		return l.escapedText()
	case isPostgreSQL && t.text == "u" && (strings.HasPrefix(l.rest, `&"`) || strings.HasPrefix(l.rest, "&'")):
		refuse("It is not understood, at U&.")
	}
	return t
}

func (l *lexer) escapedText() token {
	for i := 1; i < len(l.rest); i++ {
		switch {
		case l.rest[i] == '\\', strings.HasPrefix(l.rest[i:], "''"):
			i++
		case l.rest[i] == '\'':
			return token{kind: opaque, text: l.take(i + 1)}
		}
	}
	refuse("It is not understood: a ' is missing.")
	return token{}
}

func (l *lexer) dollar() token {
	if n := l.span(1, isDigit); n > 1 && l.span(1, isWordPart) == n {
		return token{kind: opaque, text: l.take(n)}
	}
	n := l.span(1, func(c byte) bool { return isLetter(c) || isDigit(c) })
	if n == len(l.rest) || l.rest[n] != '$' || isDigit(l.rest[1]) {
		refuse("It is not understood, at %.40q.", l.rest)
	}
	return token{kind: text, text: l.upTo(n+1, l.rest[:n+1])}
}

func (l *lexer) number() token {
	n := l.span(0, isDigit)
	if strings.HasPrefix(l.rest[n:], ".") {
		n = l.span(n+1, isDigit)
	}
	if rest := strings.ToLower(l.rest[n:min(n+2, len(l.rest))]); rest == "e+" || rest == "e-" {
		n = l.span(n+2, isDigit)
	} else if len(rest) == 2 && rest[0] == 'e' && isDigit(rest[1]) {
		n = l.span(n+1, isDigit)
	}
	if n < len(l.rest) && isWordPart(l.rest[n]) { // versions differ on where 1from ends
		refuse("It is not understood, at %.40q.", l.rest)
	}
	return token{kind: number, text: l.take(n)}
}

const operatorMarks = "+-*/<>=~!@#%^&|?"

// symbol takes punctuation, or a known operator. A database's own operator could run any function.
func (l *lexer) symbol() token {
	if strings.HasPrefix(l.rest, "::") {
		return token{kind: symbol, text: l.take(2)}
	}
	if strings.IndexByte("()[],;.:", l.rest[0]) >= 0 {
		return token{kind: symbol, text: l.take(1)}
	}
	const longest = 8
	op := l.rest[:min(len(l.rest), longest)]
	op = op[:len(op)-len(strings.TrimLeft(op, operatorMarks))]
	op, _, _ = strings.Cut(op, "--")
	op, _, _ = strings.Cut(op, "/*")
	if len(op) > 1 && (l.Dialect == SQLite || !strings.ContainsAny(op, "~!@#%^&|?")) { // the sign of what follows
		op = op[:1] + strings.TrimRight(op[1:], "+-")
	}
	if !among(op, operators) {
		refuse("It is not understood, at %.20q.", l.rest)
	}
	return token{kind: symbol, text: l.take(len(op))}
}
