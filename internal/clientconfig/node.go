// Package clientconfig reads the MCP servers in a client's configuration, and puts the proxy in their place.
//
// It changes a file by splicing its text, so that all else stays byte for byte. Each splice can be undone from the
// file alone, so no copy of a secret is kept anywhere.
package clientconfig

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/interlock-gate/interlock/internal/value"
)

// A span is a stretch of a file's text.
type span struct{ start, end int }

type kind int

const (
	other kind = iota
	text
	list
	table
)

// A node is a value of JSON or TOML, with its place in the file.
type node struct {
	kind kind
	// at covers the value. A TOML table under a heading has none.
	at span
	// text is a string's value, or else how a scalar is written.
	text string
	// children are a list's items, or a table's members.
	children []*node

	// name and key are a member's. path is where its key starts, before any dots.
	name string
	key  span
	path int
	// inline says that commas part it from its neighbours, and not lines.
	inline bool
}

// get returns the member that a client would take for a name, which is the last, or nil.
func (n *node) get(name string) *node {
	if n != nil && n.kind == table {
		for _, child := range slices.Backward(n.children) {
			if child.name == name {
				return child
			}
		}
	}
	return nil
}

func (n *node) members() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// after returns the member that follows one, or nil.
func (n *node) after(member *node) *node {
	if i := slices.Index(n.children, member); i >= 0 && i+1 < len(n.children) {
		return n.children[i+1]
	}
	return nil
}

// A document is a file, and the splices that are to be made in it.
type document struct {
	text    []byte
	root    *node
	isTOML  bool
	splices []splice
}

type splice struct {
	span
	with string
}

func parse(path string, text []byte) (d *document, err error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is not saved as UTF-8")
	}
	d = &document{text: text, root: &node{kind: table}, isTOML: strings.EqualFold(filepath.Ext(path), ".toml")}
	// Spaces stand in for a byte order mark, so that the places stay right.
	body := bytes.Clone(text)
	if mark := "\ufeff"; bytes.HasPrefix(body, []byte(mark)) {
		copy(body, strings.Repeat(" ", len(mark)))
	}
	switch {
	case len(bytes.TrimSpace(body)) == 0:
	case d.isTOML:
		d.root, err = parseTOML(body)
	default:
		d.root, err = parseJSON(body)
	}
	return d, err
}

func (d *document) at(s span) string { return string(d.text[s.start:s.end]) }

func (d *document) replace(s span, with string) { d.splices = append(d.splices, splice{s, with}) }

func (d *document) insert(at int, text string) { d.replace(span{at, at}, text) }

// quote writes a string. TOML reads JSON's escapes.
func quote(text string) string { return string(value.Quote(text)) }

var bareKey = regexp.MustCompile(`^[\w-]+$`)

// rename gives a member's key another name, in the same quotes.
func (d *document) rename(member *node, name string) {
	if mark := d.at(member.key)[:1]; mark == `'` {
		d.replace(member.key, mark+name+mark)
	} else if mark == `"` || !bareKey.MatchString(name) {
		d.replace(member.key, quote(name))
	} else {
		d.replace(member.key, name)
	}
}

// assign writes the start of a member.
func (d *document) assign(name string) string {
	if d.isTOML {
		return name + " = "
	}
	return quote(name) + ": "
}

// between returns what parts a member from a new neighbour, up to that one's name.
func (d *document) between(member *node) string {
	separator := ", "
	if !member.inline && bytes.Contains(d.text, []byte("\r\n")) {
		separator = "\r\n"
	} else if !member.inline {
		separator = "\n"
	}
	return separator + d.at(span{member.path, member.key.start})
}

// result returns the text with the splices made.
func (d *document) result() (out []byte) {
	slices.SortStableFunc(d.splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	done := 0
	for _, s := range d.splices {
		out = append(append(out, d.text[done:s.start]...), s.with...)
		done = s.end
	}
	return append(out, d.text[done:]...)
}
