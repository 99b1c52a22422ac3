package facts

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/sql"
	"github.com/interlock-gate/interlock/internal/value"
)

// Answer is what came back from a target.
type Answer struct {
	Failed bool
	Text   string
	// Structured is nil where there is no structured result.
	Structured value.Raw
	// Other holds the parts that are neither: pictures, resources, and whatever is not understood.
	Other []value.Raw
	// Detail is all that an error holds besides its Text, such as a code and a cause. No expression sees it.
	Detail value.Raw
	// Known is set where the transport knows more than the policy can: the
	// connection broke, the call never left, or the target asks for input.
	Known core.Reply
	// Lost says that Text is the transport's own account of a failure.
	Lost bool

	// Senses holds what the gate has learned by asking the server, for the entries of "reads" that do not say it themselves.
	Senses map[*policy.Read]Sense
	// Noise holds the values that differ in every answer of this read, and so are no part of a version.
	Noise shown.Noise
}

// Sense is what an answer says of the record that the arguments name.
type Sense int

// The senses.
const (
	// Unasked takes an answer for a record unless it is an error or holds nothing.
	Unasked Sense = iota
	// Record is the record itself, even if it holds nothing.
	Record
	// Absent says that there is no such record.
	Absent
	// SeemsAbsent is what the server says of a made-up id, in words that a record could hold too.
	SeemsAbsent
	// Unsure may be a record, an absence or an error.
	Unsure
	// Error says nothing of the record.
	Error
)

// Tree returns the whole answer as package shown has it.
func (a Answer) Tree() any {
	if a.TooMany() {
		return a.Text + string(a.Structured)
	}
	result := a.parse()
	body := a.body(result)
	if tree := a.extended(body); tree != nil {
		return tree
	}
	if a.holdsNothing(result) {
		return shown.Tree(result)
	}
	return shown.Tree(body)
}

// Rows returns the rows that the answer to an SQL statement lists. It is not ok if it is no such list.
func (a Answer) Rows() (rows []map[string]any, ok bool) { return sql.RowsOf(a.parse(), a.Text) }

// TooMany reports whether the answer holds too many values to be parsed. It is then passed on, but no rule can look at it.
func (a Answer) TooMany() bool {
	return value.TooMany(a.Text) || value.TooMany(a.Structured) || slices.ContainsFunc(a.Other, value.TooMany)
}

// body returns the record as rules see it. result is what parse gave.
func (a Answer) body(result any) any {
	if result == nil {
		return a.Text
	}
	return result
}

// extended returns the tree of an answer that says more than its body, and otherwise nil.
func (a Answer) extended(body any) any {
	pieces := []any{shown.Tree(body)}
	if len(a.Structured) > 0 && !a.repeats(body, value.Append(nil, body)) {
		pieces = append(pieces, shown.Tree(a.Text))
	}
	for _, part := range a.Other {
		if text := value.Members(part).Object("resource").Get("text"); text.Kind() == '"' {
			pieces = append(pieces, map[string]any{"content": value.String(text)})
		} else {
			parsed, _ := value.Parse(part)
			pieces = append(pieces, map[string]any{"attachment": fmt.Sprintf("%x", sha256.Sum256(value.Append(nil, parsed)))})
		}
	}
	if len(pieces) == 1 {
		return nil
	}
	return pieces
}

// JSONAnswer takes a JSON string for text, and any other value for a structured result.
func JSONAnswer(result value.Raw) Answer {
	if result.Kind() == '"' {
		return Answer{Text: value.String(result)}
	}
	return Answer{Text: string(result), Structured: result}
}

// parse returns the structured result, else the text as JSON, else nil.
func (a Answer) parse() any {
	data := a.Structured
	if len(data) == 0 || data.Kind() == 'n' {
		data = value.Raw(a.Text)
	}
	if value.TooMany(data) {
		return nil
	}
	if v, err := value.Parse(data); err == nil {
		return v
	}
	return nil
}

// holdsNothing reports whether an answer is empty: it has no content, or only such as shown.IsNothing holds for.
// result is what parse gave.
func (a Answer) holdsNothing(result any) bool {
	if !shown.IsNothing(result) || len(a.Other) > 0 {
		return false
	}
	inText, err := value.Parse([]byte(a.Text))
	return shown.IsNothing(a.Text) || err == nil && shown.IsNothing(inText)
}

// whole returns the bytes of which a default version is the digest: the body, and
// then each part of the answer that says more. It is stored format, so an answer
// with no such part keeps the version that it has always had.
func (a Answer) whole(body any) []byte {
	out := value.Append(nil, body)
	if !a.repeats(body, out) {
		out = value.Append(append(out, '\n'), a.Text)
	}
	for _, part := range a.Other {
		parsed, _ := value.Parse(part)
		out = value.Append(append(out, 0), parsed)
	}
	return out
}

// repeats reports whether the text only says again what the body does.
func (a Answer) repeats(body any, canonical []byte) bool {
	object, _ := body.(map[string]any)
	if len(a.Structured) == 0 || a.Text == "" || slices.Contains(slices.Collect(maps.Values(object)), any(a.Text)) {
		return true
	}
	inText, _ := value.Parse([]byte(a.Text))
	return bytes.Equal(value.Append(nil, inText), canonical)
}
