package engine

import (
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/refusal"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// What a refusal rested on is stored beside the ledger, so that an operator can be told all that the agent was.

// Told is the Reason of the remark that holds a refusal's text, as the agent got it or would have.
const Told core.Reason = "told"

// toldElsewhere are the reasons whose text says nothing that the ledger does not.
var toldElsewhere = []core.Reason{
	core.ReasonHalted, core.ReasonDuplicate, core.ReasonConfirmation, core.ReasonApproval, core.ReasonRejected, core.ReasonOverloaded,
}

// storeRefusal stores the remarks of a decision that has a reason.
func (c *activeCall) storeRefusal(tx *trace.Tx, f *core.Facts, e core.Event) {
	hasRule := slices.ContainsFunc(c.decided.Remarks, func(r facts.Remark) bool { return r.Rule != "" })
	if slices.Contains(toldElsewhere, e.Reason) && !hasRule {
		return
	}
	c.remarks = nil
	if e.Reason == core.ReasonLimitReached {
		c.remarks = usedOf(tx.State(), c.parsed.Origin.Run, f.Limits)
	}
	c.storeTold(tx, e)
}

func (c *activeCall) storeTold(tx *trace.Tx, e core.Event) {
	if !slices.Contains(toldElsewhere, e.Reason) {
		e.Target = core.TargetNotSent // in shadow mode it was sent, and this is what it would have been told
		c.remarks = slices.DeleteFunc(c.remarks, func(r facts.Remark) bool { return r.Reason == Told })
		c.remarks = append(c.remarks, facts.Remark{Reason: Told, Text: refusal.Explain(&c.decided, e, c.stage)})
	}
	c.storeRemarks(tx)
}

// usedOf says how much of each limit was gone.
func usedOf(state *core.State, run core.RunID, limits []core.Limit) (remarks []facts.Remark) {
	for _, l := range limits {
		text := fmt.Sprintf("%s of %s was already used, in %s", facts.Figure(state.Used(run, l)), facts.Figure(l.Max), l.Key)
		remarks = append(remarks, facts.Remark{Reason: core.ReasonLimitReached, Text: text})
	}
	return remarks
}

func (c *activeCall) storeRemarks(tx *trace.Tx, more ...facts.Remark) {
	remarks := slices.Concat(c.decided.Remarks, c.remarks, more)
	for i, r := range remarks {
		remarks[i].Text, remarks[i].Error = c.decided.Call.WithoutSecrets(r.Text), c.decided.Call.WithoutSecrets(r.Error)
	}
	p := c.parsed.Policy
	tx.Put(blobName(c.id, blobRemarks), tx.Now()+core.Time(min(p.Keep, p.KeepContents).Milliseconds()), value.Of(remarks))
}
