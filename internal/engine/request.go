package engine

import (
	"errors"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/value"
)

// ErrCancelled, as the cause of a call's context, says that the caller chose to
// cancel, and ErrShutdown that the gate is stopping. Any other end of the context means that the caller left.
var (
	ErrCancelled = errors.New("the caller cancelled")
	ErrShutdown  = errors.New("the gate shut down")
)

// Trace is what a call's span needs of its transport.
type Trace struct {
	// Parent and State are the caller's W3C trace context, if it sent any.
	Parent, State string
	// MCP says that the call came over MCP, in this Revision of it.
	MCP      bool
	Revision string
}

// Request is a call, and where it goes.
type Request struct {
	facts.Request
	Target Target
	// Confirm, if set, is called once when the call starts to wait for a
	// confirmation, with the request and what the person must see. It must not block.
	Confirm func(request core.CallID, basis value.Raw)
	// Waiting, if set, is called when the call starts to wait for people, and every few seconds after. It must not block.
	Waiting func(awaits core.Reason, request core.CallID)
	Trace   Trace

	// Forwards says that the result has yet to travel to the caller, and may be lost on the way. The transport then
	// calls the result's Delivered.
	Forwards bool
	// own marks a call that the gate makes itself, and parent is the call for which it does.
	own    bool
	parent core.CallID
	// renewal, if set, judges what the read found.
	renewal *facts.Renewal
}

// Invocation returns a client's id for a request as the ledger keeps it.
func Invocation(id value.Raw) string {
	parsed, _ := value.Parse(id)
	switch v := parsed.(type) {
	case string:
		parsed = handle.Label(v)
	case value.Exact:
		if label := handle.Label(string(v)); label != string(v) {
			parsed = label
		}
	case []any, map[string]any:
		parsed = nil
	}
	return string(value.Append(nil, parsed))
}
