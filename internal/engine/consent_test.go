package engine_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

const consenting = shop + `
  ask: {writes: [], confirm: true}
  rare: {writes: [], limits: {max: 1, per: run}}
`

// storedRemarks returns the texts that are kept of why the last call did not run.
func (r *rig) storedRemarks() (texts string) {
	r.ok(r.Ledger.View(func(tx *trace.Tx) {
		remarks, err := engine.Remarks(tx, r.lastCall())
		r.ok(err)
		for _, remark := range remarks {
			texts += remark.Text + "\n"
		}
	}))
	return texts
}

func TestARejectedCallIsToldByWhomAndWhy(t *testing.T) {
	for _, c := range []struct {
		note     string
		isMarked bool
		want     string
	}{
		{"not today", true, `user rejected it, with the note "not today". Do not repeat it`},
		{"", true, "user rejected it. Do not repeat it"},
		{"", false, "A person rejected this call."},
	} {
		onRig(t, consenting, func(r *rig) {
			p := r.start("ask", "{}")
			id := r.lastCall()
			r.ok(r.Ledger.Update(func(tx *trace.Tx) {
				seq := int64(tx.NewCall())
				tx.Step(core.Command{Op: core.OpReject, Call: id, By: "user"}, trace.Noting(c.note))
				if c.isMarked {
					engine.MarkRejection(tx, id, seq)
				}
			}))
			p.ends("refused rejected")
			r.has(r.start("ask", "{}").ends("refused rejected").Refusal, c.want)
			r.is(r.storedRemarks(), "")
		})
	}
}

func TestARefusalForALimitKeepsHowMuchWasUsed(t *testing.T) {
	onRig(t, consenting, func(r *rig) {
		r.call("rare", `{"n":1}`, "{}")
		r.start("rare", `{"n":2}`).ends("refused limit_reached")
		r.has("\n"+r.storedRemarks(), "\n1 of 1 was already used")
	})
}

func TestACallerIsRemindedThatItsCallWaits(t *testing.T) {
	onRig(t, consenting, func(r *rig) {
		var reminders []string
		p := r.start("ask", "{}", func(req *engine.Request) {
			req.Waiting = func(why core.Reason, _ core.CallID) { r.note(&reminders, string(why)) }
		})
		r.take(&reminders)
		r.sleep(29 * time.Second)
		r.has(fmt.Sprint(r.take(&reminders)), "confirmation")
		r.sleep(time.Minute)
		p.ends("refused confirmation")
	})
}

func TestLaterInputIsAskedAboutOnlyIfItsCallWas(t *testing.T) {
	onRig(t, consenting, func(r *rig) {
		r.Record = func(c *facts.Call) func(engine.Result) {
			if c.Origin.Tool == facts.InputTool {
				r.Error("the gate's own question is recorded as the agent's call")
			}
			return func(engine.Result) {}
		}
		admit := func(tool core.ToolID, call core.CallID) chan *engine.Result {
			refused := make(chan *engine.Result, 1)
			origin := core.Origin{Run: "run", Principal: "agent", Person: "user", Tool: tool}
			req := engine.Request{Target: r, Request: facts.Request{Origin: origin, Args: []byte("{}"), Input: []byte(`{"to":1}`)}}
			go func() { refused <- r.AdmitInput(r.Context(), req, call) }()
			synctest.Wait()
			return refused
		}
		plain := r.start("send", "{}")
		r.is(fmt.Sprint(len(admit("send", r.lastCall()))), "1")
		r.is(string(r.lastStep(core.OpAttempt).Command.Origin.Tool), "send")
		r.answer("{}")
		plain.ends(done)

		asked := r.start("ask", "{}")
		call := r.lastCall()
		r.act(core.Command{Op: core.OpConfirm, Call: call, By: "user"})
		refused := admit("ask", call)
		r.is(fmt.Sprint(len(refused)), "0")
		r.act(core.Command{Op: core.OpConfirm, Call: r.lastCall(), By: "user"})
		r.is(fmt.Sprint(<-refused == nil), "true")
		r.answer("{}")
		asked.ends(done)
	})
}
