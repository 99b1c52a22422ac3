package gate_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-gate/interlock/gate"
)

func TestRevokedDuringACall(t *testing.T) {
	for name, c := range map[string]struct {
		answers bool
		answer  error
		then    string
	}{
		"the target confirms that it stopped": {true, gate.ErrStopped, "; settled stopped"},
		"the target finishes anyway":          {true, nil, "; settled executed"},
		"the target only stops waiting":       {true, context.Canceled, ""},
		"the target never answers":            {},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, rules{top: "late: 2s"}, func(w *world) {
				ended, before := w.hold("C1"), time.Now()
				stopped, err := w.operator.Revoke("agent", "support", false)
				w.ok(err)
				call := w.is(<-ended, "aborted unknown revoked")
				if len(stopped) != 1 || stopped[0].ID != call ||
					stopped[0].Target != "unknown" || !w.signalled() || time.Since(before) > 0 {
					t.Errorf("it reports %+v after %v", stopped, time.Since(before))
				}
				if c.answers {
					w.finish(c.answer)
				}
				pass(3 * time.Second)
				w.story(call, "dispatched; ended aborted unknown"+c.then)
				w.refused(w.refund(args{ID: "C2"}), "role_missing")
			})
		})
	}
}

func TestEachActReachesARunningCall(t *testing.T) {
	for reason, act := range map[string]func(w *world, call string) error{
		"halted":      func(w *world, _ string) error { _, err := w.operator.Halt(); return err },
		"disabled":    func(w *world, _ string) error { _, err := w.operator.Disable("refund"); return err },
		"cancelled":   func(w *world, call string) error { return w.operator.Cancel(call) },
		"caller_left": func(w *world, _ string) error { return w.run.Close() },
	} {
		play(t, rules{}, func(w *world) {
			ended := w.hold("C1")
			running, err := w.operator.Running()
			w.ok(errors.Join(err, act(w, running[0].ID)))
			w.is(<-ended, "aborted unknown "+reason)
			if !w.signalled() {
				t.Errorf("%s: the tool got no signal", reason)
			}
		})
	}
}

func TestLetFinish(t *testing.T) {
	play(t, rules{}, func(w *world) {
		ended := w.hold("C1")
		stopped, err := w.operator.Revoke("agent", "support", true)
		w.ok(err)
		if stopped != nil || w.signalled() {
			t.Errorf("it stopped %v", stopped)
		}
		w.finish(nil)
		w.executed(<-ended)
	})
}

func TestActsOutliveARestart(t *testing.T) {
	play(t, rules{}, func(w *world) {
		_, err := w.operator.Halt()
		w.ok(err)
		_, err = w.operator.Revoke("agent", "support", false)
		w.ok(err)
		w.restart(rules{})
		w.refused(w.call("ping", args{}), "halted")
		w.ok(w.operator.Resume())
		w.refused(w.refund(args{ID: "C1"}), "role_missing")
		w.ok(w.operator.Grant("agent", "support"))
		w.executed(w.refund(args{ID: "C1"}))
	})
}

func TestPastTheCeiling(t *testing.T) {
	play(t, rules{refund: "ceiling: 2s"}, func(w *world) {
		before := time.Now()
		call := w.is(<-w.hold("C1"), "timed_out unknown ceiling")
		if took := time.Since(before); took != 2*time.Second {
			t.Errorf("by the fake clock it took %v", took)
		}
		w.refused(w.refund(args{ID: "C1"}), "record_in_doubt")
		w.executed(w.refund(args{ID: "C2"}))
		w.finish(nil)
		w.story(call, "dispatched; ended timed_out unknown; settled executed")
		w.executed(w.refund(args{ID: "C1"}))
	})
}

func TestAnAnswerAfterLateIsNotHeard(t *testing.T) {
	play(t, rules{top: "ceiling: 1s\nlate: 2s"}, func(w *world) {
		call := (<-w.hold("C1")).Call
		pass(3 * time.Second)
		w.finish(nil)
		w.story(call, "dispatched; ended timed_out unknown")
		w.refused(w.refund(args{ID: "C1"}), "record_in_doubt")
	})
}

func TestALateAnswerThatContradictsASettlement(t *testing.T) {
	play(t, rules{top: "ceiling: 1s"}, func(w *world) {
		call := (<-w.hold("C1")).Call
		w.ok(w.operator.Settle(call, "stopped", "not in the bank's log"))
		evidence := w.read("C1")
		w.finish(nil)
		w.story(call, "dispatched; ended timed_out unknown; settled stopped; settled executed")
		w.refused(w.call("refund", args{ID: "C1"}, evidence...), "stale")
		if shown, _ := w.operator.Unknown(); len(shown) != 1 || shown[0].ID != call {
			t.Errorf("the operator is shown %v", shown)
		}
		w.ok(w.operator.Acknowledge(call))
		if shown, _ := w.operator.Unknown(); len(shown) != 0 || w.operator.Acknowledge(call) == nil {
			t.Errorf("after an acknowledgement the operator is shown %v, or can make another", shown)
		}
		w.refused(w.call("refund", args{ID: "C1"}, evidence...), "stale")
	})
}

func TestErrorsAfterWhichTheTargetMayStillAct(t *testing.T) {
	for _, err := range []error{errors.New("gateway timeout"), errPanic} {
		play(t, rules{refund: `in_doubt_if: 'text.contains("timeout")', acts_within: 3s`}, func(w *world) {
			ended := w.hold("C1")
			w.finish(err)
			call := w.is(<-ended, "failed unknown")
			w.refused(w.refund(args{ID: "C1"}), "record_in_doubt")
			pass(3 * time.Second)
			w.executed(w.refund(args{ID: "C1"}))
			if unknown, _ := w.operator.Unknown(); len(unknown) != 1 || unknown[0].ID != call {
				t.Errorf("the first call should stay unknown: %v", unknown)
			}
		})
	}
}

func TestAnIdempotentCallContinuesTheFirst(t *testing.T) {
	play(t, rules{refund: "ceiling: 1s, idempotent: true, limits: {max: 1, per: run}"}, func(w *world) {
		a, evidence := args{ID: "C1", Hold: true}, w.read("C1")
		w.is(w.call("refund", a, evidence...), "timed_out unknown ceiling")
		w.finish(context.DeadlineExceeded)
		w.refused(w.call("refund", args{ID: "C1", Amount: 1}, evidence...), "record_in_doubt")
		again := w.start("refund", a, evidence...)
		w.finish(nil)
		w.executed(<-again)
		if unknown, _ := w.operator.Unknown(); unknown != nil {
			t.Errorf("still unknown: %v", unknown)
		}
	})
}

func TestCompensation(t *testing.T) {
	play(t, rules{top: "ceiling: 2s", refund: "compensate: {tool: reverse, args: {id: result.id, hold: true}}"}, func(w *world) {
		compensate := func(call string, force bool) <-chan error {
			result := make(chan error, 1)
			go func() { result <- w.operator.Compensate(w.Context(), call, force) }()
			pass(100 * time.Millisecond)
			return result
		}
		first := w.executed(w.refund(args{ID: "C1"}))
		result := compensate(first, false)
		w.denied(<-compensate(first, false), "compensated")
		w.refused(w.refund(args{ID: "C1"}), "record_busy")
		w.finish(gate.ErrStopped)
		w.denied(<-result, "refused")

		second := w.executed(w.refund(args{ID: "C1"}))
		w.denied(<-compensate(first, false), "rewritten")
		result = compensate(first, true)
		w.finish(nil)
		w.ok(<-result)
		w.denied(<-compensate(first, true), "compensated")

		w.denied(<-compensate(second, true), "unanswered")
		w.denied(<-compensate(second, true), "compensated")
		w.wasSent("refund reverse refund reverse reverse")
		w.denied(<-compensate(w.executed(w.call("ping", args{})), false), "unknown_call")
	})
}

var approval = rules{
	top:    "wait: 5s\napproval_ttl: 10s",
	writes: recheck,
	refund: "approve: {by: supervisor}, destination: {value: charge.card}",
}

func TestWhatChangesDuringAWaitIsChecked(t *testing.T) {
	for reason, change := range map[string]func(*world) error{
		"role_missing": func(w *world) error { _, err := w.operator.Revoke("agent", "support", false); return err },
		"stale":        func(w *world) error { w.change("C1"); return nil },
		"destination_changed": func(w *world) error { // under the same version, as a careless target might
			w.rows["C1"] = row{"C1", 1, "another card", "C2"}
			return nil
		},
		"requirement_failed": func(w *world) error {
			stricter := approval
			stricter.refund += ", require: ['false']"
			return w.gate.Reload(gate.Config{Policy: stricter.text()})
		},
	} {
		play(t, approval, func(w *world) {
			ended := w.start("refund", args{ID: "C1"}, w.read("C1")...)
			request := w.request()
			w.ok(change(w))
			w.ok(w.gate.Operator("approver").Approve(request.ID))
			w.refused(<-ended, reason)
			w.wasSent("")
		})
	}
}

func TestARevokedApproversApprovalDoesNotCount(t *testing.T) {
	play(t, approval, func(w *world) {
		call := w.refused(w.refund(args{ID: "C1"}), "approval")
		w.ok(w.gate.Operator("approver").Approve(call))
		pass(time.Second)
		w.wasSent("") // nothing runs while no caller waits
		_, err := w.operator.Revoke("approver", "supervisor", false)
		w.ok(err)
		w.refused(w.refund(args{ID: "C1"}), "approval")
		w.wasSent("")
	})
}

func TestConfirmationAndApprovalTakeTwoPeople(t *testing.T) {
	both := approval
	both.refund += ", confirm: true"
	play(t, both, func(w *world) {
		ended := w.start("refund", args{ID: "C1", Amount: 9}, w.read("C1")...)
		request := w.request()
		if shown := string(request.Args) + string(request.Destination) + string(request.Records); shown !=
			`{"amount":9,"id":"C1"}"visa"{"charge":{"card":"visa","id":"C1","parent":"C2","version":1}}` {
			t.Errorf("the person is shown %s", shown)
		}
		w.denied(w.gate.Operator("approver").Confirm(request.ID), "not_entitled")
		w.ok(w.gate.Operator("requester").Confirm(request.ID))
		w.denied(w.gate.Operator("requester").Approve(request.ID), "same_person")
		w.denied(w.operator.Approve(request.ID), "not_entitled")
		synctest.Wait()
		w.wasSent("")
		w.ok(w.gate.Operator("approver").Approve(request.ID))
		w.executed(<-ended)
		w.rows["C1"] = row{"C1", 1, "visa", "C2"} // the very same call, on the very same version
		w.refused(w.refund(args{ID: "C1", Amount: 9}), "confirmation")
	})
}

func TestARequestOutlivesARestartAndExpires(t *testing.T) {
	play(t, approval, func(w *world) {
		evidence := w.read("C1")
		call := w.refused(w.call("refund", args{ID: "C1"}, evidence...), "approval")
		w.restart(approval)
		w.ok(w.gate.Operator("approver").Approve(call))
		w.executed(w.call("refund", args{ID: "C1"}, evidence...))

		call = w.refused(w.refund(args{ID: "C2"}), "approval")
		pass(5 * time.Second)
		w.denied(w.gate.Operator("approver").Approve(call), "no_request")

		ended := w.start("refund", args{ID: "C2"}, w.read("C2")...)
		w.ok(w.gate.Operator("approver").Reject(w.request().ID))
		w.refused(<-ended, "rejected")
	})
}

func TestAFaultyPolicyIsNotPutInForce(t *testing.T) {
	play(t, rules{}, func(w *world) {
		ended := w.hold("C1")
		if w.gate.Reload(gate.Config{Policy: rules{top: "unlisted: allow"}.text()}) == nil {
			t.Error("it was loaded")
		}
		w.executed(w.refund(args{ID: "C2"}))
		w.ok(w.gate.Reload(gate.Config{Policy: rules{refund: "irreversible: true"}.text()}))
		w.refused(w.refund(args{ID: "C2"}), "irreversible")
		w.finish(nil)
		w.executed(<-ended)
	})
}
