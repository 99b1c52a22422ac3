package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/refusal"
	"github.com/interlock-gate/interlock/trace"
)

const consulting = shop + `
  list: {reads: {record: row, each: result, id: item.id, version: item.v}}
  edit: {writes: {record: row, id: args.id}, require: [{rule: 'row.open', else: It is shut.}], stopped_if: 'text == "no"'}
  again: {writes: {record: row, id: args.id}, require: ['row.open'], idempotent: true}
`

func cite(id string, x engine.Evidence) string {
	return fmt.Sprintf(`{"id":%q,"evidence":[%q]}`, id, x.Handle)
}

func TestARuleSeesTheRecordAsItsHandlesReadFoundIt(t *testing.T) {
	for _, padding := range []int{0, 5000} {
		onRig(t, strings.Replace(consulting, "handle_ttl: 5m", "handle_ttl: 70s", 1), func(r *rig) {
			rows := r.call("list", "{}",
				fmt.Sprintf(`[{"id":"A","v":1,"open":false},{"id":"B","v":1,"open":true,"pad":"%*s"}]`, padding, "")).Evidence
			r.sleep(69 * time.Second)
			r.basis(0)
			refused := r.start("edit", cite("A", rows[0])).ends("refused requirement_failed")
			r.has(refused.Refusal, "policy_rejection: ")
			r.has(refused.Refusal, "It is shut.")

			p := r.start("edit", cite("B", rows[1]))
			r.fail("no")
			newRig(r.T, r.dir, consulting).call("edit", cite("B", p.ends("failed stopped").Evidence[0]), "{}")
		})
	}
}

func TestARecordThatCannotBeLoadedRefuses(t *testing.T) {
	onRig(t, consulting, func(r *rig) {
		args := r.read(`,"open":true`)
		other := newRig(r.T, r.dir, consulting)
		mend := r.hide("interlock_blobs")
		other.start("edit", args).ends("refused ledger")
		mend()
		r.meddle("DELETE FROM interlock_blobs")
		other.start("edit", args).ends("refused requirement_failed")
	})
}

func TestAContinuationSeesWhatTheFirstCallSaw(t *testing.T) {
	onRig(t, strings.Replace(consulting, "require: ['row.open'], idem", "destination: {value: row.to}, idem", 1), func(r *rig) {
		args := r.read(`,"to":"Lee"`)
		p := r.start("again", args)
		r.respond(engine.Lost(core.ReplyDoubt, "The line broke."))
		p.ends("failed upstream")
		r.sleep(61 * time.Second)
		r.basis(0)
		r.call("again", args, "{}")
	})
}

func TestWhyARuleFailedIsKeptBesideTheLedger(t *testing.T) {
	onRig(t, consulting, func(r *rig) {
		remarks := func(call core.CallID) (found []facts.Remark) {
			r.basis(call)
			r.ok(r.Ledger.View(func(tx *trace.Tx) {
				var err error
				found, err = engine.Remarks(tx, call)
				r.ok(err)
			}))
			return found
		}
		refused := r.start("edit", r.read(`,"open":false`)).ends("refused requirement_failed").Call
		r.has(r.lastStep(core.OpAttempt).Detail.Note, "It is shut.")
		r.sleep(61 * time.Second)
		r.has(fmt.Sprint(remarks(refused)), "row.open")
		r.route("send", facts.Route{Down: "It is down."})
		r.has(fmt.Sprint(remarks(r.start("send", "{}").ends("refused upstream").Call)), "told send was refused: It is down.")
	})
}

func TestAnIDIsShownAsItWasSpelledAndAnAliasIsNot(t *testing.T) {
	onRig(t, shop+"  find: {reads: {record: row, id: result.id, aliases: [result.path], version: result.v}}", func(r *rig) {
		id := "ev_" + strings.Repeat("x", 24) // the ledger takes it for a handle, and hides it
		found := r.call("find", "{}", `{"id":"`+id+`","path":"/x","v":1}`)
		p := r.start("put", cite(id, found.Evidence[0]))
		r.fail("no")
		declined := p.ends("failed stopped")
		for _, listed := range [][]engine.Evidence{found.Evidence, declined.Matched, declined.Evidence} {
			r.is(fmt.Sprint(len(listed), " ", listed[0].ID), "1 "+id)
		}
	})
}

func TestAForgottenHandleIsToldAsExpiredOnlyIfItIsOld(t *testing.T) {
	onRig(t, strings.Replace(shop, "handle_ttl: 5m", "handle_ttl: 2s", 1), func(r *rig) {
		args := r.read("")
		r.ok(r.CloseRun("agent", "run"))
		o := r.lastStep(core.OpClose).Command.Origin
		r.is(fmt.Sprintf("%s %s", o.Policy, o.Principal), "p agent")
		r.sleep(2*time.Second - time.Millisecond)
		r.start("put", args).ends("refused run_closed")
		r.sleep(time.Millisecond)
		r.start("put", args).ends("refused expired")
	})
}

func TestAResultSaysWhatTheAgentMustKnow(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		missing := r.start("put", `{"id":"A"}`).ends("refused missing_evidence")
		r.is(fmt.Sprintf("%s %v", missing.Code, missing.Missing), "invalid_state [{row A [get]}]")

		args := r.read("")
		overlapped, write := r.start("get", "{}"), r.start("put", args)
		r.fail("maybe")
		result := write.ends("failed unknown")
		r.is(fmt.Sprint(result.Matched), "[{row A 1  false false}]")
		r.is(result.Notice, "interlock: matched row A, version 1\ninterlock: "+refusal.Unknown)
		r.answer(`{"id":"A","v":1}`)
		r.has(overlapped.ends(done).Notice, "interlock: no evidence for row A, which may have changed")

		trouble := r.call("get", "{}", `{"id":{"no":"id"},"v":1}`).Notice
		r.is(trouble, "interlock: "+r.lastStep(core.OpAnswer).Detail.Note)
		r.is(r.call("send", "{}", "{}").Notice, "")

		p := r.start("get", "{}")
		r.respond(engine.Response{Answer: sparing{Failed: true, Known: core.ReplyDoubt}})
		r.is(p.ends("failed unknown").Notice, "")
	})
	onRig(t, "enforce: false\n"+shop, func(r *rig) {
		p := r.start("put", `{"id":"A"}`)
		r.answer("{}")
		result := p.ends("executed missing_evidence")
		r.is(fmt.Sprint(result.Shadow, " ", result.Code), "true invalid_state")
		p = r.start("put", `{"id":"B"}`)
		r.respond(engine.Lost(core.ReplyDoubt, "The line broke."))
		r.is(fmt.Sprint(p.ends("failed upstream").Shadow), "false")
	})
}

func TestOnlyAFewHandlesAreLookedUpAndOnlyToWordARefusal(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		handle := fmt.Sprintf("%q", r.call("get", "{}", `{"id":"A","v":1}`).Evidence[0].Handle)
		for _, c := range []struct {
			ids     string
			handles int
			want    bool
		}{{`"B"`, 0, false}, {`"B"`, 8, true}, {`"B"`, 9, false}, {`["B","A"]`, 1, true}, {`"A"`, 1, false}} {
			r.start("put", fmt.Sprintf(`{"id":%s,"evidence":[%s]}`, c.ids, strings.Join(slices.Repeat([]string{handle}, c.handles), ",")))
			if got := r.lastStep(core.OpAttempt).Command.Facts.Unexpired; got != c.want {
				r.Errorf("%+v: got %t", c, got)
			}
		}
	})
}

func TestEachRecordOfAResultHasItsOwnSpelling(t *testing.T) {
	const odd = `  odd: {writes: {record: row, id: args.id}, reads: {record: row, id: '"B"', empty_if: failed}, stopped_if: true}`
	onRig(t, shop+odd, func(r *rig) {
		id := "ev_" + strings.Repeat("x", 24) // the ledger takes it for a handle, and hides it
		row := `{"id":"` + id + `","v":1}`
		found := r.call("get", "{}", row).Evidence[0]
		overlapped, write := r.start("get", "{}"), r.start("odd", cite(id, found))
		r.fail("no")
		r.is(fmt.Sprint(found.ID, " ", write.ends("failed stopped").Evidence[0].ID), id+" "+id)
		r.answer(row)
		r.has(overlapped.ends(done).Notice, "no evidence for row "+id+",")
	})
}

func TestARefusalByTheWorkflowNamesTheRunsState(t *testing.T) {
	onRig(t, shop+"workflow: {start: new, steps: [{from: new, tool: send, to: sent}]}", func(r *rig) {
		r.call("send", "{}", "{}")
		r.has(r.start("send", "{}").ends("refused workflow").Refusal, "in the state sent.")
	})
}

func TestAReadOfAnotherProcessIsFoundInTheLedger(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		other := newRig(r.T, r.dir, shop)
		args := r.read("")
		other.start("put", args).waits()
		r.is(fmt.Sprint(other.lastStep(core.OpAttempt).Command.Facts.Unexpired), "false")
	})
}
