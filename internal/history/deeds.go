package history

import (
	"context"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// A Deed is an act as the ledger recorded it.
type Deed struct {
	Seq  int64          `json:"seq"`
	Time core.Time      `json:"time"`
	Kind core.Kind      `json:"kind"`
	By   core.Principal `json:"by"`
	Note string         `json:"note,omitzero"`

	Call      core.CallID    `json:"call,omitzero"`
	Run       core.RunID     `json:"run,omitzero"`
	Principal core.Principal `json:"principal,omitzero"`
	Tool      core.ToolID    `json:"tool,omitzero"`
	Role      core.Role      `json:"role,omitzero"`
	Target    core.Target    `json:"target,omitzero"`
	Reason    core.Reason    `json:"reason,omitzero"`
	// Stopped is the calls that it aborted.
	Stopped []core.CallID `json:"stopped,omitempty"`
}

// NewDeed describes the act that the step's event number i records.
func NewDeed(step *trace.Step, i int) Deed {
	e := &step.Events[i]
	d := Deed{
		Seq: step.Seq + int64(i), Time: step.Wall(), Kind: e.Kind, By: e.By, Note: step.Detail.Note,
		Call: e.Call, Run: e.Origin.Run, Principal: e.Origin.Principal, Tool: e.Origin.Tool,
		Role: e.Role, Target: e.Target, Reason: e.Reason, Stopped: e.Calls,
	}
	if e.Kind == core.Ended || e.Kind == core.Refused { // a cancellation has no event of its own
		d.Kind, d.Reason = core.Kind(e.Reason), ""
	}
	return d
}

// deedOf returns what a person did in a step. What an agent does to its own calls and runs is no deed.
func deedOf(step *trace.Step) (d Deed, ok bool) {
	cmd := &step.Command
	i := slices.IndexFunc(step.Events, func(e core.Event) bool { return e.By == cmd.By })
	if cmd.By == "" || i < 0 || cmd.Left {
		return d, false
	}
	if (cmd.Op == core.OpClose || cmd.Op == core.OpCancel) && cmd.By == step.Events[i].Origin.Principal {
		return d, false
	}
	return NewDeed(step, i), true
}

// Deeds returns the latest acts before an event, the newest first. If before is zero, it starts at the head.
// next is the "before" that gives the older ones, or zero if there are none.
//
// Acts are rare, so a page may be empty: to answer quickly, it goes back only so far.
func Deeds(ctx context.Context, reader *trace.Reader, before int64) (deeds []Deed, next int64, err error) {
	const most, firstStretch, reach = 100, 5_000, 500_000
	first, last, err := reader.Bounds()
	if err != nil {
		return nil, 0, err
	}
	if before == 0 || before > last {
		before = last + 1
	}
	next = before
	for stretch := int64(firstStretch); ; stretch *= 2 {
		from := max(first, next-stretch)
		found, err := deedsBetween(ctx, reader, from, next)
		if err != nil {
			return nil, 0, err
		}
		deeds = append(deeds, found...)
		next = from
		switch {
		case len(deeds) > most:
			return deeds[:most], deeds[most-1].Seq, nil
		case next <= first:
			return deeds, 0, nil
		case before-next >= reach:
			return deeds, next, nil
		}
	}
}

// deedsBetween returns the acts from one event to just before another, the newest first.
func deedsBetween(ctx context.Context, reader *trace.Reader, from, to int64) (found []Deed, err error) {
	err = Steps(ctx, reader, from, to, trace.Acts, func(step *trace.Step) {
		if d, ok := deedOf(step); ok && from <= d.Seq && d.Seq < to {
			found = append(found, d)
		}
	})
	slices.Reverse(found)
	return found, err
}
