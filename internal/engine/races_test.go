package engine_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// hold keeps a transaction open. Its release commits the commands in it.
func (r *rig) hold(ledger *trace.Ledger) (release func(...core.Command)) {
	released := make(chan []core.Command)
	go func() {
		if err := ledger.Update(func(tx *trace.Tx) {
			for _, cmd := range <-released {
				tx.Step(cmd, trace.Detail{})
			}
		}); err != nil {
			r.Error(err)
		}
	}()
	synctest.Wait()
	return func(commands ...core.Command) {
		released <- commands
		r.sleep(time.Millisecond) // the store polls for its lock
	}
}

// elsewhere is the ledger as another process has it. While that holds the lock,
// the engine can read and derive, but not commit.
func (r *rig) elsewhere() *trace.Ledger {
	ledger, err := trace.Open(trace.Location{Dir: r.dir}, slog.New(slog.DiscardHandler))
	r.ok(err)
	r.Cleanup(func() { ledger.Close() })
	return ledger
}

// whileRouting runs one act in each of the next calls of Route.
func (r *rig) whileRouting(acts ...func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.routing = acts
}

// reloading returns an act for whileRouting, which does not run on the test's goroutine.
func (r *rig) reloading(text string) func() {
	p := r.policy(text)
	return func() {
		if err := r.Reload(p); err != nil {
			r.Error(err)
		}
	}
}

func (r *rig) halt() {
	if err := r.Ledger.Update(func(tx *trace.Tx) { tx.Step(core.Command{Op: core.OpHalt}, trace.Detail{}) }); err != nil {
		r.Error(err)
	}
}

func (r *rig) lastCall() core.CallID { return r.lastStep(core.OpAttempt).Command.Call }

func TestACallThatIsAbortedBeforeItLeavesIsNeverSent(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		release := r.hold(r.Ledger) // so that the dispatch and the halt share a commit
		p := r.start("send", "{}")
		go r.halt()
		synctest.Wait()
		release()
		p.ends("aborted halted")
		r.targetHeard()
		r.recorded("dispatched", "halted", "ended aborted unknown halted", "settled stopped")
	})
}

func TestACallGoesOnTheEvidenceThatStandsWhenItIsDecided(t *testing.T) {
	onRig(t, "mode: receipts\n"+shop, func(r *rig) {
		r.read("")
		attempt, answer := r.lastStep(core.OpAttempt).Command, r.lastStep(core.OpAnswer).Command
		attempt.Call, answer.Call, answer.Found = 99, 99, []core.Sighting{
			{Record: answer.Found[0].Record, Version: core.Version{Value: "2"}},
		}
		r.ok(r.Ledger.Update(func(tx *trace.Tx) { tx.Put(4*99, tx.Now()+1000, []byte("[2,{}]\n")) })) // the records of call 99
		release := r.hold(r.elsewhere())
		p := r.start("put", `{"id":"A"}`)
		release(attempt, answer)
		r.answer("{}")
		r.is(p.ends(done).Matched[0].Version, "2")
	})
}

func TestACallThatHasEndedIsNeitherDecidedNorCancelled(t *testing.T) {
	onRig(t, asking, func(r *rig) {
		p := r.start("ask", "{}")
		r.whileRouting(r.halt)
		r.act(core.Command{Op: core.OpConfirm, Call: r.lastCall(), By: "user"})
		p.ends("refused halted")
		r.recorded("held confirmation", "confirmed", "halted", "refused refused not_sent halted")
	})
	for tool, end := range map[core.ToolID]string{"send": "ended aborted unknown halted", "ask": "refused refused not_sent halted"} {
		onRig(t, asking, func(r *rig) {
			p := r.start(tool, "{}")
			r.forget()
			release := r.hold(r.elsewhere())
			p.leave(nil)
			synctest.Wait()
			release(core.Command{Op: core.OpHalt})
			r.recorded("halted", end)
		})
	}
}

func TestEachDecisionHasEightTries(t *testing.T) {
	onRig(t, asking, func(r *rig) {
		churn := func(n int) {
			var reloads []func()
			for range n {
				reloads = append(reloads, r.reloading(asking))
			}
			r.whileRouting(reloads...)
		}
		churn(7)
		r.start("send", "{}").ends("refused overloaded")
		churn(6)
		p := r.start("ask", "{}")
		churn(6)
		r.act(core.Command{Op: core.OpConfirm, Call: r.lastCall(), By: "user"})
		r.answer("{}")
		p.ends(done)
	})
}

func TestNothingOfAnOutdatedDerivationIsKept(t *testing.T) {
	onRig(t, rechecking, func(r *rig) {
		p := r.start("edit", r.read(""))
		r.whileRouting(r.reloading(rechecking + "  more: {}"))
		r.answer(`{"id":"A","v":1}`)
		p.ends("refused recheck_failed")

		r.route("edit", facts.Route{Down: "It is down."})
		r.whileRouting(r.reloading(shop))
		r.start("edit", "{}").ends("refused tool_unlisted")
		r.is(string(r.lastStep(core.OpAttempt).Command.Facts.Fault), "")
	})
}

func TestARuleSeesTheTimeOfDayThoughTheLedgerIsAhead(t *testing.T) {
	const timed = shop + `  timed: {require: ['now <= timestamp("2000-01-01T00:00:01Z")']}`
	for _, c := range []struct {
		lead        time.Duration
		derivations int
	}{{time.Hour, 1}, {time.Second, 1}} {
		dir := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(c.lead)
			newRig(t, dir, timed)
		})
		synctest.Test(t, func(t *testing.T) { // each bubble starts at the same instant, so the ledger is ahead
			r := newRig(t, dir, timed)
			r.route("timed", facts.Route{Server: "watched"})
			r.call("timed", "{}", "{}")
			r.is(fmt.Sprint(strings.Count(fmt.Sprint(r.take(&r.asked)), "route")), fmt.Sprint(c.derivations))
		})
	}
}

func TestARejectionDoesNotCutARecheckShort(t *testing.T) {
	const text = shop + "  edit: {writes: {record: row, id: args.id, recheck: {tool: get, args: {id: id}}}, confirm: true}"
	onRig(t, text, func(r *rig) {
		p := r.start("edit", r.read(""))
		r.act(core.Command{Op: core.OpConfirm, Call: r.lastCall(), By: "user"})
		r.act(core.Command{Op: core.OpReject, Call: r.lastCall(), By: "user"})
		p.waits()
		r.answer(`{"id":"A","v":1}`)
		p.ends("refused rejected")
	})

	// Nor does it move the deadline, which here falls between two polls.
	onRig(t, strings.Replace(text, "ceiling: 10s", "ceiling: 102ms", 1), func(r *rig) {
		p := r.start("edit", r.read(""))
		r.act(core.Command{Op: core.OpConfirm, Call: r.lastCall(), By: "user"})
		r.act(core.Command{Op: core.OpReject, Call: r.lastCall(), By: "user"})
		r.sleep(102 * time.Millisecond)
		p.ends("refused recheck_failed")
	})
}

// A call that goes on as a continuation leaves its own request open.
func TestARejectionDoesNotDisturbACallThatRuns(t *testing.T) {
	onRig(t, shop+"  again: {writes: [], idempotent: true, repeatable: true, confirm: true}", func(r *rig) {
		r.start("again", "{}")
		r.act(core.Command{Op: core.OpConfirm, Call: r.lastCall(), By: "user"})
		p := r.start("again", "{}")
		r.respond(engine.Lost(core.ReplyDoubt, "The line broke."))
		r.forget()
		r.act(core.Command{Op: core.OpConfirm, Call: r.lastCall(), By: "user"})
		r.act(core.Command{Op: core.OpReject, Call: r.lastCall(), By: "user"})
		r.recorded("confirmed", "dispatched", "rejected")
		r.answer("{}")
		p.ends(done)
	})
}

func TestAnIdleEngineNeedsNoLock(t *testing.T) {
	onRig(t, booking, func(r *rig) {
		r.CompensateThrough(r)
		r.route("undo", facts.Route{Server: "watched"})
		r.start("book", "{}")
		r.forget()
		r.sleep(100 * time.Millisecond)
		r.targetHeard()
		r.answer("{}")
		release := r.hold(r.elsewhere())
		r.sleep(11 * time.Second) // longer than the store waits for its lock
		release()
		r.logHas()
	})
}

func TestAClaimMeetsWhatChangedWhileItWasRouted(t *testing.T) {
	slowly := func() { time.Sleep(2 * time.Second) }
	onRig(t, booking, func(r *rig) {
		r.CompensateThrough(r)
		call := r.book()
		r.route("undo", facts.Route{Server: "watched"})
		r.whileRouting(slowly)
		r.compensate(call)
		r.sleep(2 * time.Second)
		r.targetHeard("route undo false")
		r.recorded("compensation requested", "compensation unclaimed unsent")
	})
	onRig(t, booking, func(r *rig) {
		r.CompensateThrough(r)
		call := r.book()
		r.whileRouting(r.reloading(strings.Replace(booking, "{seat: args.seat, ticket: result.ticket, said: text}",
			"{by: principal, at: now.getFullYear()}", 1)))
		r.compensate(call)
		r.targetHeard(`undo {"at":2000,"by":"agent"} of its own`)
	})
}

func TestNoInboxOutlivesItsCall(t *testing.T) {
	onRig(t, booking, func(r *rig) {
		r.CompensateThrough(r)
		r.compensate(r.call("book", "{}", "{}").Call)
		r.refuseWrites()
		r.start("send", "{}").ends("refused ledger")
		r.is(fmt.Sprint(r.Subscribers()), "0")
	})
}

func TestARecordingHearsOfTheAgentsCallsOnly(t *testing.T) {
	onRig(t, rechecking, func(r *rig) {
		var heard []string
		r.Record = func(c *facts.Call) func(engine.Result) {
			return func(end engine.Result) { heard = append(heard, fmt.Sprint(c.Origin.Tool, " ", end.Outcome)) }
		}
		p := r.start("redo", r.read(""))
		for range 3 { // the recheck, the write and the renewal
			r.answer(`{"id":"A","v":1}`)
		}
		p.ends(done)
		r.is(strings.Join(heard, ", "), "get executed, redo executed")
	})
}

func TestOnlyARuleThatUsedAWrongTimeIsDerivedAgain(t *testing.T) {
	for _, c := range []struct {
		tool        core.ToolID
		wrongBy     core.Time
		derivations string
	}{{"timed", 1001, "2"}, {"timed", -1001, "2"}, {"timed", 1000, "1"}, {"send", 1001, "1"}} {
		onRig(t, shop+`  timed: {require: ['now.getFullYear() < 2001']}`, func(r *rig) {
			r.route(c.tool, facts.Route{Server: "watched"})
			r.MisjudgeTimeBy(c.wrongBy)
			r.call(c.tool, "{}", "{}")
			r.is(fmt.Sprint(strings.Count(fmt.Sprint(r.take(&r.asked)), "route")), c.derivations)
		})
	}
}

func TestARuleSeesTheLedgersTimeWhereThisMachineIsALittleBehind(t *testing.T) {
	const timed = shop + `  timed: {require: ['now == timestamp("2000-01-01T00:00:01Z")']}`
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Second)
		newRig(t, dir, timed)
	})
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, dir, timed)
		r.call("send", "{}", "{}")
		r.call("timed", "{}", "{}")
	})
}
