package tla

import (
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/interlock-gate/interlock/core"
)

// blanks names the records of the specification that have every field empty.
var blanks = map[reflect.Type]string{
	reflect.TypeFor[core.Command](): "NoCommand",
	reflect.TypeFor[core.Facts]():   "NoFacts",
	reflect.TypeFor[core.Terms]():   "NoTerms",
	reflect.TypeFor[core.Event]():   "NoEvent",
	reflect.TypeFor[core.Origin]():  "NoOrigin",
}

// Encode writes a value as a TLA+ expression. Each integer first goes through
// scale, and must then fit in bits that leave TLC's 32 some room to add. Strings
// are percent-encoded, which keeps them apart and keeps them strings.
func Encode[T any](value T, scale func(reflect.Type, int64) int64) (string, error) {
	w := writer{scale: scale}
	w.value(reflect.ValueOf(value))
	return w.String(), w.err
}

const largest = 1 << 29

type writer struct {
	strings.Builder
	scale func(reflect.Type, int64) int64
	err   error
}

func (w *writer) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		w.record(v)
	case reflect.Slice:
		w.WriteString("<<")
		for i := range v.Len() {
			if i > 0 {
				w.WriteString(", ")
			}
			w.value(v.Index(i))
		}
		w.WriteString(">>")
	case reflect.String:
		w.WriteString(`"` + url.QueryEscape(v.String()) + `"`)
	case reflect.Bool:
		w.WriteString(strings.ToUpper(strconv.FormatBool(v.Bool())))
	default:
		n := w.scale(v.Type(), v.Int())
		if n > largest || n < -largest {
			w.err = fmt.Errorf("%s %d is too large for TLC", v.Type(), v.Int())
		}
		w.WriteString(strconv.FormatInt(n, 10))
	}
}

// record writes a struct. For a type with a blank value in the specification, it writes only the fields that differ from that.
func (w *writer) record(v reflect.Value) {
	blank, sparse := blanks[v.Type()]
	separator := "["
	for field, value := range v.Fields() {
		if !sparse || !value.IsZero() {
			w.WriteString(separator + fieldName(field.Name) + " |-> ")
			w.value(value)
			separator = ", "
		}
	}
	if separator != "[" {
		w.WriteString("]")
		if sparse {
			w.WriteString(" @@ ")
		}
	}
	w.WriteString(blank)
}
