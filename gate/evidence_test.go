package gate_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/gate"
	"github.com/interlock-gate/interlock/trace"
)

func TestAHandleIsBoundToItsRunRecordAndVersion(t *testing.T) {
	play(t, rules{top: "handle_ttl: 2s"}, func(w *world) {
		c1, evidence := args{ID: "C1"}, w.read("C1")
		w.refused(w.call("refund", c1), "missing_evidence")
		w.refused(w.call("refund", args{ID: "C9"}, w.read("C9")...), "missing_evidence")
		w.refused(w.call("refund", args{ID: "C2"}, evidence...), "wrong_record")
		w.refused(w.call("refund", c1, evidence[0]+"a"), "unknown_handle")
		mine := w.run
		w.run = w.gate.Run(gate.Caller{})
		w.refused(w.call("refund", c1, evidence...), "other_run")
		w.executed(w.refund(c1))
		w.run = mine
		w.refused(w.call("refund", c1, evidence...), "stale")
		evidence = w.read("C1")
		w.executed(w.call("refund", c1, evidence...))
		w.refused(w.call("refund", c1, evidence...), "spent")
		evidence = w.read("C1")
		pass(2 * time.Second)
		w.refused(w.call("refund", c1, evidence...), "expired")
		w.wasSent("refund refund")
	})
}

func TestAReadThatOverlapsAWriteIsNoEvidence(t *testing.T) {
	play(t, rules{}, func(w *world) {
		evidence := w.read("C1")
		slow := w.start("get_charge", args{ID: "C1", Hold: true})
		w.executed(w.call("refund", args{ID: "C1"}, evidence...))
		w.finish(nil)
		if handles := (<-slow).Handles(); handles != nil {
			t.Errorf("a read that began before the write gave %v", handles)
		}
		write := w.hold("C2")
		w.refused(w.refund(args{ID: "C2"}), "record_busy")
		w.finish(nil)
		w.executed(<-write)
	})
}

func TestRecheckIfMatchAndMayCreate(t *testing.T) {
	play(t, rules{writes: recheck + ", if_match: expected, may_create: true", reads: "empty_if: result.version == 0"}, func(w *world) {
		evidence := w.read("C1")
		w.change("C1")
		w.refused(w.call("refund", args{ID: "C1"}, evidence...), "stale")
		w.executed(w.refund(args{ID: "C1", Expected: 99}))
		if w.last.Expected != 2 {
			t.Errorf("the target was told to expect version %d", w.last.Expected)
		}
		w.executed(w.call("refund", args{ID: "new"}))
		w.refused(w.call("refund", args{ID: "C2"}), "missing_evidence")
	})
}

func TestARecheckHasTheCeilingToo(t *testing.T) {
	play(t, rules{top: "ceiling: 1s", writes: "recheck: {tool: get_charge, args: {id: id, hold: true}}"}, func(w *world) {
		w.refused(w.refund(args{ID: "C1"}), "recheck_failed")
		w.wasSent("")
		if !w.signalled() {
			t.Error("the recheck was not told to stop")
		}
	})
}

func TestAnIDMayComeFromAnotherRecord(t *testing.T) {
	play(t, rules{}, func(w *world) {
		w.refused(w.call("notify", args{ID: "C1"}, w.read("C1")...), "wrong_record")
		both := slices.Concat(w.read("C1"), w.read("C2"))
		w.executed(w.call("notify", args{ID: "C1"}, both...))
		w.executed(w.call("refund", args{ID: "C1"}, both...)) // needs spent nothing
	})
}

func TestOnlyAProvenStopGivesTheEvidenceBack(t *testing.T) {
	play(t, rules{refund: `stopped_if: 'text.startsWith("Declined")'`}, func(w *world) {
		for _, err := range []error{errors.New("Declined: no"), gate.ErrStopped} {
			ended := w.hold("C1")
			w.finish(err)
			declined := <-ended
			w.is(declined, "failed stopped")
			w.executed(w.call("refund", args{ID: "C1"}, declined.Handles()...))
		}
		ended := w.hold("C1")
		w.finish(errors.New("something else"))
		if failed := <-ended; w.is(failed, "failed unknown") == "" || failed.Evidence != nil {
			t.Errorf("it gave %v", failed.Evidence)
		}
		w.executed(w.refund(args{ID: "C1"})) // an error is an answer
	})
}

func TestShadowModeRecordsAndOperatorsStillRule(t *testing.T) {
	play(t, rules{top: "enforce: false"}, func(w *world) {
		if report := w.call("refund", args{ID: "C1"}); w.is(report, "executed executed missing_evidence") == "" || !report.Shadow {
			t.Error("it is not marked as shadowed")
		}
		_, err := w.operator.Halt()
		w.ok(err)
		w.refused(w.call("refund", args{ID: "C1"}), "halted")
	})
}

func TestHandlesAndRedactedArgumentsStayOutOfTheLedger(t *testing.T) {
	play(t, rules{refund: "redact: to, destination: {value: args.to}"}, func(w *world) {
		evidence := w.read("C1")
		w.call("ping", args{To: "see " + evidence[0]})
		w.call("get_charge", args{ID: evidence[0]})
		w.executed(w.call("refund", args{ID: "C1", To: "secret-iban", Amount: 12.5}, evidence...))
		reader := w.reader()
		defer reader.Close()
		var out bytes.Buffer
		w.ok(reader.Export(&out, trace.Exporting{}))
		for text, want := range map[string]bool{evidence[0]: false, "secret-iban": false, "visa": false, "12.5": true} {
			if bytes.Contains(out.Bytes(), []byte(text)) != want {
				t.Errorf("whether the export holds %q should be %v", text, want)
			}
		}
	})
}

func TestMasking(t *testing.T) {
	play(t, rules{get: "mask_after_empty: 2"}, func(w *world) {
		for _, id := range []string{"C9", "C1", "C9"} {
			w.executed(w.call("get_charge", args{ID: id}))
		}
		w.story(w.executed(w.call("get_charge", args{ID: "C9"})), "dispatched; ended executed executed; masked")
		w.refused(w.call("get_charge", args{ID: "C1"}), "tool_masked")
		if offered, _ := w.run.Tools(); !slices.Equal(offered, []string{"notify", "ping", "refund"}) {
			t.Errorf("the run is offered %v", offered)
		}
		w.run = w.gate.Run(gate.Caller{})
		w.executed(w.call("get_charge", args{ID: "C1"}))
	})
}

func TestAWorkflowTakesOneStepAtATime(t *testing.T) {
	play(t, rules{top: "workflow: {start: a, steps: [{from: a, tool: ping, to: b}, {from: b, tool: refund, to: c}]}"}, func(w *world) {
		w.refused(w.refund(args{ID: "C1"}), "workflow")
		w.executed(w.call("ping", args{}))
		declined := w.hold("C1")
		w.refused(w.refund(args{ID: "C2"}), "workflow")
		w.finish(gate.ErrStopped)
		w.is(<-declined, "failed stopped")
		w.executed(w.refund(args{ID: "C2"}))
		w.refused(w.refund(args{ID: "C1"}), "workflow")
	})
}

func TestALimitCountsWhatMayHaveHappened(t *testing.T) {
	play(t, rules{refund: "limits: {sum: args.amount, max: 0.3, per: principal, window: 10s}"}, func(w *world) {
		w.refused(w.refund(args{ID: "C1", Amount: -1}), "bad_arguments")
		w.executed(w.refund(args{ID: "C1", Amount: 0.1}))
		running := w.start("refund", args{ID: "C2", Amount: 0.2, Hold: true}, w.read("C2")...)
		w.run = w.gate.Run(gate.Caller{})
		w.refused(w.refund(args{ID: "C1", Amount: 0.01}), "limit_reached")
		w.finish(gate.ErrStopped)
		w.is(<-running, "failed stopped")
		w.executed(w.refund(args{ID: "C1", Amount: 0.2}))
		w.refused(w.refund(args{ID: "C1", Amount: 0.01}), "limit_reached")
		pass(10 * time.Second)
		w.executed(w.refund(args{ID: "C1", Amount: 0.3}))
	})
}
