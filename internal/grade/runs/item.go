package runs

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/internal/value"
)

// An item is an object of a file, with the messages that it may list already split.
type item struct {
	value.Object
	lists map[string][]value.Object
}

func (it item) whole() bool { return isRun(it.Object) && !isRPC(unwrap(it.Object)) }

// A splitter makes items in one pass over their text, which is most of the cost of grading.
type splitter struct {
	jsontext.Decoder
	source  bytes.Buffer
	data    []byte
	members []value.Member // of all the item's messages, in one allocation
}

var errTrailing = errors.New("text follows the object")

var (
	lenient   = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	splitters = sync.Pool{New: func() any { return new(splitter) }}
)

func (s *splitter) start(data []byte) {
	s.data = data
	s.members = nil
	s.source = *bytes.NewBuffer(data)
	s.Reset(&s.source, lenient...)
}

// objects splits the objects of an array that is known to be valid. Anything else has none.
func objects(array value.Raw) []value.Object {
	if array.Kind() != '[' {
		return nil
	}
	s := splitters.Get().(*splitter)
	defer splitters.Put(s)
	s.start(array)
	list, _ := s.messages(1)
	return list
}

// split returns an item that shares data's memory.
func (s *splitter) split(data []byte) (it item, err error) {
	s.start(data)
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
		it.lists[name], err = s.messages(min(len(data)/400+4, 64))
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
		name, err = s.value()
		if err == nil {
			err = each(value.String(name))
		}
	}
	if err == nil {
		_, err = s.ReadToken()
	}
	return err
}

// messages reads an array. An element that is no object comes back empty.
func (s *splitter) messages(expected int) ([]value.Object, error) {
	list := make([]value.Object, 0, expected)
	s.members = make([]value.Member, 0, 3*expected)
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
