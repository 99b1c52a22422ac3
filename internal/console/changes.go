package console

import (
	"slices"

	"github.com/interlock-gate/interlock/core"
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

// read keeps the last read of each of the request's records, if that read found another version.
func (w *watch) read(step *trace.Step, asRead func(core.Handle) value.Raw) {
	for _, found := range step.Command.Found {
		i := slices.IndexFunc(w.of.Versions, func(x core.Sighting) bool {
			return x.Record == found.Record &&
				(x.Version.Source == found.Version.Source || x.Version.Value == "" || found.Version.Value == "")
		})
		if i < 0 {
			continue
		}
		w.changes = slices.DeleteFunc(w.changes, func(c Change) bool { return c.known == found.Record && !c.Wrote })
		if w.of.Versions[i].Version.Value == found.Version.Value {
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
		if len(w.changes) < most && slices.ContainsFunc(w.of.Versions, func(x core.Sighting) bool { return x.Record == record }) {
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
