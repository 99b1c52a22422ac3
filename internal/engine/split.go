package engine

// A hook is one process before its agent runs a tool, and another after. This
// file splits a call between the two: Admit is its first half, and Conclude its second.

import (
	"context"
	"log/slog"
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/internal/version"
	"github.com/interlock-gate/interlock/trace"
)

// Join is Open for a process that serves one call. It records a start only for
// a policy that has changed, and once a day. It asks for the policy once the
// ledger is open, so that the caller can load it meanwhile.
func Join(loaded func() (*policy.Policy, error), at trace.Location, log *slog.Logger) (*Engine, error) {
	return open(at, log, func(e *Engine) error {
		p, err := loaded()
		if err == nil {
			p, err = e.christen(p)
		}
		if err != nil {
			return err
		}
		return e.rejoin(p)
	})
}

// joined is what Join last recorded under a policy's name. It is stored format.
type joined struct {
	Digest  string    `json:"digest"`
	Program string    `json:"program"`
	Under   string    `json:"under"`
	Time    core.Time `json:"time"`
}

// rejoin puts a policy in force. It records that as a reload of the last one, unless that was this one and is recent.
func (e *Engine) rejoin(p *policy.Policy) error {
	const day = core.Time(24 * time.Hour / time.Millisecond)
	var last joined
	var lastSource []byte
	name := startedName(p.Name)
	err := e.Ledger.View(func(tx *trace.Tx) {
		_ = json.Unmarshal(tx.Get(name), &last) // format 2 stored only a digest, and the start is then recorded anew
		if last.Digest == p.Digest && last.Program == version.String() && tx.Now() < last.Time+day {
			inForce, _ := facts.Recount(p.Recorded(last.Under), tx.State())
			e.enforce(inForce)
		} else if last.Digest != p.Digest && last.Under != "" {
			lastSource = tx.Source(last.Under)
		}
	})
	if err != nil || e.Policy() != nil {
		return err
	}
	var before *policy.Policy // without it, nothing is said of what was weakened
	if source, err := policy.ReadSource(lastSource); err == nil {
		before, _ = source.Compile()
	}
	if err := e.start(p, before); err != nil {
		return err
	}
	return e.Ledger.Update(func(tx *trace.Tx) {
		tx.Put(name, math.MaxInt64, value.Of(joined{p.Digest, version.String(), e.Policy().Under, tx.Now()}))
	})
}

// memo is what an admitted call leaves beside the ledger. It is stored format.
type memo struct {
	Policy string    `json:"policy"`
	Args   value.Raw `json:"args"`
	Note   value.Raw `json:"note"`
}

// Admit decides a call that its caller will run, and makes the decision durable.
// It returns nil if the call may run. The note is kept for Unanswered.
func (e *Engine) Admit(ctx context.Context, req Request, note value.Raw) *Result {
	c := e.newCall(req)
	c.memo, _ = json.Marshal(memo{c.parsed.Policy.Digest, req.Args, note}) // arguments that are no JSON are refused
	err := c.admit(ctx)
	if err == nil && c.end == nil {
		err = c.release(ctx)
	}
	if err == nil && c.end == nil {
		c.unsubscribe()
		return nil
	}
	result := c.finish(err)
	if result.Reason == core.ReasonDuplicate { // a hook cannot wait for the first call, which the same agent may have yet to run
		result, _ = c.replay(result)
	}
	return &result
}

// release makes an admitted call's dispatch durable. If the call was aborted meanwhile, it takes that end.
func (c *activeCall) release(ctx context.Context) error {
	if stands, err := c.secure(); stands || err != nil {
		return err
	}
	if err := c.engine.Ledger.Tick(); err != nil { // which records a halt that waits
		return err
	}
	return c.awaitEnd(ctx)
}

// Admitted is a call that Admit let through.
type Admitted struct {
	core.Call
	Note value.Raw
	memo memo
}

// Unanswered lists a run's admitted calls that are running or in doubt, the oldest first.
func (e *Engine) Unanswered(run core.RunID) (calls []Admitted, err error) {
	var unreadable error
	err = e.Ledger.View(func(tx *trace.Tx) {
		for _, call := range tx.State().Open(func(c *core.Call) bool { return c.Origin.Run == run && c.Sent && !c.Answered }) {
			a := Admitted{Call: call}
			if data := tx.Get(memoName(call.ID)); len(data) > 0 && unreadable == nil {
				unreadable = json.Unmarshal(data, &a.memo)
				a.Note = a.memo.Note
				calls = append(calls, a)
			}
		}
	})
	if err == nil {
		err = unreadable
	}
	return calls, err
}

// Derive returns the facts that the policy gives a request before any record is read. It records nothing.
func (e *Engine) Derive(req facts.Request) facts.Result {
	return facts.Parse(e.Policy(), req, e.mac).Derive(facts.Input{Now: localTime()})
}

// Conclude records the answer to an admitted call, in time or late, and makes
// its renewals through the target. The note, which may be "", goes in the ledger with it.
func (e *Engine) Conclude(ctx context.Context, a Admitted, target Target, answer facts.Answer, note string) error {
	c := e.newCall(Request{Request: facts.Request{Origin: a.Origin, Args: a.memo.Args, Reported: true}, Target: target})
	c.id, c.note = a.ID, note
	var err error
	c.decided, err = c.derive(ctx)
	if err != nil {
		return err
	}
	if a.memo.Policy != c.parsed.Policy.Digest && !answer.Lost {
		answer = facts.Answer{Lost: true, Known: core.ReplyError, Text: "the policy changed while the call ran, so its answer was not read"}
	}
	c.response.Answer, c.memo = Plain(answer), []byte{}
	c.observe(ctx)
	if err := c.commitAnswer(); err != nil {
		return err
	}
	// After the ceiling the file may have had another writer, which a renewal would hide.
	if a.Live() && c.reading.Reply == core.ReplyExecuted {
		c.renew(ctx, &Result{Report: Report{Outcome: core.OutcomeExecuted}})
	}
	return nil
}
