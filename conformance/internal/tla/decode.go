// Package tla converts between Go values and the text of TLA+ values. A struct
// is a record with the same fields in lowerCamel; a slice is a sequence, and
// can also be read from a set or from the values of a function.
package tla

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"
)

func fieldName(goName string) string {
	if goName == "ID" {
		return "id"
	}
	return strings.ToLower(goName[:1]) + goName[1:]
}

// Decode reads the value at the start of text, as TLC prints it. A field that T
// lacks is an error, so that the specification cannot grow state unnoticed.
func Decode[T any](text string) (T, error) { return decode[T](&reader{text: text}) }

// Pick is Decode for a T that has only some of the fields.
func Pick[T any](text string) (T, error) { return decode[T](&reader{text: text, lenient: true}) }

func decode[T any](r *reader) (value T, err error) {
	r.value(reflect.ValueOf(&value).Elem())
	return value, r.err
}

// A reader reads nothing more after its first error. Where it is given the zero
// reflect.Value, it skips.
type reader struct {
	text    string
	lenient bool
	err     error
}

func (r *reader) fail(what string) {
	if r.err == nil {
		r.err = fmt.Errorf("TLA+ value: %s at %.40q", what, r.text)
	}
	r.text = ""
}

func (r *reader) accept(token string) (ok bool) {
	r.text, ok = strings.CutPrefix(strings.TrimLeft(r.text, " \r\n"), token)
	return ok
}

func (r *reader) expect(token string) {
	if !r.accept(token) {
		r.fail("expected " + token)
	}
}

func (r *reader) word() string {
	r.accept("")
	rest := strings.TrimLeftFunc(r.text, func(c rune) bool { return c == '-' || c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) })
	word := r.text[:len(r.text)-len(rest)]
	r.text = rest
	return word
}

func (r *reader) list(separator, end string, item func()) {
	if r.accept(end) {
		return
	}
	for item(); r.accept(separator); {
		item()
	}
	r.expect(end)
}

// value reads any value into v. With the zero v, it skips the value.
func (r *reader) value(v reflect.Value) {
	switch {
	case r.accept("["):
		r.list(",", "]", func() { r.field(v) })
	case r.accept("<<"):
		r.list(",", ">>", func() { r.element(v) })
	case r.accept("{"):
		r.list(",", "}", func() { r.element(v) })
	case r.accept("("):
		r.list("@@", ")", func() { r.value(reflect.Value{}); r.expect(":>"); r.element(v) })
	default:
		r.scalar(v)
	}
}

// fits reports whether there is a v to set, and fails if it is of another kind.
func (r *reader) fits(v reflect.Value, ok bool) bool {
	if v.IsValid() && !ok {
		r.fail("no " + v.Type().String())
	}
	return ok
}

// field reads one field of a record.
func (r *reader) field(v reflect.Value) {
	name := r.word()
	r.expect("|->")
	if name == "" {
		r.fail("expected a field")
	}
	var field reflect.Value
	if r.err == nil && r.fits(v, v.Kind() == reflect.Struct) {
		goName := strings.ToUpper(name[:1]) + name[1:]
		if name == "id" {
			goName = "ID"
		}
		field = v.FieldByName(goName)
		if !field.IsValid() && !r.lenient {
			r.fail("no field " + name + " in " + v.Type().String())
		}
	}
	r.value(field)
}

func (r *reader) element(v reflect.Value) {
	var element reflect.Value
	if r.fits(v, v.Kind() == reflect.Slice) {
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		element = v.Index(v.Len() - 1)
	}
	r.value(element)
}

// scalar reads a string, a boolean or an integer.
func (r *reader) scalar(v reflect.Value) {
	if quoted, err := strconv.QuotedPrefix(r.text); err == nil {
		r.text = r.text[len(quoted):]
		if s, _ := strconv.Unquote(quoted); r.fits(v, v.Kind() == reflect.String) {
			v.SetString(s)
		}
		return
	}
	word := r.word()
	n, err := strconv.ParseInt(word, 10, 64)
	switch {
	case word == "TRUE" || word == "FALSE":
		if r.fits(v, v.Kind() == reflect.Bool) {
			v.SetBool(word == "TRUE")
		}
	case err != nil:
		r.fail("expected a value")
	case r.fits(v, v.CanInt()):
		v.SetInt(n)
	}
}
