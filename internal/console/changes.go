package console

import (
	"cmp"
	"context"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// A Change is news of a record that a request rests on: a write that was sent
// since, and may have acted, or a read that found another version.
type Change struct {
	Record core.Record `json:"record"`
	Time   core.Time   `json:"time"`
	Call   core.CallID `json:"call"`
	Tool   core.ToolID `json:"tool"`
	Wrote  bool        `json:"wrote,omitzero"`
	Args   value.Raw   `json:"args,omitzero"`
	// Gone says that a read found no such record, and Now is what it found otherwise.
	Gone bool      `json:"gone,omitzero"`
	Now  value.Raw `json:"now,omitzero"`

	// known is the record as the rules know it.
	known core.Record
}

// Rejections are looked for from this many events before a request.
const lookBack = 20_000

// A watch follows the ledger for one open request.
type watch struct {
	request history.Call
	// next is the first event that it has not seen.
	next       int64
	changes    []Change
	rejections []history.Deed
}

// watches holds the watch of each open request.
type watches map[core.CallID]*watch

// catchUp shows all watches the events up to the ledger's head, in one pass.
func (all watches) catchUp(ctx context.Context, ledger *trace.Ledger) error {
	reader, err := trace.OpenReader(ledger.Location())
	if err != nil {
		return err
	}
	defer reader.Close()
	_, head, err := reader.Bounds()
	if err != nil {
		return err
	}
	from := head + 1
	clues := slices.Concat(trace.OfKind(core.Rejected, core.Erased), trace.Claims, trace.Stops)
	for _, w := range all {
		from = min(from, w.next)
		for _, x := range w.request.Versions {
			clues = append(clues, trace.OnRecord(x.Record.ID)...)
		}
	}
	slices.Sort(clues)

	// The first failure to look something up is kept, and spares the rest.
	var lookFailed error
	view := func(look func(*trace.Tx)) {
		if lookFailed == nil {
			lookFailed = ledger.View(look)
		}
	}
	err = history.Steps(ctx, reader, from, head+1, slices.Compact(clues), func(step *trace.Step) { all.see(step, view) })
	if err == nil && lookFailed == nil {
		for _, w := range all {
			w.next = head + 1
		}
	}
	return cmp.Or(err, lookFailed)
}

// see shows a step to the watches that have not seen it. view looks at the ledger's present state.
func (all watches) see(step *trace.Step, view func(func(*trace.Tx))) {
	lastIndex := len(step.Events) - 1
	cmd, last := &step.Command, &step.Events[lastIndex]

	// began is the first step of the call that this step sends, compensates or rejects.
	var began trace.Step
	switch {
	case last.Kind != core.Rejected && (last.Kind != core.Dispatched || !cmd.Facts.Terms.Effect):
	case cmd.Op == core.OpAttempt:
		began = *step
	default:
		view(func(tx *trace.Tx) { began = tx.Began(cmp.Or(cmd.Of, last.Call)) })
	}
	asRead := func(h core.Handle) (record value.Raw) {
		view(func(tx *trace.Tx) { record = engine.AsRead(tx, h) })
		return record
	}

	for id, w := range all {
		if step.Seq < w.next {
			continue
		}
		w.next = step.Seq + 1
		switch named := began.Named(); {
		case last.Kind == core.Erased:
			w.forget()
		case last.Kind == core.Rejected:
			w.rejected(history.NewDeed(step, lastIndex), history.Written(&named))
		case step.Seq > int64(id):
			w.read(step, asRead)
			w.sent(step, &began)
		}
	}
}

// forget drops the contents that the watch holds, since an erasure may have been of those.
func (w *watch) forget() {
	for i := range w.changes {
		c := &w.changes[i]
		c.Args, c.Now, c.Record = nil, nil, c.known
	}
	for i := range w.rejections {
		w.rejections[i].Note = ""
	}
}

// rejected keeps the last three rejections of requests like the watched one.
func (w *watch) rejected(d history.Deed, records []core.Record) {
	r := &w.request
	sameRecord := slices.ContainsFunc(records, func(x core.Record) bool { return slices.Contains(r.Writes, x) })
	sameAgent := r.Writes == nil && d.Principal == r.Principal
	if d.Tool == r.Tool && (sameRecord || sameAgent) {
		w.rejections = append(w.rejections[max(0, len(w.rejections)-2):], d)
	}
}

// read keeps the last read of each of the request's records, if that read found another version.
func (w *watch) read(step *trace.Step, asRead func(core.Handle) value.Raw) {
	for _, found := range step.Command.Found {
		i := slices.IndexFunc(w.request.Versions, func(x core.Sighting) bool {
			return x.Record == found.Record &&
				(x.Version.Source == found.Version.Source || x.Version.Value == "" || found.Version.Value == "")
		})
		if i < 0 {
			continue
		}
		w.changes = slices.DeleteFunc(w.changes, func(c Change) bool { return c.known == found.Record && !c.Wrote })
		if w.request.Versions[i].Version.Value == found.Version.Value {
			continue
		}
		change := Change{
			Record: step.Detail.Names.Of(found.Record), known: found.Record, Time: step.Wall(), Call: step.Command.Call,
			Gone: found.Version.Value == "",
		}
		for _, e := range step.Events {
			if e.Call != change.Call {
				continue
			}
			change.Tool = e.Origin.Tool
			for _, x := range slices.Concat(e.Evidence, e.Withheld) {
				if x.Sighting == found {
					change.Now = asRead(x.Handle)
				}
			}
		}
		w.changes = append(w.changes, change)
	}
}

// sent keeps the writes on the request's records, until they are known to have stopped.
func (w *watch) sent(step, began *trace.Step) {
	const most = 20
	last := &step.Events[len(step.Events)-1]
	for _, record := range history.Written(began) {
		if len(w.changes) < most && slices.ContainsFunc(w.request.Versions, func(x core.Sighting) bool { return x.Record == record }) {
			change := Change{
				Record: began.Detail.Names.Of(record), known: record, Time: step.Wall(), Call: last.Call,
				Tool: last.Origin.Tool, Wrote: true, Args: began.Detail.Args,
			}
			if step.Command.Of != 0 {
				change.Args = step.Detail.Args
			}
			w.changes = append(w.changes, change)
		}
	}
	for _, e := range step.Events {
		if e.Target == core.TargetStopped && e.By == "" { // an operator's word may yet be contradicted
			w.changes = slices.DeleteFunc(w.changes, func(c Change) bool { return c.Wrote && c.Call == e.Call })
		}
	}
}
