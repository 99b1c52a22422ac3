package engine

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/refusal"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Core refuses an effect as a duplicate while an identical one runs, or has a result that its caller has not heard.
// This file keeps each effect's result, gives it to the duplicates, and tells core when it has been delivered.

// largestKept is the most that is kept of an answer, in all its forms together.
const largestKept = 2 << 20

// Kept is the answer to an earlier call, as a duplicate gets it. It is stored format.
type Kept struct {
	Reply  core.Reply `json:"reply"`
	Failed bool       `json:"failed,omitzero"`
	// TooLarge says that only the Reply was kept.
	TooLarge   bool      `json:"too_large,omitzero"`
	Text       string    `json:"text,omitzero"`
	Structured value.Raw `json:"structured,omitzero"`
	// Verbatim is the answer in its transport's own form, if that is JSON.
	Verbatim value.Raw `json:"verbatim,omitzero"`
}

// Read implements Answer.
func (k *Kept) Read(bool) facts.Answer {
	return facts.Answer{Failed: k.Failed, Text: k.Text, Structured: k.Structured}
}

// encodeResult returns what to keep of the call's answer, or nil if no duplicate could be given it.
func (c *activeCall) encodeResult(reply core.Reply) []byte {
	if !c.decided.Once() || reply == core.ReplyDoubt || reply == core.ReplyInput {
		return nil
	}
	kept := Kept{Reply: reply}
	if whole, has := c.response.Answer.(interface{ Verbatim() value.Raw }); has {
		kept.Verbatim = whole.Verbatim()
	}
	if len(kept.Verbatim) <= largestKept {
		a := c.response.Answer.Read(true)
		kept.Failed, kept.Text, kept.Structured = a.Failed, a.Text, a.Structured
	}
	if len(kept.Text)+len(kept.Structured)+len(kept.Verbatim) > largestKept {
		kept = Kept{Reply: reply, TooLarge: true}
	}
	return value.Of(kept)
}

// keepResult stores the result of a call that is being answered, and reports whether its caller has yet to hear it.
// One that comes late is kept for as long as core remembers the call, since only a retry can collect it.
func (c *activeCall) keepResult(tx *trace.Tx, call core.Call, result []byte) (unheard bool) {
	late := c.end != nil || !call.Live() || tx.Now() >= call.Deadline
	if c.memo != nil { // a hook's agent ran the tool itself, and saw its answer
		late = false
	}
	lasts := max(call.Terms.HandleTTL, core.Span(c.parsed.Policy.Wait.Milliseconds()))
	if late {
		lasts = call.Terms.Keep
	}
	tx.Put(resultName(c.id), tx.Now()+core.Time(lasts), result)
	c.countStored(tx, len(result))
	return late || c.req.Forwards
}

// await waits until something holds of the ledger, or the context or the engine ends. Its error is the ledger's.
func (e *Engine) await(ctx context.Context, holds func(*core.State) bool) (failure error) {
	_ = trace.Await(ctx, func() (found bool, _ error) { // the context's end is no failure
		failure = e.Ledger.View(func(tx *trace.Tx) { found = holds(tx.State()) })
		return found || e.closing.Err() != nil, failure
	})
	return failure
}

// join waits for the call that this one duplicates, and returns its result in place of the refusal.
func (c *activeCall) join(ctx context.Context, refused Result) (result Result, again bool) {
	err := c.engine.await(ctx, func(state *core.State) bool {
		first, known := state.Call(c.end.Related)
		return !known || !first.Live() || first.Phase == core.PhasePaused
	})
	if err != nil || ctx.Err() != nil {
		return refused, false
	}
	return c.replay(refused)
}

// replay answers a duplicate with what is known of the first call. again says that that call is in doubt, is paused
// or did nothing, and left no result.
func (c *activeCall) replay(refused Result) (result Result, again bool) {
	var first core.Call
	var known bool
	var stored []byte
	if c.engine.Ledger.View(func(tx *trace.Tx) {
		first, known = tx.State().Call(c.end.Related)
		stored = tx.Get(resultName(c.end.Related))
	}) != nil {
		return refused, false
	}
	kept := new(Kept)
	if json.Unmarshal(stored, kept) != nil {
		kept = new(Kept)
	}
	switch {
	case known && first.Live():
		return refused, first.Phase == core.PhasePaused
	case known && stored == nil && !first.Untold && first.Target != core.TargetExecuted:
		return refused, true
	}
	result = c.resultOf(first, kept, refused)
	if first.Untold && c.req.Forwards {
		result.Delivered = c.teller(first.ID)
	} else if first.Untold {
		c.engine.tell(first.ID)
	}
	return result, false
}

// resultOf makes a duplicate's result from the first call's. A caller that runs its tools itself takes no answer from
// the gate, so it is refused with that answer's text.
func (c *activeCall) resultOf(first core.Call, kept *Kept, refused Result) Result {
	if kept.TooLarge || kept.Reply == "" || c.req.Reported {
		executed := kept.Reply == core.ReplyExecuted || first.Target == core.TargetExecuted
		refused.Refusal = refused.Code + ": " + refusal.Ended(c.end.Related, executed, kept.Text)
		return refused
	}
	r := Result{Answer: kept}
	r.Report = Report{Call: c.end.Related, Duplicate: c.id, Outcome: core.OutcomeFailed, Target: kept.Reply.Target()}
	if kept.Reply == core.ReplyExecuted {
		r.Outcome = core.OutcomeExecuted
	}
	r.Warning = strings.TrimSpace("interlock: " + refusal.Replayed(c.end.Related) + "\n" + c.warning(kept.Reply))
	r.Notice = r.Warning
	r.Extends = c.extends()
	return r
}
