package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/value"
)

var (
	// lineEnd is what YAML counts lines by.
	lineEnd = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	// tagged matches the start of a node that has a tag, with or without an anchor.
	tagged = regexp.MustCompile(`^(&\S+\s+)?!`)
	// quotedOrComment skips CEL's strings, so that a // in one is not taken for a comment.
	quotedOrComment = regexp.MustCompile(`(?s)[rR]"[^"]*"|[rR]'[^']*'|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|//[^\n]*`)
)

// typed returns the file's text from a node's start to the end of the next line.
func (l *loader) typed(n *yaml.Node) string {
	if n.Line < 1 || n.Line > len(l.lines) {
		return ""
	}
	rest := l.lines[n.Line-1]
	column := 1
	for i := range rest {
		if column == n.Column {
			return rest[i:min(len(rest), i+200)] + "\n" + strings.Join(l.lines[n.Line:min(n.Line+1, len(l.lines))], "")
		}
		column++
	}
	return ""
}

// source turns YAML into CEL, where a list or a mapping holds expressions. It reports a fault if YAML would hand on
// another rule than the one that was typed.
func (l *loader) source(n *yaml.Node, depth int) string {
	var parts []string
	switch {
	case depth > value.MaxDepth:
		l.fault(placeOf(n), "the value nests too deeply")
		return "null"
	// The parser drops a lone "!" without a trace, so the file's own text is asked.
	case n.Kind != yaml.MappingNode && tagged.MatchString(l.typed(n)) &&
		(n.Style&yaml.TaggedStyle == 0 || !slices.Contains(standardTags, n.Tag)):
		l.fault(placeOf(n), "YAML reads a leading ! as a tag; put the expression in quotes")
		return "true"
	case n.Kind == yaml.SequenceNode:
		for _, item := range l.list(n) {
			parts = append(parts, l.source(item, depth+1))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Kind == yaml.MappingNode:
		for _, p := range l.pairs(n) {
			parts = append(parts, strconv.Quote(p.key.Value)+": "+l.source(p.value, depth+1))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case n.ShortTag() == "!!bool":
		return strings.ToLower(n.Value)
	}
	for _, part := range quotedOrComment.FindAllString(n.Value, -1) {
		if strings.HasPrefix(part, "//") && n.Style&(yaml.LiteralStyle|yaml.DoubleQuotedStyle) == 0 &&
			!strings.Contains(l.content, strings.TrimSpace(part)) &&
			!strings.Contains(l.content, strings.ReplaceAll(strings.TrimSpace(part), "'", "''")) {
			l.fault(placeOf(n), "YAML joins these lines, so the // comment takes in the next one; write the expression after a | instead")
		}
	}
	return n.Value
}

var standardTags = []string{"!!str", "!!bool", "!!int", "!!float", "!!null", "!!seq"}

// compile compiles an expression. It returns nil if the node is absent or the expression is faulty.
func (l *loader) compile(n *yaml.Node, condition bool, variables []string) *expr.Expr {
	if n == nil {
		return nil
	}
	return l.compileText(n, strings.TrimSpace(l.source(n, 0)), condition, variables)
}

// compileText compiles source, and reports a fault at its place in the file.
func (l *loader) compileText(n *yaml.Node, source string, condition bool, variables []string) *expr.Expr {
	e, fault := l.compiler.Compile(source, condition, variables)
	if fault == nil {
		return e
	}
	at, message := placeOf(n), fault.Message
	if n.Kind == yaml.ScalarNode && n.Style == 0 && n.Anchor == "" {
		at.column += fault.Column
	}
	if fault.Unknown != "" {
		message = fmt.Sprintf("%q is not known here; %s", fault.Unknown, suggest(fault.Unknown, variables))
	}
	l.fault(at, "in `%.80s`: %s", source, message)
	return nil
}
