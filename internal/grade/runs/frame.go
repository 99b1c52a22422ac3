package runs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// MaxItem is the size of the largest run, message or log line.
const MaxItem = 64 << 20

var (
	errTooLarge = errors.New("a run or message may be at most 64 MiB")
	errBroken   = errors.New("the JSON that starts here is cut short or malformed")
)

type frameKind int

const (
	frameObject frameKind = iota
	frameEdge             // the start or end of an array
	frameText             // a line that does not start as JSON
	frameBroken
)

type frame struct {
	kind frameKind
	at   Position
	data []byte // valid until the next frame
	item item
	err  error
}

// A framer cuts a file into objects, whether they stand in arrays, on lines of
// their own or over many. It finds their ends itself, because a JSON decoder
// cannot go on after a fault.
type framer struct {
	source io.Reader
	err    error
	memory []byte
	rest   []byte // the unread part of memory
	at     Position
	indent int   // of the present line
	arrays []int // the line of each open array
	parser splitter
	// lined says that the last object filled its line, so the next is tried that way first.
	lined bool
	// runs says that the last object was a whole run, as the next is then likely to be.
	runs bool
}

func newFramer(source io.Reader) *framer {
	return &framer{source: source, memory: make([]byte, 256<<10), at: Position{1, 1}}
}

// fill reads on, and reports whether rest grew.
func (f *framer) fill() bool {
	if f.err != nil || len(f.rest) > MaxItem {
		return false
	}
	if len(f.rest) > len(f.memory)/2 && len(f.memory) <= MaxItem {
		f.memory = make([]byte, min(4*len(f.memory), MaxItem+1))
	}
	carried := copy(f.memory, f.rest)
	n, err := io.ReadFull(f.source, f.memory[carried:])
	f.rest, f.err = f.memory[:carried+n], err
	if errors.Is(err, io.ErrUnexpectedEOF) {
		f.err = io.EOF
	}
	return n > 0
}

func (f *framer) take(n int) []byte {
	data := f.rest[:n]
	if lines := bytes.Count(data, []byte{'\n'}); lines > 0 {
		f.at = Position{f.at.Line + lines, n - bytes.LastIndexByte(data, '\n')}
	} else {
		f.at.Column += n
	}
	f.rest = f.rest[n:]
	return data
}

// skipSpace reports whether anything follows.
func (f *framer) skipSpace() bool {
	fresh := f.at.Column == 1
	for {
		line := f.at.Line
		f.take(len(f.rest) - len(bytes.TrimLeft(f.rest, " \t\r\n")))
		fresh = fresh || f.at.Line > line
		if len(f.rest) < 16 && f.fill() {
			continue
		}
		if mark := []byte("\ufeff"); bytes.HasPrefix(f.rest, mark) { // where files were joined
			f.rest = f.rest[len(mark):]
			continue
		}
		if fresh {
			f.indent = f.at.Column - 1
		}
		return len(f.rest) > 0
	}
}

// next returns the next object, edge of an array, or line of other text. It reports false at the end of the file.
func (f *framer) next() (frame, bool) {
	for f.skipSpace() {
		at := f.at
		switch c := f.rest[0]; {
		case c == ',':
			f.take(1)
		case c == '{':
			return f.object(), true
		case c == '[' && f.opensArray():
			f.take(1)
			f.arrays = append(f.arrays, at.Line)
			return frame{kind: frameEdge, at: at}, true
		case c == ']' && len(f.arrays) > 0:
			f.take(1)
			f.arrays = f.arrays[:len(f.arrays)-1]
			return frame{kind: frameEdge, at: at}, true
		case len(f.arrays) > 0:
			f.take(f.until(",]\n"))
			return frame{kind: frameBroken, at: at, err: errors.New("a run or a message must be a JSON object")}, true
		default:
			return frame{kind: frameText, at: at, data: f.take(f.until("\n"))}, true
		}
	}
	if len(f.arrays) > 0 {
		f.arrays = nil
		return frame{kind: frameBroken, at: f.at, err: errors.New("the file ends inside an array")}, true
	}
	return frame{}, false
}

// opensArray reports whether a bracket starts an array, and not a log line such as "[12:00:01] ...".
func (f *framer) opensArray() bool {
	const deepest = 8
	for {
		if after := bytes.TrimLeft(f.rest[1:], " \t\r\n"); len(after) > 0 {
			return len(f.arrays) < deepest && (after[0] == '{' || after[0] == '[' || after[0] == ']')
		}
		if !f.fill() {
			return true
		}
	}
}

// until returns the distance, at least 1, to the next of the given bytes.
func (f *framer) until(stops string) int {
	for {
		if i := bytes.IndexAny(f.rest[1:], stops); i >= 0 {
			return i + 1
		}
		if !f.fill() {
			return len(f.rest)
		}
	}
}

// object returns the object that starts here. If that is broken, it skips to where the next one may start.
func (f *framer) object() frame {
	at := f.at
	if f.lined {
		if end := bytes.IndexByte(f.rest, '\n'); end > 0 {
			if it, err := f.split(f.rest[:end]); err == nil {
				return frame{kind: frameObject, at: at, data: f.take(end), item: it}
			}
		}
	}
	n := objectEnd(f.rest)
	for n == 0 && f.fill() {
		n = objectEnd(f.rest)
	}
	if n > 0 {
		data := f.take(n)
		f.lined = at.Column == 1 && f.at.Line == at.Line && len(f.arrays) == 0
		it, err := f.split(data)
		if err != nil {
			return frame{kind: frameBroken, at: at, err: fmt.Errorf("not valid JSON: %w", err)}
		}
		return frame{kind: frameObject, at: at, data: data, item: it}
	}
	broken := frame{kind: frameBroken, at: at, err: errBroken}
	if n == 0 && len(f.rest) > MaxItem {
		broken.err = errTooLarge
	}
	f.arrays = slices.DeleteFunc(f.arrays, func(line int) bool { return line == at.Line })
	f.resume(f.indent)
	return broken
}

// split divides an object into its members. A whole run stays in the framer's memory, since it is graded before the
// next frame is read. Any other item outlives that, and gets a copy.
func (f *framer) split(data []byte) (it item, err error) {
	if f.runs {
		it, err = f.parser.split(data)
		if err != nil || it.whole() {
			return it, err
		}
	}
	it, err = f.parser.split(bytes.Clone(data))
	f.runs = it.whole()
	return it, err
}

// resume skips to the next line that can start a sibling of a broken object.
func (f *framer) resume(indent int) {
	for {
		line := f.at.Line
		f.take(f.until("\n"))
		if !f.skipSpace() {
			f.arrays = nil
			return
		}
		if f.at.Line > line && f.indent <= indent && f.rest[0] != '}' && f.rest[0] != '"' {
			return
		}
	}
}

// objectEnd returns the length of the object that data starts with: 0 if data
// is too short to tell, and -1 if it cannot be JSON.
func objectEnd(data []byte) int {
	depth, last := 0, byte(',')
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			start := i
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			if bytes.IndexByte(data[start:min(i, len(data))], '\n') >= 0 {
				return -1
			}
			if i >= len(data) {
				return 0
			}
		case '{', '[':
			depth++
			if last != ',' && last != ':' && last != '[' {
				return -1
			}
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
		last = data[i]
	}
	return 0
}
