package engine_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/refusal"
	"github.com/interlock-gate/interlock/trace"
)

func TestOnlyAPatientTargetsWriteIsLeftToRunPastItsCeiling(t *testing.T) {
	for _, c := range []struct {
		tool          core.ToolID
		patient       bool
		atOnce, later []string
	}{
		{"send", false, []string{"withhold", "signal"}, []string{"forget"}},
		{"get", true, []string{"withhold", "signal"}, []string{"forget"}},
		{"send", true, []string{"withhold"}, []string{"signal", "forget"}},
	} {
		onRig(t, shop, func(r *rig) {
			r.patient = c.patient
			r.sleep(3 * time.Millisecond) // so that no poll falls on the ceiling
			p := r.start(c.tool, "{}")
			r.forget()
			r.sleep(10*time.Second - time.Millisecond)
			p.waits()
			r.sleep(time.Millisecond)
			p.ends("timed_out ceiling")
			r.targetHeard(c.atOnce...)
			r.sleep(time.Minute - time.Millisecond)
			r.targetHeard()
			r.sleep(time.Millisecond)
			r.targetHeard(c.later...)
			r.logHas()
		})
	}
}

func TestACallThatIsAnsweredInTimeIsLeftAlone(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		p := r.start("send", `{"n":1}`)
		out := r.answer("fine")
		result := p.ends(done)
		r.is(fmt.Sprint(out.Call, result.Answer.Read(true).Text, result.Paused, result.Shadow),
			fmt.Sprint(result.Call, "fine", false, false))
		r.is(string(r.lastStep(core.OpAttempt).Detail.Args), `{"n":1}`)
		r.sleep(2 * time.Second)
		r.targetHeard(`send {"n":1}`)
		r.recorded("dispatched", "ended executed executed")
		r.is(fmt.Sprint(len(r.steps)), "2")
	})
}

func TestALateAnswerSettlesUnlessItSaysNothing(t *testing.T) {
	for answer, want := range map[string][]string{"no": {"settled stopped"}, "maybe": nil} {
		onRig(t, shop, func(r *rig) {
			r.patient = true
			p := r.start("put", r.read(""))
			r.forget()
			r.act(core.Command{Op: core.OpHalt})
			p.ends("aborted halted")
			r.targetHeard("withhold", "signal")
			r.forget()
			r.fail(answer)
			r.recorded(want...)
			r.targetHeard("forget")
		})
	}
}

func TestTheLedgerSaysWhoLeft(t *testing.T) {
	for want, end := range map[string]func(*rig, pending){
		"cancelled":   func(_ *rig, p pending) { p.leave(engine.ErrCancelled) },
		"caller_left": func(_ *rig, p pending) { p.leave(context.Canceled) },
	} {
		onRig(t, shop, func(r *rig) {
			p := r.start("send", "{}")
			end(r, p)
			p.ends("aborted " + want)
			r.is(string(r.lastStep(core.OpCancel).Command.By), "agent")
		})
	}
}

func TestClosingAbortsWhatRunsAndRefusesWhatComes(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		p, before := r.start("send", "{}"), time.Now()
		r.forget()
		r.ok(r.Close())
		p.ends("aborted cancelled")
		r.is(r.lastStep(core.OpCancel).Detail.Note, "the gate shut down")
		r.targetHeard("withhold", "signal", "forget")
		r.is(time.Since(before).String(), "0s")
		r.start("send", "{}").ends("refused ledger")
		r.logHas("the gate is closed")
	})
}

func TestACallThatADeadProcessLeftIsEnded(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		r.act(core.Command{Op: core.OpAttempt, Call: 99, Facts: core.Facts{Terms: core.Terms{Ceiling: 1000}}})
		r.sleep(time.Second + 20*time.Millisecond)
		r.recorded("dispatched", "ended timed_out unknown ceiling")
	})
}

func TestALostAnswerIsToldAsThat(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		p := r.start("send", "{}")
		r.respond(engine.Lost(core.ReplyDoubt, "The line broke."))
		result := p.ends("failed upstream")
		r.is(fmt.Sprintf("%v %s %s", result.Answer, result.Code, result.Target), "<nil> unavailable unknown")
		r.is(result.Refusal, "unavailable: The line broke. "+refusal.Unknown)
		r.is(r.lastStep(core.OpAnswer).Detail.Note, "The line broke.")

		p = r.start("get", "{}")
		response := engine.Lost(core.ReplyDoubt, "Too long.")
		response.Reason = core.ReasonTooLarge
		r.respond(response)
		r.is(p.ends("failed too_large").Refusal, "unavailable: Too long.")

		p = r.start("put", r.read(""))
		r.respond(engine.Lost(core.ReplyStopped, "Not sent."))
		result = p.ends("failed upstream")
		r.is(result.Refusal,
			"unavailable: Not sent.\ninterlock: matched row A, version 1\ninterlock: evidence for row A: "+result.Evidence[0].Handle)
	})
}

func TestAPausedCallGoesOnInItsRetry(t *testing.T) {
	onRig(t, shop+`  edit: {writes: {record: row, id: args.id}, require: ['row.v == 1']}`, func(r *rig) {
		args := r.read("")
		p := r.start("edit", args)
		r.respond(engine.Response{Answer: sparing{Known: core.ReplyInput}})
		paused := p.ends(" unknown")
		p = r.start("edit", args, func(req *engine.Request) { req.Retry = true })
		r.answer("{}")
		r.is(fmt.Sprint(p.ends(done).Call, paused.Paused), fmt.Sprint(paused.Call, true))
	})
}

func TestAnObserverHearsOfACallAndOfItsEnd(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		var heard string
		r.Observe = func(o core.Origin, from engine.Trace) func(engine.Report) {
			return func(end engine.Report) { heard = fmt.Sprintf("%s %s %s", o.Tool, from.Parent, end.Code) }
		}
		r.start("other", "{}", func(req *engine.Request) { req.Trace.Parent = "parent" }).ends("refused tool_unlisted")
		r.is(heard, "other parent policy_rejection")

		steps := 0
		stop := r.Listen(func(trace.Step) { steps++ })
		r.act(core.Command{Op: core.OpHalt})
		stop()
		r.act(core.Command{Op: core.OpResume})
		r.is(fmt.Sprint(steps), "1")
	})
}
