// Package wire reads and writes MCP's JSON-RPC messages without interpreting
// what it passes on. The official Go SDK decodes ids and arguments through
// float64 and drops unknown fields, so the relay keeps each message as text.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// The error codes of JSON-RPC and of MCP.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeNoMethod           = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)

// The methods that the gate does more than relay.
const (
	Initialize   = "initialize"
	Discover     = "server/discover"
	CallTool     = "tools/call"
	ListTools    = "tools/list"
	Listen       = "subscriptions/listen"
	Initialized  = "notifications/initialized"
	Cancelled    = "notifications/cancelled"
	Progress     = "notifications/progress"
	ToolsChanged = "notifications/tools/list_changed"
	Acknowledged = "notifications/subscriptions/acknowledged"
)

// The revision without sessions, and the keys of _meta that stand in for them.
const (
	Stateless        = "2026-07-28"
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClient       = "io.modelcontextprotocol/clientInfo"
	MetaServer       = "io.modelcontextprotocol/serverInfo"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
)

// The gate's own keys of _meta: a request names its run, and a result carries its report.
const (
	MetaRun  = "interlock/run"
	MetaCall = "interlock/call"
)

// StructuredKey is where structured content carries the gate's handles.
const StructuredKey = "interlock"

// Null is the id of an answer to a message whose own id is unreadable.
var Null = value.Raw("null")

// Message is a request, a notification or a response.
type Message struct {
	value.Object
	Method string
	// Params holds the members of "params", if that is an object.
	Params value.Object
	// result, if set, stands for "result", so that a large one is copied only by Raw.
	result value.Object
}

// Parse reads one message, which shares data's memory. Line ends between its
// tokens become spaces, so that no reader of lines can find a second message in it.
func Parse(data []byte) (Message, error) {
	members, err := value.ParseObject(data)
	if err != nil {
		return Message{}, err
	}
	for _, end := range []byte("\r\n") {
		for rest := data; ; {
			i := bytes.IndexByte(rest, end)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i:]
		}
	}
	return Message{Object: members, Method: members.String("method"), Params: members.Object("params")}, nil
}

// ID returns the id as it was sent, or nil.
func (m Message) ID() value.Raw { return m.Get("id") }

// IsRequest reports whether the message wants an answer.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID() != nil }

// IsResponse reports whether the message is an answer.
func (m Message) IsResponse() bool {
	return m.Get("method") == nil && (m.Get("result") != nil || m.Get("error") != nil)
}

// Meta returns the members of params._meta.
func (m Message) Meta() value.Object { return m.Params.Object("_meta") }

// Revision returns the revision that a request states for itself, as those
// without a session do.
func (m Message) Revision() string { return m.Meta().String(MetaVersion) }

// Result returns a response's result, or nil if it is an error.
func (m Message) Result() value.Object {
	if m.result != nil || m.Failure() != nil {
		return m.result
	}
	return m.Object.Object("result")
}

// Failure returns a response's error, or nil.
func (m Message) Failure() value.Object { return m.Object.Object("error") }

// Code returns the code of a response's error, or 0.
func (m Message) Code() int64 {
	code, _ := value.Number(string(m.Failure().Get("code"))).(int64)
	return code
}

// WithID returns the message under another id.
func (m Message) WithID(id value.Raw) Message {
	m.Object = m.With("id", id)
	return m
}

// WithParams returns the message with other parameters.
func (m Message) WithParams(params value.Object) Message {
	m.Object = m.With("params", params.Raw())
	m.Params = params
	return m
}

// WithMeta returns the message with one member of params._meta set.
func (m Message) WithMeta(name string, v value.Raw) Message {
	return m.WithParams(m.Params.With("_meta", m.Meta().With(name, v).Raw()))
}

// WithResult returns the response with another result.
func (m Message) WithResult(result value.Object) Message {
	m.Object = m.With("result", value.Raw("{}"))
	m.result = result
	return m
}

// Raw returns the message as JSON, with room for a line end.
func (m Message) Raw() value.Raw {
	if m.result == nil {
		return m.Object.Raw()
	}
	rest := m.Without("result")
	out := rest.Append(make([]byte, 0, rest.Size()+m.result.Size()+len(`,"result":`)))
	out = out[:len(out)-1]
	if len(rest) > 0 {
		out = append(out, ',')
	}
	return append(m.result.Append(append(out, `"result":`...)), '}')
}

// Misreadable says why a server might take one of the object's keys for another.
func Misreadable(o value.Object, known ...string) error {
	if err := o.Ambiguity(known...); err != nil {
		return err
	}
	for _, member := range o {
		if strings.ContainsRune(member.Name, 0) {
			return errors.New("a key holds a NUL")
		}
	}
	return nil
}

// Flaw says why a server might read the message otherwise than the gate does.
func (m Message) Flaw() error {
	if err := Misreadable(m.Object, "jsonrpc", "id", "method", "params", "result", "error"); err != nil {
		return err
	}
	odd := func(r rune) bool { return r <= ' ' || r > '~' }
	switch id := m.ID(); {
	case m.IsResponse():
		return nil
	case m.Method == "" || strings.ContainsFunc(m.Method, odd):
		return errors.New(`"method" must be a name in ASCII, without spaces`)
	case m.Method != CallTool && strings.EqualFold(m.Method, CallTool):
		return fmt.Errorf("the method %q differs from %q only in case", m.Method, CallTool)
	case id != nil && !ValidID(id):
		return errors.New(`"id" must be a string or a number`)
	}
	return nil
}

// MayCall reports whether any reading of the message makes it a tool call.
func (m Message) MayCall() bool {
	for _, member := range m.Object {
		if strings.EqualFold(member.Name, "method") && strings.EqualFold(strings.TrimSpace(value.String(member.Value)), CallTool) {
			return true
		}
	}
	return false
}

// ValidID reports whether MCP allows the id.
func ValidID(id value.Raw) bool { return id.Kind() == '"' || id.Kind() == '0' }

// Key is equal for two spellings of one id or token, and tells 0 from "0".
func Key(id value.Raw) string {
	parsed, _ := value.Parse(id)
	return string(value.Append(nil, parsed))
}

func envelope(name string, v value.Raw) value.Object {
	return append(make(value.Object, 0, 4), value.Member{Name: "jsonrpc", Value: value.Raw(`"2.0"`)}, value.Member{Name: name, Value: v})
}

// New returns a notification, which WithID turns into a request.
func New(method string, params value.Object) Message {
	m := Message{Object: envelope("method", value.Quote(method)), Method: method}
	if params != nil {
		m = m.WithParams(params)
	}
	return m
}

// Success returns a response.
func Success(id value.Raw, result value.Object) Message {
	return Message{Object: envelope("id", id)}.WithResult(result)
}

// Error returns an error response.
func Error(id value.Raw, code int64, text string) Message {
	failure := value.Object{}.With("code", value.Append(nil, code)).With("message", value.Quote(text))
	return Message{Object: envelope("id", id).With("error", failure.Raw())}
}
