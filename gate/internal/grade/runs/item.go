package runs

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/gate/internal/value"
)

// An item is an object of a file, with the messages that it may list already split.
type item struct {
	value.Object
	lists map[string][]value.Object
}

// A splitter makes items in one pass over their text, which is most of the cost of grading.
type splitter struct {
	jsontext.Decoder
	data    []byte
	members []value.Member // of all the item's messages, in one allocation
}

var errTrailing = errors.New("text follows the object")

// split returns an item that shares data's memory.
func (s *splitter) split(data []byte) (it item, err error) {
	s.data, s.members = data, make([]value.Member, 0, min(len(data)/128, 256))
	s.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	it.Object = make(value.Object, 0, 6)
	err = s.object(func(name string) error {
		if s.PeekKind() != '[' || !slices.Contains(listKeys, name) {
			raw, err := s.value()
			it.Object = append(it.Object, value.Member{Name: name, Value: raw})
			return err
		}
		if it.lists == nil {
			it.lists = map[string][]value.Object{}
		}
		from := s.InputOffset()
		it.lists[name], err = s.messages()
		it.Object = append(it.Object, value.Member{Name: name, Value: bytes.TrimLeft(data[from:s.InputOffset()], ": \t\r\n")})
		return err
	})
	if err == nil && len(bytes.TrimSpace(data[s.InputOffset():])) > 0 {
		err = errTrailing
	}
	return it, err
}

func (s *splitter) value() (value.Raw, error) {
	raw, err := s.ReadValue()
	end := int(s.InputOffset())
	return s.data[end-len(raw) : end : end], err
}

// object reads one object. each reads the value of a member.
func (s *splitter) object(each func(name string) error) error {
	_, err := s.ReadToken()
	for err == nil && s.PeekKind() != '}' {
		var name value.Raw
		if name, err = s.value(); err == nil {
			err = each(value.String(name))
		}
	}
	if err == nil {
		_, err = s.ReadToken()
	}
	return err
}

// messages reads an array. An element that is no object comes back empty.
func (s *splitter) messages() ([]value.Object, error) {
	list := make([]value.Object, 0, 32)
	_, err := s.ReadToken()
	for err == nil && s.PeekKind() != ']' {
		from := len(s.members)
		if s.PeekKind() != '{' {
			err = s.SkipValue()
		} else {
			err = s.object(func(name string) error {
				raw, err := s.value()
				s.members = append(s.members, value.Member{Name: name, Value: raw})
				return err
			})
		}
		list = append(list, slices.Clip(s.members[from:]))
	}
	if err == nil {
		_, err = s.ReadToken()
	}
	return list, err
}
