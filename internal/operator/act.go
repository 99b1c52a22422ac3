// Package operator carries out what people do to a ledger: grant, revoke, halt,
// approve, cancel, settle, compensate and the like.
//
// The command line, the HTTP API and package gate each turn a person's words into an
// [Order], and this package turns that into core's commands and commits them. Core
// decides whether an act is allowed. To read a ledger, see package history.
package operator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/trace"
)

// Denied is an act that the rules did not allow, or a compensation that was not acknowledged.
type Denied struct {
	Reason  core.Reason
	Message string
	// Hint is the next step on the command line, if there is one.
	Hint string
}

func (d *Denied) Error() string {
	if d.Hint == "" {
		return d.Message
	}
	return d.Message + "; " + d.Hint
}

// Act records a person's act, synced to disk, and returns the calls whose
// state it changed. An act that the rules do not allow is recorded too, and
// comes back as *Denied.
func Act(ledger *trace.Ledger, cmd core.Command, note string) ([]history.Call, error) {
	return Order{Note: note}.act(ledger, cmd)
}

// act is Act for any number of commands. One that is denied does not stop the others.
func (o Order) act(ledger *trace.Ledger, cmds ...core.Command) (changed []history.Call, err error) {
	const perCommit = 256 // so that no call waits long for the lock
	var denials []*Denied
	for batch := range slices.Chunk(cmds, perCommit) {
		var calls []history.Call
		err := ledger.Update(func(tx *trace.Tx) {
			if tx.State().Due(tx.Now()) { // keep what time did apart from what the act does
				tx.Step(core.Command{Op: core.OpTick}, trace.Detail{})
			}
			for _, cmd := range batch {
				touched, denied := o.step(tx, cmd)
				calls = append(calls, touched...)
				if denied != nil {
					denials = append(denials, denied)
				}
			}
		})
		err = cmp.Or(err, ledger.Sync())
		if err != nil {
			return changed, err
		}
		changed = append(changed, calls...)
	}
	if len(denials) == 0 {
		return changed, nil
	}
	if len(cmds) > 1 {
		denials[0].Message = fmt.Sprintf("%d of %d acts were denied, and the rest are done. The first: %s",
			len(denials), len(cmds), denials[0].Message)
	}
	return changed, denials[0]
}

// step puts one act to core.
func (o Order) step(tx *trace.Tx, cmd core.Command) ([]history.Call, *Denied) {
	denied := unseen(tx, cmd)
	if denied == nil && o.Guard != nil {
		denied = o.Guard(tx, cmd)
	}
	if denied != nil {
		return nil, denied
	}
	before, _ := tx.State().Call(cmd.Call)
	seq := int64(tx.NewCall())
	events := tx.Step(cmd, trace.Noting(o.Note))
	switch last := events[len(events)-1]; last.Kind {
	case core.Denied:
		denied = denyAnswer(tx.State(), cmd, last.Reason)
		denied = cmp.Or(denied, Deny(cmd, last.Reason, before))
	case core.Rejected:
		engine.MarkRejection(tx, last.Call, seq)
	}
	return changedBy(events, before.Outcome), denied
}

// changedBy lists the calls that events ended or settled. A settled call keeps the outcome that it had.
func changedBy(events []core.Event, outcome core.Outcome) (changed []history.Call) {
	for i, c := range history.Glimpses(&trace.Step{Events: events}) {
		if kind := events[i].Kind; kind == core.Ended || kind == core.Refused || kind == core.Settled {
			c.Outcome = cmp.Or(c.Outcome, outcome)
			c.Story = history.Story{}
			changed = append(changed, c)
		}
	}
	return changed
}

// Halt halts the gates of a ledger, whoever holds its lock, and returns the calls
// that that ended. record is as for trace.Halt. If the halt could not be recorded
// in time, it is in force all the same, and the next transaction records it.
func Halt(at trace.Location, by core.Principal, note string, record func() error) (ended []history.Call, h trace.Halting, err error) {
	h, err = trace.Halt(at, by, note, record)
	return changedBy(h.Step.Events, ""), h, err
}
