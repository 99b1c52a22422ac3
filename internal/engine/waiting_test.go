package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

const asking = shop + `
  wire: {writes: [], confirm: true, approve: {by: manager}}
  ask: {writes: [], confirm: true}
  pay: {writes: [], approve: {by: manager}}
`

func (r *rig) basis(call core.CallID) (text string) {
	r.ok(r.Ledger.Update(func(*trace.Tx) {})) // which sweeps away what has expired
	r.ok(r.Ledger.View(func(tx *trace.Tx) { text = string(engine.Basis(tx, call)) }))
	return text
}

func TestThePersonIsAskedOnceAndOnlyToConfirm(t *testing.T) {
	onRig(t, asking, func(r *rig) {
		var asked []string
		show := func(req *engine.Request) {
			req.Confirm = func(id core.CallID, basis value.Raw) { asked = append(asked, fmt.Sprint(id, " ", string(basis))) }
		}
		other, p := r.start("pay", "{}", show), r.start("wire", `{"to":"Lee"}`, show)
		id := r.lastStep(core.OpAttempt).Command.Call
		r.act(core.Command{Op: core.OpApprove, Call: id, By: "boss"})
		p.waits()
		r.act(core.Command{Op: core.OpConfirm, Call: id, By: "user"})
		r.answer("{}")
		p.ends(done)
		other.waits()
		r.recorded("held approval", "held confirmation", "approved", "held confirmation",
			"confirmed", "dispatched", "ended executed executed")
		r.is(strings.Join(asked, "|"), fmt.Sprint(id, " ", r.basis(id)))
		r.has(asked[0], `"Lee"`)
		r.is(string(r.lastStep(core.OpProceed).Detail.Args), "")
	})
}

func TestACallThatCannotWaitAsksOnlyIfItIsImpatient(t *testing.T) {
	for _, impatient := range []bool{true, false} {
		onRig(t, strings.Replace(asking, "wait: 30s", "wait: 0s", 1), func(r *rig) {
			asked := false
			r.start("ask", "{}", func(req *engine.Request) {
				req.Impatient, req.Confirm = impatient, func(core.CallID, value.Raw) { asked = true }
			}).ends("refused confirmation")
			r.is(fmt.Sprint(asked), fmt.Sprint(impatient))
		})
	}
}

func TestWhatAPersonMustSeeLastsAsLongAsTheRequest(t *testing.T) {
	for _, tool := range []core.ToolID{"ask", "pay"} {
		onRig(t, strings.Replace(asking, "approval_ttl: 10m", "approval_ttl: 70s", 1), func(r *rig) {
			r.start(tool, `{"to":"Lee"}`)
			id := r.lastStep(core.OpAttempt).Command.Call
			r.sleep(69 * time.Second)
			r.has(r.basis(id), "Lee")
		})
	}
}

func TestNoBasisIsKeptOfAPlainCall(t *testing.T) {
	onRig(t, asking, func(r *rig) { r.is(r.basis(r.call("send", `{"to":"Lee"}`, "{}").Call), "") })
}

func TestAReloadThatReadsAWaitingCallAsAnotherEndsIt(t *testing.T) {
	onRig(t, asking, func(r *rig) {
		p := r.start("ask", `{"proof":[]}`)
		id := r.lastStep(core.OpAttempt).Command.Call
		r.ok(r.Reload(
			r.policy("evidence_arg: proof\n" + strings.Replace(asking, "ask: {writes: []", "ask: {writes: {record: row, id: '\"A\"'}", 1))))
		r.act(core.Command{Op: core.OpConfirm, Call: id, By: "user"})
		p.ends("refused cancelled")
		r.has(r.lastStep(core.OpCancel).Detail.Note, "another call")
	})
}

const rechecking = shop + `
  edit: {writes: {record: row, id: args.id, recheck: {tool: get, args: {id: id}}}}
  make: {writes: {record: row, id: args.ids, may_create: true, recheck: {tool: get, args: {id: id}}}}
  redo: {writes: {record: row, id: args.id, renew: true, recheck: {tool: get, args: {id: id}}}}
`

func TestARecheckIsTheGatesOwnRead(t *testing.T) {
	onRig(t, rechecking, func(r *rig) {
		p := r.start("edit", r.read(""))
		out := r.answer(`{"id":"A","v":1}`)
		r.answer("{}")
		r.is(p.ends(done).Call.String(), out.Call.String())
		r.targetHeard(`get {"id":"A"} of its own`, `edit {"id":"A"}`)

		args := r.read("")
		r.route("get", facts.Route{Down: "It is down."})
		r.start("edit", args).ends("refused recheck_failed")
		r.targetHeard()
	})
}

func TestRechecksAreFewAtOnceAndEndWithTheirCall(t *testing.T) {
	onRig(t, rechecking, func(r *rig) {
		p := r.start("make", `{"ids":[1,2,3,4,5,6,7,8,9,10]}`)
		r.is(fmt.Sprint(len(r.take(&r.asked))), "8")
		r.answer("{}")
		r.is(fmt.Sprint(len(r.take(&r.asked))), "1")
		p.leave(nil)
		p.ends("refused caller_left")
		heard := strings.Join(r.take(&r.asked), " ")
		r.is(fmt.Sprint(strings.Count(heard, "signal"), strings.Count(heard, "forget"), strings.Count(heard, "get {")), "8 8 0")
	})
}

func TestAWriteThatExecutedRenewsItsEvidence(t *testing.T) {
	const row = `{"id":"A","v":1}`
	onRig(t, rechecking, func(r *rig) {
		var parents []string
		r.Observe = func(_ core.Origin, from engine.Trace) func(engine.Report) {
			parents = append(parents, from.Parent)
			return func(engine.Report) {}
		}
		p := r.start("redo", r.read(""), func(req *engine.Request) { req.Trace.Parent = "parent" })
		r.answer(row)
		r.answer("{}")
		r.answer(row)
		result := p.ends(done)
		r.is(result.Notice, "interlock: matched row A, version 1\ninterlock: evidence for row A: "+result.Evidence[0].Handle)
		r.targetHeard(`get {"id":"A"} of its own`, `redo {"id":"A"}`, `get {"id":"A"} of its own`)
		r.is(r.lastStep(core.OpAttempt).Command.Origin.Invocation+" "+parents[2], engine.RenewalInvocation+" parent")

		p = r.start("redo", r.read(""))
		r.answer(row)
		r.answer("{}")
		r.fail("gone")
		r.has(p.ends(done).Notice, "version 1\ninterlock: no new evidence for row A;")

		p = r.start("redo", r.read(""))
		r.answer(row)
		r.fail("broke")
		p.ends("failed unknown")
	})
	onRig(t, "mode: receipts\n"+rechecking, func(r *rig) {
		r.is(r.call("get", "{}", row).Evidence[0].Handle, "")
		p := r.start("redo", `{"id":"A"}`)
		r.answer(row)
		r.answer("{}")
		r.fail("gone")
		r.is(p.ends(done).Notice, "")
	})
}

func TestAReloadThatPutsAWaitingCallInAnotherCaseEndsIt(t *testing.T) {
	const cased = shop + "  multi: {cases: [{name: %s, when: true, writes: [], confirm: true}]}"
	onRig(t, fmt.Sprintf(cased, "a"), func(r *rig) {
		p := r.start("multi", "{}")
		r.ok(r.Reload(r.policy(fmt.Sprintf(cased, "b"))))
		r.act(core.Command{Op: core.OpConfirm, Call: r.lastCall(), By: "user"})
		p.ends("refused cancelled")
	})
}

func TestARecheckThatFailsShowsNoAbsence(t *testing.T) {
	onRig(t, rechecking, func(r *rig) {
		p := r.start("make", `{"ids":[1]}`)
		r.fail("broke")
		p.ends("refused recheck_failed")
	})
}

func TestAReadThatCannotBeMadeIsNeitherRecheckNorRenewal(t *testing.T) {
	const unmade = shop + "  redo: {writes: {record: row, id: args.id, renew: true, recheck: {tool: get, args: {id: args.absent}}}}"
	onRig(t, unmade, func(r *rig) {
		r.start("redo", r.read("")).ends("refused recheck_failed")
		r.targetHeard()
	})
	onRig(t, "enforce: false\n"+unmade, func(r *rig) {
		p := r.start("redo", r.read(""))
		r.answer("{}")
		p.ends("executed recheck_failed")
		r.targetHeard(`redo {"id":"A"}`)
	})
}

func TestARenewalWaitsForNobody(t *testing.T) {
	onRig(t, rechecking, func(r *rig) {
		p := r.start("redo", r.read(""))
		r.answer(`{"id":"A","v":1}`)
		r.ok(r.Reload(r.policy(strings.Replace(rechecking, "get: {", "get: {confirm: true, ", 1))))
		r.answer("{}")
		r.has(p.ends(done).Notice, "no new evidence")
	})
}
