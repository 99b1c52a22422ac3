package engine_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/trace"
)

func TestNothingIsSentWhileTheLedgerFails(t *testing.T) {
	for _, fault := range []func(*rig) func(){(*rig).refuseWrites, func(r *rig) func() { return r.hide("interlock_commits") }} {
		onRig(t, shop, func(r *rig) {
			args := r.read("")
			r.sleep(time.Second)
			mend := fault(r)
			for range 2 {
				result := r.start("put", args).ends("refused ledger")
				r.is(fmt.Sprint(result.Call, " ", result.Target, " ", r.Health() != nil), "c0 not_sent true")
			}
			r.logHas("the ledger failed")
			r.targetHeard()
			mend()
			r.sleep(time.Second)
			r.ok(r.Health())
			r.logHas("answers again")
			r.call("put", args, "{}")
		})
	}
}

func TestAnIdleEngineNoticesAFailureAndItsEnd(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		r.ok(r.Health())
		mend := r.hide("interlock_commits")
		r.sleep(20 * time.Millisecond)
		r.logHas("the ledger failed")
		mend()
		r.sleep(999 * time.Millisecond)
		r.logHas()
		r.sleep(time.Millisecond)
		r.logHas("answers again")
		r.act(core.Command{Op: core.OpAttempt, Call: 99, Facts: core.Facts{Terms: core.Terms{Ceiling: 1}}})
		r.sleep(time.Second)
		r.recorded("dispatched", "ended timed_out unknown ceiling")
	})
}

func TestAnAnswerThatTheLedgerRefusesIsOfferedAgain(t *testing.T) {
	for _, mended := range []bool{true, false} {
		onRig(t, shop, func(r *rig) {
			p := r.start("send", "{}")
			r.forget()
			mend := r.refuseWrites()
			r.answer("{}")
			r.is(string(p.ends("failed ledger").Target), "unknown")
			r.targetHeard("withhold")
			r.sleep(1500 * time.Millisecond)
			if mended {
				mend()
				r.sleep(500 * time.Millisecond)
				r.recorded("ended executed executed")
			} else {
				r.take(&r.logged)
				r.sleep(time.Minute)
				r.has(fmt.Sprint(r.take(&r.logged)), `the call stays unknown" call=c2 failed=false`)
			}
			r.targetHeard("forget")
		})
	}
}

func TestALateAnswerThatTheLedgerRefusesIsOfferedAgain(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		r.start("send", `{"n":1}`)
		r.start("send", `{"n":2}`)
		r.act(core.Command{Op: core.OpHalt})
		r.forget()
		mend := r.refuseWrites()
		r.answer("{}")
		mend()
		r.sleep(time.Second)
		r.recorded("settled executed")

		r.refuseWrites()
		r.respond(engine.Lost(core.ReplyStopped, "Not sent."))
		r.sleep(time.Minute)
		r.has(fmt.Sprint(r.take(&r.logged)), "failed=true")
	})
}

func TestAWriteIsNotSentUnlessItsDispatchIsOnDisk(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		args := r.read("")
		r.sleep(20 * time.Millisecond)
		r.withoutLogAtDispatch(func() { r.start("put", args).ends("refused ledger") })
		r.targetHeard()
		r.logHas("could not be synced")
		r.sleep(time.Second)
		r.has(fmt.Sprint(r.Health()), "could not be synced") // although it can still be read
	})
}

func TestAFailureWhileACallWaitsEndsIt(t *testing.T) {
	const asks = shop + "  ask: {writes: [], confirm: true}"
	onRig(t, asks, func(r *rig) {
		running, waiting := r.start("send", "{}"), r.start("ask", "{}")
		r.refuseWrites()
		waiting.leave(nil)
		r.is(waiting.ends("refused ledger").Call.String(), r.lastStep(core.OpAttempt).Command.Call.String())
		r.sleep(10 * time.Second)
		running.ends("failed ledger")
	})
	onRig(t, asks, func(r *rig) {
		p := r.start("ask", "{}")
		id := r.lastCall()
		r.meddle("CREATE TRIGGER no BEFORE INSERT ON interlock_commits WHEN instr(CAST(NEW.lines AS TEXT), " +
			"'dispatched') BEGIN SELECT RAISE(FAIL, 'no'); END")
		r.act(core.Command{Op: core.OpConfirm, Call: id, By: "user"})
		r.is(p.ends("refused ledger").Call.String(), id.String())
	})
}

func TestAPolicyIsInForceOnlyOnceItIsRecorded(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		old, next := r.Policy(), r.policy("roles: {manager: [other]}\ntools: {send: {writes: []}}")
		mend := r.refuseWrites()
		r.has(fmt.Sprint(r.Reload(next)), "cannot write")
		mend()
		r.has(fmt.Sprint(r.Reload(r.policy("name: other\ntools: {}"))), "takes a restart")
		r.is(r.Policy().Digest, old.Digest)
		r.logHas()
		r.ok(r.Reload(next))
		s := r.lastStep(core.OpStart)
		r.is(fmt.Sprint(s.Detail.Digest, s.Command.Origin.Policy, s.Command.Edition, s.Command.Replaces),
			fmt.Sprint(next.Digest, next.Name, next.Edition, old.Edition))
	})
}

func TestAnEngineThatCannotRecordItsStartDoesNotOpen(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		file := filepath.Join(r.dir, "file")
		r.ok(os.WriteFile(file, nil, 0o600))
		r.refuseWrites()
		for dir, want := range map[string]string{r.dir: "cannot write the ledger", file: "cannot open the ledger"} {
			_, err := engine.Open(r.Policy(), trace.Location{Dir: dir}, slog.New(slog.DiscardHandler))
			r.has(fmt.Sprint(err), want)
		}
	})
}
