package console

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/trace"
)

// A person acts on what they saw. That is compared in two steps, since it takes too long to work out under the ledger's
// lock. First the call's state is marked, and what would be shown now is compared. The act's own transaction then
// checks that the mark still holds.

// ReasonChanged denies an act on something that is no longer as it was shown.
const ReasonChanged core.Reason = "changed"

// theHalt is the name under which an order to resume says which halt was shown.
const theHalt = "halt"

// Changed is the denial of an act on something that has changed since it was shown.
func Changed(name string) *operator.Denied {
	return &operator.Denied{Reason: ReasonChanged, Message: fmt.Sprintf("%.40s is no longer as it was shown, so nothing was done", name)}
}

// Guard returns the guard for an order that says what was shown, or nil for one that does not. Its error is
// *operator.Denied if a call that the order names has changed already.
func (l *Worklist) Guard(ctx context.Context, op core.Op, o operator.Order) (operator.Guard, error) {
	switch {
	case o.Shown == nil:
		return nil, nil
	case op == core.OpResume:
		return guardHalt(o.Shown[theHalt]), nil
	}
	names := slices.DeleteFunc(append([]string{o.Call}, o.Calls...), func(name string) bool { return name == "" })
	if len(names) == 0 {
		return nil, operator.BadOrder{Err: errors.New(`"shown" goes with resume, or with an act that names its calls`)}
	}
	marks := map[core.CallID]string{}
	if err := l.Ledger.View(func(tx *trace.Tx) {
		for _, name := range names {
			var id core.CallID
			_ = id.UnmarshalText([]byte(name)) // what names no call was not shown either
			marks[id] = markOf(tx.State(), op, id)
		}
	}); err != nil {
		return nil, err
	}
	now, err := l.shown(ctx, op, o.Call)
	for _, name := range names {
		if err == nil && (now[name] == "" || now[name] != o.Shown[name]) {
			err = Changed(name)
		}
	}
	return func(tx *trace.Tx, cmd core.Command) *operator.Denied {
		if markOf(tx.State(), op, cmd.Call) != marks[cmd.Call] {
			return Changed(cmd.Call.String())
		}
		return nil
	}, err
}

func guardHalt(shown string) operator.Guard {
	return func(tx *trace.Tx, _ core.Command) *operator.Denied {
		if !tx.State().Halted() || shown != fmt.Sprint(tx.LastHalt().Seq) {
			return Changed("the halt")
		}
		return nil
	}
}

func isAnswer(op core.Op) bool {
	return op == core.OpConfirm || op == core.OpApprove || op == core.OpReject
}

// markOf stands for all that the state has of a call, or of a request and the records that it rests on.
func markOf(state *core.State, op core.Op, id core.CallID) string {
	if !isAnswer(op) {
		k, _ := state.Call(id)
		return fmt.Sprint(k.Phase, k.Outcome, k.Target, k.Contradicted, k.Rewritten, k.Undo, k.UndoCall, k.Consent)
	}
	requests := state.Requests()
	i := slices.IndexFunc(requests, func(r core.Request) bool { return r.ID == id })
	if i < 0 {
		return ""
	}
	r := requests[i]
	var news []core.CallID
	for _, x := range r.Versions {
		valid, _ := state.Latest(r.Origin.Run, x.Record, core.StatusValid)
		news = append(news, valid.Handle.Call)
		for _, write := range state.Calls(func(k *core.Call) bool { return k.Sent && slices.Contains(k.Writes, x.Record) }) {
			news = append(news, write.ID)
		}
	}
	slices.Sort(news)
	return fmt.Sprint(r.Consent, r.Rejected, r.Confirm, r.Approve, state.Unfit(&r, r.Consent.Approver), news)
}

// shown returns the present digest of each call that the act can apply to, by the call's name.
func (l *Worklist) shown(ctx context.Context, op core.Op, name string) (map[string]string, error) {
	var id core.CallID
	if op == core.OpCompensate && id.UnmarshalText([]byte(name)) == nil {
		plan, err := l.Plan(id)
		return map[string]string{name: plan.Shown}, err
	}
	which := history.Which{Running: true, Unknown: true}
	if isAnswer(op) {
		which = history.Which{Pending: true}
	}
	calls, err := l.List(ctx, which, "")
	now := map[string]string{}
	for _, c := range calls {
		now[c.ID.String()] = c.Shown
	}
	return now, err
}
