package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
)

// RenewalInvocation stands in the ledger where a renewal has no client's id.
const RenewalInvocation = `{"gate":"renewal"}`

// renew makes, after a write that executed, the reads that the policy asks for,
// and adds their evidence to its result. Each is an ordinary call of the run.
func (c *activeCall) renew(ctx context.Context, result *Result) {
	if result.Outcome != core.OutcomeExecuted {
		return
	}
	for _, r := range c.decided.Rechecks {
		if !r.Renews || r.Read == nil {
			continue
		}
		req := Request{Request: r.FromStart().Request, Target: c.req.Target, Trace: c.req.Trace, own: true, parent: c.id}
		req.Origin.Invocation = RenewalInvocation
		req.Impatient = true
		req.renewal = c.decided.Renewal(r, c.input.Rechecked, c.response.Answer.Read(true))
		read := c.engine.Call(ctx, req)
		result.Evidence = append(result.Evidence, read.Evidence...)
		if c.decided.Call.Receipts() {
			continue
		}
		record := fmt.Sprintf("%s %s", r.Record.Kind, value.Word(c.shown(r.Record)))
		switch {
		case read.Evidence == nil:
			read.Notice = fmt.Sprintf("interlock: no new evidence for %s; read it before you write it again", record)
		case read.Difference != "":
			difference := fmt.Sprintf("after your write, %s has changes that your arguments do not explain:\n%s", record, read.Difference)
			result.Difference = strings.TrimSpace(result.Difference + "\n" + difference)
			read.Notice = "interlock: " + strings.ReplaceAll(difference, "\n", "\ninterlock: ") + "\n" + read.Notice
		}
		result.Notice = strings.TrimSpace(result.Notice + "\n" + read.Notice)
	}
}
