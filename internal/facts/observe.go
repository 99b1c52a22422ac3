package facts

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// MaxFound is the most records and aliases that one answer is evidence for.
const MaxFound = 10_000

// answerWork is more than a call's, since an answer may be long and holds up no other call.
const answerWork = 8 * expr.Work

// Found is one record in an answer.
type Found struct {
	Sighting core.Sighting
	Content  Content
	Name     Name
	// Finding is set by a recheck.
	Finding Finding
}

// Absent reports whether the answer shows that the record does not exist.
func (x Found) Absent() bool { return x.Sighting.Version.Value == "" }

// Reading is an answer as the policy reads it. The zero Reading leaves a write in doubt.
type Reading struct {
	Reply core.Reply
	// Found is in the order of the handles.
	Found []Found
	// Empty says that a read gave no record.
	Empty bool
	// Trouble names an expression that failed. It quotes no data.
	Trouble string
}

// Command returns the command that puts the reading to core.
func (r Reading) Command(id core.CallID) core.Command {
	cmd := core.Command{Op: core.OpAnswer, Call: id, Reply: cmp.Or(r.Reply, core.ReplyDoubt), Empty: r.Empty}
	for _, x := range r.Found {
		cmd.Found = append(cmd.Found, x.Sighting)
	}
	return cmd
}

// observation is a Reading in the making.
type observation struct {
	Reading
	*scope
	effect bool
	tree   func() any
	// unsure says that it is not known whether the answer is an error.
	unsure bool
	// unparsed says that the answer holds too many values for any expression to see.
	unparsed bool
	// absent says that every entry of "reads" shows that nothing is there.
	absent bool
	// doubted says that by the present entry the answer may be no record.
	doubted bool
}

// NeedsContent reports whether Observe looks at more of an answer than Failed, Known and Lost.
func (r *Result) NeedsContent() bool {
	t := r.Call.Tool
	return r.reads != nil || t.FailedIf != nil || t.StoppedIf != nil || t.InDoubtIf != nil || r.renews()
}

// Reads returns the entries of "reads" that apply to the call.
func (r *Result) Reads() []*policy.Read { return r.reads }

// Failed reports whether an answer to the call is an error, by its flag or by the policy's "failed_if".
func (c *Call) Failed(now core.Time, a Answer) bool {
	return c.observe(nil, false, now, a).Reply != core.ReplyExecuted
}

// Observe classifies an answer and finds the records in it.
func (r *Result) Observe(a Answer) Reading {
	return r.Call.observe(r.reads, r.Effect(), r.Now, a).Reading
}

// observe classifies an answer, and looks in it for the records of each entry of "reads".
func (c *Call) observe(reads []*policy.Read, effect bool, now core.Time, a Answer) *observation {
	o := &observation{Reading: Reading{Reply: a.Known}, scope: c.newScope(now, answerWork), effect: effect}
	if a.Lost || a.Known != "" && a.Known != core.ReplyStopped {
		return o
	}
	o.answer, o.result = a, sync.OnceValue(a.parse)
	o.tree = sync.OnceValue(a.Tree)
	o.unparsed = a.TooMany()
	o.Reply = cmp.Or(a.Known, o.classify())
	if reads == nil {
		return o
	}
	if o.unparsed {
		o.Empty, o.Trouble = true, "this answer is no evidence, since "+value.ErrTooMany.Error()+"; ask for less at a time"
		return o
	}
	o.absent = true
	for _, r := range reads {
		o.absent = o.look(r) && o.absent
	}
	// An answer that gave no record must not take a workflow's step, for whatever reason it gave none.
	o.Empty = o.absent ||
		!o.answer.Failed && !slices.ContainsFunc(o.Found, func(x Found) bool { return !x.Absent() && !x.Content.Notes.Unsure })
	return o
}

// holds evaluates a condition. It is not known if the expression fails.
func (o *observation) holds(e *expr.Expr) (holds, known bool) {
	if o.unparsed && e != nil {
		o.trouble(e)
		return false, false
	}
	holds, err := e.Holds(&o.Scope, false)
	if err != nil {
		o.trouble(e)
	}
	return holds, err == nil
}

func (o *observation) trouble(e *expr.Expr) {
	o.Trouble = cmp.Or(o.Trouble, fmt.Sprintf("`%s` could not be evaluated on the answer", e.Source))
}

// classify says how a call ended, by the answer's flag and the policy's conditions. Where a condition cannot be
// evaluated it claims the least: no success, and no stop.
func (o *observation) classify() core.Reply {
	t := o.call.Tool
	if !o.answer.Failed {
		failed, known := o.holds(t.FailedIf)
		if known && !failed {
			return core.ReplyExecuted
		}
		o.answer.Failed, o.unsure = true, !known
	}
	if doubt, known := o.holds(t.InDoubtIf); doubt || !known {
		return core.ReplyDoubt
	}
	if stopped, _ := o.holds(t.StoppedIf); stopped && !o.unsure {
		return core.ReplyStopped
	}
	if o.effect && t.InDoubtIf == nil && gaveUp(o.answer, o.call.args) {
		return core.ReplyDoubt
	}
	return core.ReplyError
}

// look adds what one entry of "reads" finds, and reports whether it shows that nothing is there.
func (o *observation) look(r *policy.Read) (absent bool) {
	if o.call.Statement != nil {
		return !o.unsure && o.lookAtRows(r)
	}
	absent, known := o.holds(r.EmptyIf)
	sense := o.answer.Senses[r]
	if r.EmptyIf == nil {
		absent = sense == Absent || sense == Unasked && !o.answer.Failed && o.answer.holdsNothing(o.result())
	}
	unsure, sure := o.holds(r.UnsureIf)
	o.doubted = unsure || !sure || sense == Unsure || sense == SeemsAbsent
	switch {
	case o.unsure || !known:
		return false
	case absent:
		// An id from the arguments names the record that is not there. A write's
		// silence says no such thing of the record that it has just written.
		id, _ := r.ID.Value(&o.Scope)
		if name, fit := o.call.name(r.Kind, id); fit && !r.Listed() && (r.EmptyIf != nil || !o.effect) {
			o.add(Found{Sighting: core.Sighting{Record: name.Record}, Name: name})
		}
	case o.answer.Failed || sense == Error:
	case r.Each != nil:
		o.lookAtEach(r)
	case r.Find != nil:
		o.lookForObjects(r)
	default:
		o.sight(r, o.answer.body(o.result()))
	}
	return absent
}

func (o *observation) lookAtEach(r *policy.Read) {
	list, err := r.Each.Value(&o.Scope)
	items, isList := list.([]any)
	if err != nil && !expr.Missing(err) || list != nil && !isList {
		o.trouble(r.Each)
	}
	for _, o.item = range items[:min(len(items), MaxFound+1)] {
		o.sight(r, o.item)
	}
}

// mostObjects is the most records that "find" takes from one answer.
const mostObjects = 1000

func (o *observation) lookForObjects(r *policy.Read) {
	objects := shown.Objects(o.tree(), r.Find)
	if len(objects) > mostObjects {
		o.Trouble = fmt.Sprintf("only the first %d records are evidence", mostObjects)
	}
	for _, object := range objects[:min(len(objects), mostObjects)] {
		o.item, o.id = object.Members, object.ID
		o.sight(r, o.item)
	}
}

func (o *observation) add(x Found) {
	if len(o.Found) < MaxFound {
		o.Found = append(o.Found, x)
	} else {
		o.Trouble = fmt.Sprintf("only the first %d records are evidence", MaxFound)
	}
}
