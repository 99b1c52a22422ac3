package clientconfig

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
)

func parseJSON(text []byte) (*node, error) {
	file, err := hujson.Parse(append(text, '\n')) // a last comment needs its line's end
	if err != nil {
		return nil, err
	}
	root := jsonNode(file)
	if root.kind != table {
		return nil, errors.New("it is not a JSON object")
	}
	return root, nil
}

func jsonNode(v hujson.Value) *node {
	n := &node{at: span{v.StartOffset, v.EndOffset}, inline: true}
	switch v := v.Value.(type) {
	case hujson.Literal:
		n.text = v.String()
		if v.Kind() == '"' {
			n.kind = text
		}
	case *hujson.Array:
		n.kind = list
		for _, item := range v.Elements {
			n.children = append(n.children, jsonNode(item))
		}
	case *hujson.Object:
		n.kind = table
		for _, m := range v.Members {
			key, member := jsonNode(m.Name), jsonNode(m.Value)
			member.name, member.key, member.path = key.text, key.at, key.at.start
			n.children = append(n.children, member)
		}
	}
	return n
}

func parseTOML(text []byte) (*node, error) {
	// The parser that gives places checks less than the decoder.
	if err := toml.Unmarshal(text, new(map[string]any)); err != nil {
		if fault, is := errors.AsType[*toml.DecodeError](err); is {
			line, _ := fault.Position()
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		return nil, err
	}
	var parser unstable.Parser
	parser.Reset(text)
	root := &node{kind: table}
	for section := root; parser.NextExpression(); {
		switch e := parser.Expression(); e.Kind {
		case unstable.Table, unstable.ArrayTable:
			section = descend(root, e)
		case unstable.KeyValue:
			addMember(text, section, e, false)
		}
	}
	return root, parser.Error()
}

func spanOf(n *unstable.Node) span { return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)} }

// descend follows a dotted key, and makes the tables that it lacks.
func descend(from *node, e *unstable.Node) *node {
	path := -1
	for keys := e.Key(); keys.Next(); {
		key := keys.Node()
		if path < 0 {
			path = spanOf(key).start
		}
		next := from.get(string(key.Data))
		if next == nil {
			next = &node{kind: table, name: string(key.Data), key: spanOf(key), path: path}
			from.children = append(from.children, next)
		}
		from = next
	}
	return from
}

func addMember(source []byte, to *node, e *unstable.Node, inline bool) {
	member := descend(to, e)
	member.inline = inline
	rest := source[member.key.end:]
	start := len(source) - len(bytes.TrimLeft(rest[bytes.IndexByte(rest, '=')+1:], " \t"))
	fill(source, member, e.Value(), start)
}

// closer finds the end of a list or a table, from the end of its last child.
var closer = regexp.MustCompile(`^(?:[\s,]|#.*)*[\]}]`)

// fill gives a node a TOML value. start is right for a member's; nothing is spliced into a list within a list.
func fill(source []byte, n *node, v *unstable.Node, start int) {
	end := start + 1
	switch v.Kind {
	case unstable.String:
		n.kind, n.text, n.at = text, string(v.Data), spanOf(v)
		return
	case unstable.Array, unstable.InlineTable:
	default:
		n.kind, n.text, n.at = other, string(v.Data), span{start, start + len(v.Data)}
		return
	}
	for children := v.Children(); children.Next(); {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			addMember(source, n, child, true)
		} else {
			n.kind, n.children = list, append(n.children, new(node))
			fill(source, n.children[len(n.children)-1], child, min(end, len(source)-1))
		}
		end = max(end, n.children[len(n.children)-1].at.end)
	}
	if v.Kind == unstable.Array {
		n.kind = list
	}
	end = min(end, len(source))
	n.at = span{start, end + len(closer.Find(source[end:]))}
}
