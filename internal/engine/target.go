package engine

import (
	"context"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

// Target is the other side: MCP servers, Go functions or a remote harness.
type Target interface {
	// Route says where a tool would be sent. It may wait, briefly, for a server.
	// With pinned, it also gives the digest of the tool's definition.
	Route(ctx context.Context, tool core.ToolID, pinned bool) facts.Route
	// Send starts a call and does not block. It passes at most one Response to
	// deliver, which does not block either.
	Send(out Outbound, deliver func(Response)) Exchange
	// Patient targets may never answer a call that was told to stop, so a write
	// past its ceiling is left to run until its late answer is given up.
	Patient() bool
}

// Outbound is a call on its way to a target.
type Outbound struct {
	Call core.CallID
	Tool core.ToolID
	Args value.Raw
	// Own marks a recheck, a probe, a renewal or a compensation, which no client asked for.
	Own   bool
	Probe bool
	// Consented says that it goes on people's consent, and Resumed that its target had paused it.
	Consented, Resumed bool
}

// Exchange is a call that was sent.
type Exchange interface {
	// Withhold keeps back a call that has not left yet, and delivers that it stopped.
	Withhold()
	// Signal asks the target to stop. That proves nothing.
	Signal()
	// Forget gives up on an answer.
	Forget()
}

// Answer is a target's answer, in its transport's own form.
type Answer interface {
	// Read returns it as plain data. Without content, the Text, Structured and Other of an answer that is no error
	// may be left out, which spares decoding a long answer that no rule reads.
	Read(content bool) facts.Answer
}

// Plain is an Answer whose parts are at hand.
type Plain facts.Answer

// Read implements Answer.
func (a Plain) Read(bool) facts.Answer { return facts.Answer(a) }

// Response is what came back.
type Response struct {
	Answer Answer
	// Reason, for a lost answer, is what the caller is told in place of "upstream".
	Reason core.Reason
}

// Lost is the response to a call whose connection failed. known says whether
// the call may have reached the target.
func Lost(known core.Reply, why string) Response {
	return Response{Answer: Plain{Failed: true, Text: why, Known: known, Lost: true}}
}
