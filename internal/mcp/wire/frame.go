package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/interlock-gate/interlock/internal/value"
)

// The limits on one frame: a message, or an array of them.
const (
	MaxSize  = 64 << 20
	MaxBatch = 100
)

// ErrTooLarge reports a frame past MaxSize, with too many parts, or nested past what the JSON library reads.
var ErrTooLarge = errors.New("the message is larger than 64 MiB, nests too deeply or has too many parts")

const byteOrderMark = "\ufeff"

// Frame is what a peer sent in one line, body or event.
type Frame struct {
	Data []byte
	// Cut says that the frame was past a limit, and Data is its outline.
	Cut bool
}

// Parsed is one message of a frame. With Err, it is what could be made out of a
// message that must not be passed on, which may be nothing.
type Parsed struct {
	Message
	Err error
}

// Blank reports whether the frame holds nothing.
func (f Frame) Blank() bool { return !f.Cut && len(bytes.TrimSpace(f.Data)) == 0 }

// Messages splits the frame.
func (f Frame) Messages() (all []Parsed, batch bool) {
	data := bytes.TrimPrefix(f.Data, []byte(byteOrderMark))
	if f.Cut {
		m, _ := Parse(data)
		return []Parsed{{m, ErrTooLarge}}, false
	}
	if value.Raw(data).Kind() != '[' {
		return []Parsed{parse(data)}, false
	}
	items := value.Items(data)
	if len(items) == 0 || len(items) > MaxBatch {
		return []Parsed{{Err: fmt.Errorf("a batch is an array of 1 to %d messages", MaxBatch)}}, false
	}
	for _, item := range items {
		all = append(all, parse(item))
	}
	return all, true
}

// parse reads one message. Of one that is not valid JSON it recovers what it can, so that the error can go to the right id.
func parse(data []byte) Parsed {
	m, err := Parse(data)
	if err == nil {
		return Parsed{Message: m}
	}
	var o outline
	o.write(data)
	m, _ = Parse(o.text)
	if o.deepest > value.MaxDepth {
		return Parsed{m, ErrTooLarge}
	}
	return Parsed{m, fmt.Errorf("the message is not valid JSON: %.200s", err.Error())}
}

// gatherer collects a frame's pieces, and past MaxSize only their outline.
type gatherer struct {
	pieces  [][]byte
	size    int
	outline *outline
}

// Write adds a piece of a frame. Past MaxSize it keeps only the frame's outline.
func (g *gatherer) Write(piece []byte) (int, error) {
	g.size += len(piece)
	if g.size > MaxSize && g.outline == nil {
		g.outline = new(outline)
		for _, earlier := range g.pieces {
			g.outline.write(earlier)
		}
		g.pieces = nil
	}
	if g.outline != nil {
		g.outline.write(piece)
	} else {
		g.pieces = append(g.pieces, bytes.Clone(piece))
	}
	return len(piece), nil
}

// frame returns the frame, or only its outline if it is too large or has too many parts to be taken apart.
func (g *gatherer) frame() Frame {
	f := g.joined()
	if !f.Cut && value.TooManyParts(bytes.TrimPrefix(f.Data, []byte(byteOrderMark))) {
		var o outline
		o.write(f.Data)
		return Frame{o.text, true}
	}
	return f
}

func (g *gatherer) joined() Frame {
	switch {
	case g.outline != nil:
		return Frame{g.outline.text, true}
	case len(g.pieces) == 1:
		return Frame{Data: g.pieces[0]}
	default:
		joined := bytes.Join(g.pieces, nil)
		g.pieces = nil
		value.Reclaim(len(joined))
		return Frame{Data: joined}
	}
}

// line adds the rest of a line, without its end.
func (g *gatherer) line(r *bufio.Reader) error {
	for {
		piece, more, err := r.ReadLine()
		if err != nil {
			return err
		}
		_, _ = g.Write(piece)
		if !more {
			return nil
		}
	}
}

// ReadLines passes on each line that is not blank, until the input ends.
func ReadLines(input io.Reader, visit func(Frame)) error {
	for r := bufio.NewReaderSize(input, 64<<10); ; {
		var g gatherer
		err := g.line(r)
		if f := g.frame(); !f.Blank() {
			visit(f)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// ReadBody reads one frame to the end of the input.
func ReadBody(input io.Reader) (Frame, error) {
	var g gatherer
	_, err := io.Copy(&g, input)
	return g.frame(), err
}
