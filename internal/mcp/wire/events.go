package wire

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"strings"
	"time"
)

// Cursor is where an event stream can be resumed, and how long to wait first.
type Cursor struct {
	LastID string
	Retry  time.Duration
	// Endpoint, if set, gets the data of an event of that name.
	Endpoint func(address string)
}

// ReadEvents passes on the data of each server-sent event, until the stream ends or visit returns false. It follows
// the HTML standard. The libraries for this either hold an event whole or give up on it, but an event past MaxSize
// must be read through.
func (c *Cursor) ReadEvents(input io.Reader, visit func(Frame) bool) {
	var data gatherer
	id, kind := c.LastID, ""
	for r, first := bufio.NewReaderSize(&lineFeeds{Reader: input}, 64<<10), true; ; first = false {
		piece, more, err := r.ReadLine()
		if err != nil {
			return
		}
		if first {
			piece = bytes.TrimPrefix(piece, []byte("\ufeff"))
		}
		if len(piece) == 0 {
			c.LastID = id
			f := data.frame()
			if kind == "endpoint" && c.Endpoint != nil {
				c.Endpoint(string(f.Data))
			}
			if !f.Blank() && (kind == "" || kind == "message") && !visit(f) {
				return
			}
			data, kind = gatherer{}, ""
			continue
		}
		field, text, _ := strings.Cut(string(piece), ":")
		into := &gatherer{size: MaxSize}
		text = strings.TrimPrefix(text, " ")
		switch field {
		case "data":
			into = &data
			if data.size > 0 {
				text = "\n" + text
			}
			_, _ = data.Write([]byte(text))
		case "event":
			kind = text
		case "id":
			if !strings.ContainsRune(text, 0) {
				id = text
			}
		case "retry":
			if ms, err := strconv.ParseUint(text, 10, 31); err == nil {
				c.Retry = time.Duration(ms) * time.Millisecond
			}
		}
		if more && into.line(r) != nil {
			return
		}
	}
}

// lineFeeds turns each of the standard's line ends, CR, LF and CRLF, into LF. It
// never waits to see what follows a CR, which may be the last byte for a long time.
type lineFeeds struct {
	io.Reader
	afterCR bool
}

// Read turns each CR and each CRLF into one LF.
func (l *lineFeeds) Read(buffer []byte) (int, error) {
	n, err := l.Reader.Read(buffer)
	if !l.afterCR && bytes.IndexByte(buffer[:n], '\r') < 0 {
		return n, err
	}
	out := buffer[:0]
	for _, b := range buffer[:n] {
		switch {
		case b == '\r':
			out = append(out, '\n')
		case b != '\n' || !l.afterCR:
			out = append(out, b)
		}
		l.afterCR = b == '\r'
	}
	return len(out), err
}
