// Package value reads and writes JSON without losing a digit. Arguments and answers pass through it, so that the
// policy sees the same numbers as the target. [Object] edits JSON as text, which keeps what the gate does not
// understand as it was.
//
// A parsed value is nil, bool, string, int64, uint64, float64, Exact, []any or map[string]any. A number that is
// whole is an integer, however it was written.
package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply a call's arguments may nest.
const MaxDepth = 100

// ErrTooDeep reports nesting past MaxDepth.
var ErrTooDeep = fmt.Errorf("the arguments nest more than %d levels deep", MaxDepth)

var (
	strict  []jsontext.Options
	lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
)

type reader struct {
	jsontext.Decoder
	source bytes.Buffer
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// read runs use over one whole JSON value, in place.
func read(data []byte, options []jsontext.Options, use func(*jsontext.Decoder) error) error {
	r := readers.Get().(*reader)
	r.source = *bytes.NewBuffer(data)
	r.Reset(&r.source, options...)
	err := use(&r.Decoder)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err == nil && len(bytes.Trim(data[r.InputOffset():], " \t\r\n")) > 0 {
		err = errors.New("text follows the JSON value")
	}
	r.source = bytes.Buffer{}
	r.Reset(&r.source)
	readers.Put(r)
	return err
}

// ParseStrict parses what an agent sent. It refuses what two parsers could
// read differently: a repeated key, or text that is not Unicode. It rounds no number.
func ParseStrict(data []byte) (any, error) {
	if TooMany(data) {
		return nil, ErrTooMany
	}
	return parse(data, strict, MaxDepth, unrounded)
}

// Parse parses what a target sent. Of a repeated key, the last counts. For text of any size, ask TooMany first.
func Parse(data []byte) (any, error) { return parse(data, lenient, math.MaxInt, Number) }

func parse(data []byte, options []jsontext.Options, depth int, number func(string) any) (v any, err error) {
	err = read(data, options, func(d *jsontext.Decoder) (err error) {
		v, err = next(d, depth, number)
		return err
	})
	return v, err
}

// next reads one value, which may be nested so deep. number converts the text of each number.
func next(d *jsontext.Decoder, depth int, number func(string) any) (any, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch kind := token.Kind(); {
	case kind == '"':
		return token.String(), nil
	case kind == '0':
		return number(token.String()), nil
	case kind == 't' || kind == 'f':
		return token.Bool(), nil
	case kind == 'n':
		return nil, nil
	case depth == 0:
		return nil, ErrTooDeep
	case kind == '[':
		list := []any{}
		for d.PeekKind() != ']' {
			item, err := next(d, depth-1, number)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		_, err = d.ReadToken()
		return list, err
	default:
		object := map[string]any{}
		for d.PeekKind() != '}' {
			name, err := d.ReadToken()
			if err != nil {
				return nil, err
			}
			key := name.String()
			object[key], err = next(d, depth-1, number)
			if err != nil {
				return nil, err
			}
		}
		_, err = d.ReadToken()
		return object, err
	}
}

// Number converts the text of a JSON number.
func Number(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	f, err := strconv.ParseFloat(text, 64)
	if err == nil && f != math.Trunc(f) {
		return f
	}
	// Whole as a float, so the digits decide. The bounds keep that cheap.
	exponent := 0
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exponent, _ = strconv.Atoi(text[i+1:])
	}
	if len(text) > 400 || exponent > 400 || exponent < -400 {
		return Exact(text)
	}
	r, ok := new(big.Rat).SetString(text)
	if !ok || !r.IsInt() {
		return Exact(text)
	}
	return FromRat(r)
}

// unrounded is Number, except that a fraction which a float would change stays Exact.
// The target gets every digit, so a rule must not judge a number that is only close.
func unrounded(text string) any {
	const longest = 400
	n := Number(text)
	f, isFraction := n.(float64)
	if !isFraction || strconv.FormatFloat(f, 'f', -1, 64) == text {
		return n
	}
	if len(text) <= longest {
		written, _ := new(big.Rat).SetString(text)
		if held, _ := Rat(f); written != nil && written.Cmp(held) == 0 {
			return n
		}
	}
	return Exact(text)
}

// FromRat returns the closest value to r.
func FromRat(r *big.Rat) any {
	switch n := r.Num(); {
	case !r.IsInt():
		f, _ := r.Float64()
		return f
	case n.IsInt64():
		return n.Int64()
	case n.IsUint64():
		return n.Uint64()
	default:
		return Exact(n.String())
	}
}

// Rat returns a number as it is written in decimal, so that 0.1 is one tenth.
func Rat(v any) (*big.Rat, bool) {
	switch v := v.(type) {
	case int64:
		return new(big.Rat).SetInt64(v), true
	case uint64:
		return new(big.Rat).SetUint64(v), true
	case float64:
		return new(big.Rat).SetString(strconv.FormatFloat(v, 'g', -1, 64))
	default:
		return nil, false
	}
}

// Text returns a string or a number as text, so that 42, 42.0 and "42" are one.
func Text(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case int64, uint64, float64, Exact:
		return string(Append(nil, v)), true
	default:
		return "", false
	}
}

// Append appends v as JSON with sorted keys. Equal values give equal bytes.
func Append(out []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		out, _ = jsontext.AppendQuote(out, v) // it replaces invalid UTF-8
		return out
	case bool:
		return strconv.AppendBool(out, v)
	case int64:
		return strconv.AppendInt(out, v, 10)
	case uint64:
		return strconv.AppendUint(out, v, 10)
	case float64:
		return jsontext.AppendFloat(out, v, 64)
	case Exact:
		return append(out, v...)
	case []any:
		out = append(out, '[')
		for i, item := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = Append(out, item)
		}
		return append(out, ']')
	case map[string]any:
		out = append(out, '{')
		keys := slices.AppendSeq(make([]string, 0, len(v)), maps.Keys(v))
		slices.Sort(keys)
		for i, key := range keys {
			if i > 0 {
				out = append(out, ',')
			}
			out, _ = jsontext.AppendQuote(out, key)
			out = Append(append(out, ':'), v[key])
		}
		return append(out, '}')
	default:
		return append(out, "null"...)
	}
}

// Fold maps names that a case-blind parser takes for one to the same text.
func Fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// Unambiguous reports two keys of an object, at any depth, that differ only in case.
func Unambiguous(v any) error {
	items, _ := v.([]any)
	object, _ := v.(map[string]any)
	names := make(Object, 0, len(object))
	for name, item := range object {
		names = append(names, Member{Name: name})
		items = append(items, item)
	}
	for _, item := range items {
		if err := Unambiguous(item); err != nil {
			return err
		}
	}
	return names.Ambiguity()
}
