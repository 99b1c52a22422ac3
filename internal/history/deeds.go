package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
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
	// Act is what was denied.
	Act core.Op `json:"act,omitzero"`
	// Erased says that its note is gone.
	Erased bool `json:"erased,omitzero"`
	// Stopped is the calls that it aborted.
	Stopped []core.CallID `json:"stopped,omitempty"`
}

// NewDeed describes the act that the step's event number i records.
func NewDeed(step *trace.Step, i int) Deed {
	e := &step.Events[i]
	d := Deed{
		Seq: step.Seq + int64(i), Time: step.Wall(), Kind: e.Kind, By: e.By, Note: step.Detail.Note,
		Call: e.Call, Run: e.Origin.Run, Principal: e.Origin.Principal, Tool: e.Origin.Tool,
		Role: e.Role, Target: e.Target, Reason: e.Reason, Stopped: e.Calls, Erased: step.Detail.IsMissing(),
	}
	if e.Kind == core.Denied {
		d.Act, d.Call = step.Command.Op, cmp.Or(e.Call, step.Command.Call)
	}
	if e.Kind == core.Ended || e.Kind == core.Refused { // a cancellation has no event of its own
		d.Kind, d.Reason, d.Target = core.Kind(e.Reason), "", ""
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

// DeedQuery selects the acts that match all of its terms.
type DeedQuery struct {
	Since, Until core.Time
	By           core.Principal
	Kind         core.Kind
	// Before is the number of an event, or zero for the head.
	Before int64

	matches func(Deed) bool
}

// ParseDeedQuery asks for since, until, by and kind.
func ParseDeedQuery(term func(name string) string) (DeedQuery, error) {
	times, err := ParseQuery(func(name string) string {
		if name == "since" || name == "until" {
			return term(name)
		}
		return ""
	})
	q := DeedQuery{Since: times.Since, Until: times.Until, By: core.Principal(handle.Label(term("by"))), Kind: core.Kind(term("kind"))}
	if err == nil && q.Kind != "" && !slices.Contains(deedKinds, string(q.Kind)) {
		err = fmt.Errorf("%.40q is no kind of act; they are %s", q.Kind, strings.Join(deedKinds, ", "))
	}
	return q, err
}

var deedKinds = strings.Fields(`confirmed approved rejected reconsidered cancelled settled acknowledged compensation granted revoked
	reset disabled enabled halted resumed closed denied token_created token_revoked archived erased rotated restored`)

// Deeds is a page of acts, the newest first.
type Deeds struct {
	Acts []Deed `json:"acts"`
	// Next is the Before that gives the older ones, or zero if there are none.
	Next int64 `json:"next,omitzero"`
	// Since and Until are the query's.
	Since core.Time `json:"since,omitzero"`
	Until core.Time `json:"until,omitzero"`
	Gaps  `json:",embed"`
}

// Page returns the latest acts. They are rare, so a page may be empty: to answer quickly, it goes back only so far.
func (q DeedQuery) Page(ctx context.Context, reader Source) (page Deeds, err error) {
	const most = 100
	q.matches = func(d Deed) bool {
		return Query{Since: q.Since, Until: q.Until}.during(d.Time) && (q.By == "" || q.By == d.By) && (q.Kind == "" || q.Kind == d.Kind)
	}
	page, err = q.find(ctx, reader, most)
	page.Since, page.Until = q.Since, q.Until
	if err == nil {
		page.Gaps, err = archivedSince(ctx, reader, q.Since)
	}
	return page, err
}

func (q DeedQuery) find(ctx context.Context, reader Source, most int) (page Deeds, err error) {
	const firstStretch, reach = 5_000, 500_000
	first, last, err := reader.Bounds()
	if err == nil && q.Since > 0 {
		first, err = reader.Since(q.Since)
	}
	before := min(cmp.Or(q.Before, last+1), last+1)
	page.Next = before
	for stretch := int64(firstStretch); err == nil; stretch *= 2 {
		from := max(first, page.Next-stretch)
		var found []Deed
		found, err = deedsBetween(ctx, reader, from, page.Next)
		for _, d := range found {
			if len(page.Acts) == most {
				page.Next = page.Acts[most-1].Seq
				return page, err
			}
			if q.matches(d) {
				page.Acts = append(page.Acts, d)
			}
		}
		page.Next = from
		if from <= first {
			page.Next = 0
		}
		if page.Next == 0 || before-from >= reach || len(page.Acts) == most {
			break
		}
	}
	return page, err
}

// deedsBetween returns the acts from one event to just before another, the newest first.
func deedsBetween(ctx context.Context, reader Source, from, to int64) (found []Deed, err error) {
	err = Steps(ctx, reader, from, to, trace.Acts, func(step *trace.Step) {
		if d, ok := deedOf(step); ok && from <= d.Seq && d.Seq < to {
			found = append(found, d)
		}
	})
	slices.Reverse(found)
	return found, err
}
