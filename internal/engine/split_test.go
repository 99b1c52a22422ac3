package engine_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

const hooked = `
name: p
mode: receipts
ceiling: 10s
tools:
  get: {reads: {record: row, id: result.id, version: result.v}}
  put: {writes: {record: row, id: args.id, may_create: true, renew: true, recheck: {tool: look, args: {id: id}}}}
  look: {reads: {record: row, id: result.id, version: result.v, empty_if: "text == 'none'"}}
  send: {writes: [], require: "args.n > 0"}
`

// admit makes the first half of a call, and answers its rechecks with "none".
func (r *rig) admit(run core.RunID, tool core.ToolID, args string) *engine.Result {
	results := make(chan *engine.Result, 1)
	go func() {
		req := facts.Request{Origin: core.Origin{Run: run, Principal: "agent", Tool: tool}, Args: []byte(args), Reported: true}
		results <- r.Admit(r.Context(), engine.Request{Request: req, Target: r}, []byte(args))
	}()
	if len(r.take(&r.asked)) > 0 {
		r.answer("none")
	}
	return <-results
}

// awaiting wants the notes of a run's calls, and returns the calls.
func (r *rig) awaiting(want string) []engine.Admitted {
	r.Helper()
	calls, err := r.Unanswered("run")
	r.ok(err)
	var notes []string
	for _, c := range calls {
		notes = append(notes, string(c.Note))
	}
	r.is(strings.Join(notes, " "), want)
	r.forget()
	return calls
}

func (r *rig) conclude(a engine.Admitted, answer facts.Answer) {
	go func() {
		if err := r.Conclude(r.Context(), a, r, answer, ""); err != nil {
			r.Error(err)
		}
	}()
}

func TestACallIsAdmittedAndConcludedApart(t *testing.T) {
	onRig(t, hooked, func(r *rig) {
		r.is(string(r.admit("run", "send", `{"n":0}`).Reason), "requirement_failed")
		r.admit("other", "send", `{"n":1}`)
		r.is(fmt.Sprint(r.Subscribers()), "0")
		r.start("send", `{"n":2}`) // its answer will come through the target
		r.forget()
		if refused := r.admit("run", "get", `{"n":3}`); refused != nil {
			r.Fatal(refused)
		}
		r.admit("run", "send", `{"n":4}`)
		calls := r.awaiting(`{"n":3} {"n":4}`)
		r.conclude(calls[0], facts.Answer{Text: `{"id":"A","v":1}`})
		r.recorded("ended executed executed")
		if events := r.lastStep(core.OpAnswer).Events; len(events[len(events)-1].Evidence) != 1 {
			r.Errorf("the read gave no evidence: %+v", events)
		}
		r.ok(r.Ledger.View(func(tx *trace.Tx) { r.is(string(tx.Get(engine.MemoName(calls[0].ID))), "") }))

		r.conclude(calls[1], facts.Answer{Failed: true, Lost: true, Known: core.ReplyDoubt})
		r.forget()
		r.sleep(time.Hour)
		r.conclude(r.awaiting(`{"n":4}`)[0], facts.Answer{})
		r.recorded("settled executed")
		r.awaiting("")
	})
}

func TestOnlyAWriteThatExecutedInTimeIsRenewed(t *testing.T) {
	onRig(t, hooked, func(r *rig) {
		put := func(args string) engine.Admitted {
			r.admit("run", "put", args)
			return r.awaiting(args)[0]
		}
		r.conclude(put(`{"id":"A"}`), facts.Answer{})
		r.targetHeard(`look {"id":"A"} of its own`)
		if !r.lastStep(core.OpAttempt).Command.Facts.Terms.Reported {
			r.Error("the renewal would be evidence for a call that the gate sends")
		}
		r.answer(`{"id":"A","v":1}`)
		r.conclude(put(`{"id":"B"}`), facts.Answer{Failed: true})
		r.targetHeard()
		put(`{"id":"C"}`)
		r.sleep(time.Minute)
		r.conclude(r.awaiting(`{"id":"C"}`)[0], facts.Answer{})
		r.targetHeard()
	})
}

func TestAnAnswerIsNotReadUnderAnotherPolicy(t *testing.T) {
	onRig(t, hooked, func(r *rig) {
		r.admit("run", "get", "{}")
		r.admit("run", "send", `{"n":1}`)
		r.ok(r.Reload(r.policy(hooked + "  more: {}")))
		calls := r.awaiting(`{} {"n":1}`)
		r.conclude(calls[0], facts.Answer{Text: `{"id":"A","v":1}`})
		r.has(r.lastStep(core.OpAnswer).Detail.Note, "the policy changed")
		r.is(string(r.lastStep(core.OpAnswer).Command.Reply), string(core.ReplyError))
		r.conclude(calls[1], facts.Answer{Failed: true, Lost: true, Known: core.ReplyStopped})
		r.is(string(r.lastStep(core.OpAnswer).Command.Reply), string(core.ReplyStopped))
	})
}

func TestHalfACallFailsWithItsLedger(t *testing.T) {
	onRig(t, hooked, func(r *rig) {
		r.admit("run", "put", `{"id":"A"}`)
		r.admit("run", "get", "{}")
		call := r.awaiting(`{"id":"A"} {}`)[0]
		mend := r.refuseWrites()
		r.is(string(r.admit("run", "get", "{}").Reason), "ledger")
		if r.Conclude(r.Context(), call, r, facts.Answer{}, "") == nil {
			r.Error("an answer that was not recorded gave no error")
		}
		mend()
		mend = r.hide("interlock_blobs")
		if _, err := r.Unanswered("run"); err == nil {
			r.Error("calls whose notes cannot be fetched were taken for absent")
		}
		mend()
		r.ok(r.Ledger.Update(func(tx *trace.Tx) { tx.Put(engine.MemoName(call.ID), tx.Now()+1000, []byte("damaged")) }))
		if _, err := r.Unanswered("run"); err == nil {
			r.Error("a damaged note was passed over")
		}
	})
}

func TestOnlyAnAdmittedCallLeavesAMemo(t *testing.T) {
	onRig(t, "keep: 2m"+hooked, func(r *rig) {
		stored := func(call core.CallID, want string) {
			r.Helper()
			r.ok(r.Ledger.Update(func(tx *trace.Tx) { tx.Put(1, 0, nil) })) // which sweeps
			r.ok(r.Ledger.View(func(tx *trace.Tx) { r.is(string(value.Members(tx.Get(engine.MemoName(call))).Get("args")), want) }))
		}
		stored(r.admit("run", "send", `{"n":0}`).Call, "")
		r.admit("run", "send", `{"n":1}`)
		call := r.awaiting(`{"n":1}`)[0].ID
		r.sleep(65 * time.Second)
		stored(call, `{"n":1}`)
		r.sleep(10 * time.Minute)
		stored(call, "")
	})
}

func TestACallIsNotAdmittedUnlessThatIsOnDisk(t *testing.T) {
	onRig(t, hooked, func(r *rig) {
		r.is(string(r.admit("run", "send", `{"n":0}`).Reason), "requirement_failed")
		r.withoutLogAtDispatch(func() { r.is(string(r.admit("run", "send", `{"n":1}`).Reason), "ledger") })
	})
}

func TestACallThatIsHaltedAsItIsAdmittedDoesNotRun(t *testing.T) {
	onRig(t, hooked, func(r *rig) {
		release, results := r.hold(r.Ledger), make(chan *engine.Result) // so that the dispatch and the halt share a commit
		go func() {
			req := facts.Request{Origin: core.Origin{Run: "run", Principal: "agent", Tool: "get"}, Args: []byte("{}")}
			results <- r.Admit(r.Context(), engine.Request{Request: req, Target: r}, []byte("{}"))
		}()
		synctest.Wait()
		go r.halt()
		synctest.Wait()
		release()
		r.is(string((<-results).Reason), "halted")
	})
}

func TestJoiningRecordsAStartOnlyForNews(t *testing.T) {
	onRig(t, hooked, func(r *rig) {
		join := func(p *policy.Policy, err error) (*engine.Engine, error) {
			return engine.Join(func() (*policy.Policy, error) { return p, err }, trace.Location{Dir: r.dir}, slog.New(slog.DiscardHandler))
		}
		joins := func(text string, want ...string) {
			r.Helper()
			r.forget()
			p := r.policy(text)
			e, err := join(p, nil)
			r.ok(err)
			r.is(e.Policy().Digest, p.Digest)
			r.ok(e.Close())
			r.sleep(time.Minute)
			if got := r.take(&r.events); !slices.Equal(got, want) {
				r.Fatalf("got %q, want %q", got, want)
			}
		}
		joins(hooked, "started")
		joins(hooked)
		joins("name: q\ntools: {}", "started")
		r.sleep(23 * time.Hour)
		r.call("get", "{}", "{}") // a commit sweeps away what has expired
		joins(hooked)
		r.sleep(2 * time.Hour)
		r.call("get", "{}", "{}")
		joins(hooked, "started")
		joins(hooked+"  more: {}", "started")
		if _, err := join(nil, fs.ErrNotExist); !errors.Is(err, fs.ErrNotExist) {
			r.Errorf("with no policy, got %v", err)
		}
		defer r.refuseWrites()()
		if _, err := join(r.policy(hooked), nil); err == nil {
			r.Error("a policy is in force whose start was not recorded")
		}
	})
}
