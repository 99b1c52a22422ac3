package wire

import (
	"encoding/base64"
	"strings"
)

// The HTTP headers of the streamable transport.
const (
	HeaderSession = "Mcp-Session-Id"
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
	HeaderParam   = "Mcp-Param-"
)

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
	printable := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	looksEncoded := strings.HasPrefix(text, encodedStart) && strings.HasSuffix(text, encodedEnd)
	if printable && !looksEncoded && text == strings.TrimSpace(text) {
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
