package engine

import (
	"strconv"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// MarkRejection stores which step rejected a request. The person's reason stays in that step, where an erasure reaches it.
func MarkRejection(tx *trace.Tx, request core.CallID, step int64) {
	tx.Put(rejectionName(request), tx.Now()+core.Time(trace.DefaultLifetime.Milliseconds()), strconv.AppendInt(nil, step, 10))
}

// Rejection returns the step that rejected a request, or the zero Step.
func Rejection(tx *trace.Tx, request core.CallID) trace.Step {
	step, err := strconv.ParseInt(string(tx.Get(rejectionName(request))), 10, 64)
	if err != nil {
		return trace.Step{}
	}
	return tx.Began(core.CallID(step))
}

// explainRejection finds who rejected the call, and their reason.
func (c *activeCall) explainRejection() {
	if c.end == nil || c.end.Reason != core.ReasonRejected {
		return
	}
	var step trace.Step
	// Without the ledger the refusal only says less.
	_ = c.engine.Ledger.View(func(tx *trace.Tx) { step = Rejection(tx, c.end.Related) })
	if step.Command.By == "" {
		return
	}
	text := value.Word(step.Command.By) + " rejected it"
	if step.Detail.Note != "" {
		text += ", with the note " + string(value.Quote(step.Detail.Note))
	}
	text += ". Do not repeat it; tell the user."
	c.decided.Remarks = append(c.decided.Remarks, facts.Remark{Reason: core.ReasonRejected, Text: text})
}
