package proxy

import (
	"fmt"
	"strconv"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// tellOfWait sends progress for a call that waits for a person, so that its client shows why and does not time out.
func (r *request) tellOfWait(awaits core.Reason, request core.CallID) {
	token := r.Meta().Get("progressToken")
	if token == nil {
		return
	}
	message := fmt.Sprintf("Waiting for a person's %s of %s", awaits, request)
	r.stream.Send(wire.New(wire.Progress, value.Object{}.With("progressToken", token).
		With("progress", value.Of(r.progressSent.Add(1)-1)).With("message", value.Quote(message))))
}

// afterWait moves a server's progress up past the gate's own, since the protocol has each be more than the last.
func (r *request) afterWait(m wire.Message) wire.Message {
	sent := r.progressSent.Load()
	if sent == 0 || m.Method != wire.Progress {
		return m
	}
	for _, name := range []string{"progress", "total"} {
		if n, err := strconv.ParseFloat(string(m.Params.Get(name)), 64); err == nil {
			m = m.WithParams(m.Params.With(name, value.Of(n+float64(sent))))
		}
	}
	return m
}
