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
	return actAll(ledger, []core.Command{cmd}, note)
}

// actAll is Act for several commands. One that is denied does not stop the others.
func actAll(ledger *trace.Ledger, cmds []core.Command, note string) (changed []history.Call, err error) {
	const perCommit = 256 // so that no call waits long for the lock
	var denials []*Denied
	for batch := range slices.Chunk(cmds, perCommit) {
		var calls []history.Call
		err := ledger.Update(func(tx *trace.Tx) {
			if tx.State().Due(tx.Now()) { // keep what time did apart from what the act does
				tx.Step(core.Command{Op: core.OpTick}, trace.Detail{})
			}
			for _, cmd := range batch {
				if denied := unseen(tx, cmd); denied != nil {
					denials = append(denials, denied)
					continue
				}
				before, _ := tx.State().Call(cmd.Call)
				events := tx.Step(cmd, trace.Noting(note))
				if last := events[len(events)-1]; last.Kind == core.Denied {
					denials = append(denials, Deny(cmd, last.Reason, before))
				}
				calls = append(calls, changedBy(events, before.Outcome)...)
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
