package trace_test

import (
	"errors"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

func halted(t *testing.T, l *trace.Ledger) (is bool) {
	t.Helper()
	check(t, l.View(func(tx *trace.Tx) { is = tx.State().Authority().Halted }))
	return is
}

func attempt(tx *trace.Tx) {
	tx.Step(core.Command{Op: core.OpAttempt, Call: tx.NewCall(), Facts: core.Facts{Terms: core.Terms{Ceiling: 1 << 30}}}, trace.Detail{})
}

func TestAHaltReturnsItsOwnStep(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		check(t, l.Update(attempt))
		inner := make(chan trace.Step, 1) // the outer halt may see its step before the inner one returns
		outer, err := trace.Halt(at, "boss", "second", func() error {
			h, err := trace.Halt(at, "boss", "first", l.Tick)
			inner <- h.Step
			return err
		})
		check(t, err)
		first, second := <-inner, outer.Step
		if first.Detail.Note != "first" || second.Detail.Note != "second" ||
			len(first.Events)+len(second.Events) != 3 || first.Command.By != "boss" {
			t.Fatalf("got %+v and %+v", first, second)
		}
		check(t, l.Update(func(tx *trace.Tx) { tx.Step(core.Command{Op: core.OpResume}, trace.Detail{}) }))
		check(t, open(t, at).Tick())
		if halted(t, l) {
			t.Fatal("a request was recorded twice")
		}
	})
}

func TestAHaltEndsWhatTheHolderOfTheLockAdmits(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		l := open(t, at)
		check(t, l.Update(func(tx *trace.Tx) {
			h, err := trace.Halt(at, "boss", "", func() error { return errors.New("the lock is taken") })
			if err != nil || h.Step.Seq != 0 {
				t.Errorf("got %+v, %v", h, err)
			}
			attempt(tx)
		}))
		l.Peek(func(state *core.State, _ core.Time) {
			if live := state.Open((*core.Call).Live); len(live) > 0 || !state.Authority().Halted {
				t.Errorf("Update returned with %v running", live)
			}
		})
	})
}

func TestAHaltOutlivesItsProcessAndAResumeComesAfterIt(t *testing.T) {
	onBothStores(t, func(t *testing.T, at trace.Location) {
		check(t, open(t, at).Close())
		for _, op := range []core.Op{core.OpTick, core.OpResume} {
			_, err := trace.Halt(at, "boss", "", func() error { return nil })
			check(t, err)
			l := open(t, at)
			check(t, l.Update(func(tx *trace.Tx) { tx.Step(core.Command{Op: op}, trace.Detail{}) }))
			if halted(t, l) != (op == core.OpTick) {
				t.Fatalf("wrong after %s", op)
			}
		}
	})
}
