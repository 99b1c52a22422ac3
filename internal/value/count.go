package value

import (
	"errors"
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

// A parsed value takes far more memory than its text, and an object most of all. So their numbers are limited as well as
// the size of a message.
const (
	MaxValues  = 1_000_000
	MaxObjects = 100_000
)

// ErrTooMany reports JSON past MaxValues or MaxObjects.
var ErrTooMany = errors.New("it holds more than 1,000,000 JSON values, or more than 100,000 objects")

// TooMany reports whether parsing the text would pass a limit. It builds nothing. Text that is no JSON counts up to its fault.
func TooMany[Text ~string | ~[]byte](text Text) bool {
	// No limit can be passed in less, and most large texts are prose.
	if len(text) < 2*MaxObjects || !opens(text) {
		return false
	}
	return tooMany([]byte(text), math.MaxInt)
}

// TooManyParts is TooMany for the first three levels, which is as far as a message is taken apart in order to relay it.
func TooManyParts(data []byte) bool { return len(data) >= 2*MaxObjects && tooMany(data, 3) }

func opens[Text ~string | ~[]byte](text Text) bool {
	for i := range len(text) {
		if text[i] > ' ' {
			return text[i] == '{' || text[i] == '['
		}
	}
	return false
}

func tooMany(data []byte, levels int) (past bool) {
	_ = read(data, lenient, func(d *jsontext.Decoder) (err error) { // whoever parses it reports a fault
		var values, objects int
		for started := false; err == nil && !past && (!started || d.StackDepth() > 0); started = true {
			kind := d.PeekKind()
			within, length := d.StackIndex(d.StackDepth())
			if isName := within == '{' && length%2 == 0; !isName && kind != '}' && kind != ']' {
				values++
			}
			if kind == '{' {
				objects++
			}
			if (kind == '{' || kind == '[') && d.StackDepth() >= levels {
				err = d.SkipValue()
			} else {
				_, err = d.ReadToken()
			}
			past = values > MaxValues || objects > MaxObjects
		}
		return err
	})
	return past
}
