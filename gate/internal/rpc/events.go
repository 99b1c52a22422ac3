package rpc

import (
	"bufio"
	"encoding/base64"
	"io"
	"strconv"
	"strings"
	"time"
)

// The HTTP headers of the streamable transport.
const (
	HeaderSession = "Mcp-Session-Id"
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
	HeaderParam   = "Mcp-Param-"
)

// Cursor is where an event stream can be resumed, and how long to wait first.
type Cursor struct {
	LastID string
	Retry  time.Duration
}

// ReadEvents passes on the data of each server-sent event, until the stream
// ends or visit returns false.
func (c *Cursor) ReadEvents(input io.Reader, visit func(Frame) bool) {
	var data gatherer
	id, kind := c.LastID, ""
	for r := bufio.NewReaderSize(input, 64<<10); ; {
		piece, more, err := r.ReadLine()
		if err != nil {
			return
		}
		if len(piece) == 0 {
			c.LastID = id
			if f := data.frame(); !f.Blank() && (kind == "" || kind == "message") && !visit(f) {
				return
			}
			data, kind = gatherer{}, ""
			continue
		}
		field, text, _ := strings.Cut(string(piece), ":")
		into := &gatherer{size: MaxSize}
		switch text = strings.TrimPrefix(text, " "); field {
		case "data":
			if into = &data; data.size > 0 {
				text = "\n" + text
			}
			_, _ = data.Write([]byte(text))
		case "event":
			kind = text
		case "id":
			id = text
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

// Subject returns what the header Mcp-Name mirrors, for a method that has it.
func (m Message) Subject() (string, bool) {
	switch m.Method {
	case CallTool, "prompts/get":
		return m.Params.String("name"), true
	case "resources/read":
		return m.Params.String("uri"), true
	}
	return "", false
}

const encodedStart, encodedEnd = "=?base64?", "?="

// EncodeHeader makes any text fit to be a header's value.
func EncodeHeader(text string) string {
	if text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) &&
		(!strings.HasPrefix(text, encodedStart) || !strings.HasSuffix(text, encodedEnd)) {
		return text
	}
	return encodedStart + base64.StdEncoding.EncodeToString([]byte(text)) + encodedEnd
}

// DecodeHeader undoes EncodeHeader.
func DecodeHeader(header string) (string, bool) {
	inner, starts := strings.CutPrefix(header, encodedStart)
	inner, ends := strings.CutSuffix(inner, encodedEnd)
	if !starts || !ends {
		return header, true
	}
	text, err := base64.StdEncoding.DecodeString(inner)
	return string(text), err == nil
}
