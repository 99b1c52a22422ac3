package value

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Raw is JSON text as it was sent.
type Raw = jsontext.Value

// Member is one member of an Object.
type Member struct {
	Name  string
	Value Raw
}

// Object is a JSON object whose values stay as they were sent, so that editing
// one member leaves the others untouched, byte for byte.
type Object []Member

// ParseObject splits a JSON object into members, which share data's memory.
func ParseObject(data []byte) (o Object, err error) {
	o = make(Object, 0, 6)
	err = split(data, '{', func(d *jsontext.Decoder) error {
		name, err := d.ReadToken()
		if err != nil {
			return err
		}
		member := Member{Name: name.String()}
		member.Value, err = slice(d, data)
		o = append(o, member)
		return err
	})
	if err != nil {
		return nil, err
	}
	return o, nil
}

// Members is ParseObject for a value that may be absent or of another type.
func Members(data Raw) Object {
	if data.Kind() != '{' {
		return nil
	}
	o, _ := ParseObject(data)
	return o
}

// Items splits a JSON array. Anything else has no items.
func Items(data Raw) (items []Raw) {
	err := split(data, '[', func(d *jsontext.Decoder) error {
		item, err := slice(d, data)
		items = append(items, item)
		return err
	})
	if err != nil {
		return nil
	}
	return items
}

func slice(d *jsontext.Decoder, data []byte) (Raw, error) {
	raw, err := d.ReadValue()
	end := int(d.InputOffset())
	return data[end-len(raw) : end : end], err
}

// split calls each for every member or item of an object or an array.
func split(data []byte, open jsontext.Kind, each func(*jsontext.Decoder) error) error {
	return read(data, lenient, func(d *jsontext.Decoder) error {
		if token, err := d.ReadToken(); err != nil {
			return err
		} else if token.Kind() != open {
			return errors.New("it is not a JSON object")
		}
		for d.PeekKind() != '}' && d.PeekKind() != ']' {
			if err := each(d); err != nil {
				return err
			}
		}
		_, err := d.ReadToken()
		return err
	})
}

// Get returns a member's value, or nil. Of a repeated name, the last counts.
func (o Object) Get(name string) Raw {
	for _, m := range slices.Backward(o) {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// String returns a member that is a string, else "".
func (o Object) String(name string) string { return String(o.Get(name)) }

// Object returns a member that is an object, else nil.
func (o Object) Object(name string) Object { return Members(o.Get(name)) }

// With returns a copy in which the member has the value.
func (o Object) With(name string, v Raw) Object {
	i := slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
	if i < 0 {
		i = len(o)
	}
	return slices.Insert(o.Without(name), i, Member{name, v})
}

// Without returns a copy that lacks the member.
func (o Object) Without(name string) Object {
	return slices.DeleteFunc(append(make(Object, 0, len(o)+1), o...), func(m Member) bool { return m.Name == name })
}

// Ambiguity reports two names that a parser could take for one, or a name that
// differs only in case from one of those known.
func (o Object) Ambiguity(known ...string) error {
	first := make(map[string]string, len(o))
	for _, m := range o {
		folded := Fold(m.Name)
		if other, seen := first[folded]; seen && other == m.Name {
			return fmt.Errorf("the key %.60q is given twice", m.Name)
		} else if seen {
			return fmt.Errorf("the keys %.60q and %.60q differ only in case", other, m.Name)
		}
		first[folded] = m.Name
	}
	for _, name := range known {
		if given, seen := first[Fold(name)]; seen && given != name {
			return fmt.Errorf("the key %q differs from %q only in case", given, name)
		}
	}
	return nil
}

// Size is about the length of the object's JSON, and a line end.
func (o Object) Size() int {
	size := 3
	for _, m := range o {
		size += len(m.Name) + len(m.Value) + 4
	}
	return size
}

// Raw returns the object as JSON.
func (o Object) Raw() Raw { return o.Append(make([]byte, 0, o.Size())) }

// Append appends the object as JSON.
func (o Object) Append(out []byte) []byte {
	out = append(out, '{')
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, m.Name)
		out = append(append(out, ':'), m.Value...)
	}
	return append(out, '}')
}

// String returns the text of a JSON string, else "".
func String(raw Raw) string {
	if raw.Kind() != '"' {
		return ""
	}
	if len(raw) >= 2 && bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw) // it replaces invalid UTF-8
	return string(text)
}

// Quote returns text as a JSON string.
func Quote(text string) Raw { return Append(nil, text) }

// List returns the items as a JSON array.
func List(items ...Raw) Raw {
	size := 3 // with room for a line end
	for _, item := range items {
		size += len(item) + 1
	}
	out := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// Of returns the JSON of one of the program's own types, which always encode.
func Of[T any](v T) Raw {
	raw, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return raw
}
