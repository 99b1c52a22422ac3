package facts

import (
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
)

// Bound is one record that a call rests on.
type Bound struct {
	Need *policy.Need
	// Name is as the call gives it. The Read has the record that it stands for.
	Name Name
	Read
	id any
	// pages are the other parts that the call needs, to have seen the whole.
	pages []Sibling
}

// Want returns the question that the record's Read answers.
func (b Bound) Want() Want { return Want{b.Need, b.Name.Record} }

// bind finds a need's records, and gives expressions their content.
func (d *derivation) bind(n *policy.Need) {
	id, applies := d.idOf(n)
	if !applies {
		return
	}
	ids, isList := id.([]any)
	if !isList {
		ids = []any{id}
	}
	var bodies, versions []any
	bound, complete := d.lookUp(n, ids)
	for _, b := range bound {
		need := core.Need{Record: b.Record, Write: n.Write, Recheck: n.Recheck != nil, MayCreate: n.MayCreate, From: b.Evidence.Handle}
		d.Bound = append(d.Bound, b)
		if !slices.Contains(d.facts.Needs, need) {
			d.facts.Needs = append(d.facts.Needs, need)
		}
		content, known := d.contentOf(b)
		bodies = append(bodies, content.Body)
		versions = append(versions, content.Version)
		complete = complete && known
	}
	if !complete {
		return
	}
	body, version := any(bodies), any(versions)
	if !isList {
		body, version = bodies[0], versions[0]
	}
	d.records[n.Name] = body
	if n.IfMatch != "" && version != nil {
		d.versions[n.IfMatch] = version
	}
}

// idOf evaluates a need's id, unless it is waived or cannot be known.
func (d *derivation) idOf(n *policy.Need) (id any, applies bool) {
	if d.blocked(n.When) {
		return nil, false
	}
	applies, err := n.When.Holds(&d.scope.Scope, true)
	if err != nil {
		d.object(unevaluable(core.ReasonBadArguments, n.When, err))
	} else if !applies {
		return d.waive(n)
	}
	// If "charge" is waived, so is a need with the id "charge.customer", unless that id tests charge for null.
	// A write is waived only by its own "when".
	follows := !n.Write && slices.ContainsFunc(d.waived, n.ID.Uses)
	if follows && slices.ContainsFunc(d.waived, func(name string) bool { return n.ID.Uses(name) && !n.ID.Tests(name) }) {
		return d.waive(n)
	}
	if d.blocked(n.ID) {
		return nil, false
	}
	id, err = n.ID.Value(&d.scope.Scope)
	if err != nil {
		d.object(unevaluable(core.ReasonBadArguments, n.ID, err))
		return nil, false
	}
	if follows && id == nil {
		return d.waive(n)
	}
	return id, true
}

func (d *derivation) waive(n *policy.Need) (id any, applies bool) {
	d.waived = append(d.waived, n.Name)
	d.records[n.Name] = nil
	return nil, false
}

// lookUp finds the read for each id. It is not ok if an id is unfit.
func (d *derivation) lookUp(n *policy.Need, ids []any) (bound []Bound, ok bool) {
	unfit := func(format string, args ...any) ([]Bound, bool) {
		d.object(Remark{Reason: core.ReasonBadArguments, Text: fmt.Sprintf(format, args...), Rule: n.ID.Source})
		return nil, false
	}
	if len(d.Bound)+len(ids) > MaxRecords {
		d.refuse(Remark{Reason: core.ReasonTooLarge, Text: errTooMany.Error() + "."})
		return nil, false
	}
	if n.Write && len(ids) == 0 {
		return unfit("`%s` must name at least one %s.", n.ID.Source, n.Kind)
	}
	for _, id := range ids {
		name, fit := d.Call.name(n.Kind, id)
		if !fit {
			return unfit("`%s` must give the %s's id, as a string or a whole number.", n.ID.Source, n.Kind)
		}
		bound = append(bound, Bound{Need: n, Name: name, id: id})
	}

	d.fetchReads(bound)
	for _, b := range bound {
		if b.Ambiguous {
			return unfit("%.200q is the id of one %s and another name of a second. Use a name that only one has.", b.Name.Spelled, n.Kind)
		}
	}
	// With "some", one read is enough. If there is none, all stay, so that core refuses and the agent is told what it could read.
	if n.Some && slices.ContainsFunc(bound, Bound.Cited) {
		bound = slices.DeleteFunc(bound, func(b Bound) bool { return !b.Cited() })
	}
	return bound, true
}

// fetchReads gives each record its Read, with one look at the ledger.
func (d *derivation) fetchReads(bound []Bound) {
	wants := make([]Want, len(bound))
	for i, b := range bound {
		wants[i] = b.Want()
		bound[i].Record = b.Name.Record
	}
	if d.in.LookUp == nil || len(wants) == 0 {
		return
	}
	for i, read := range d.in.LookUp(wants) {
		bound[i].Read = read
		d.facts.Unexpired = d.facts.Unexpired || read.Unexpired
	}
	d.LookedUp = append(d.LookedUp, bound...)
}

// contentOf returns a record as it was rechecked, or else as it was read. A
// record that is about to be created has the zero Content.
func (d *derivation) contentOf(b Bound) (content Content, known bool) {
	switch now, rechecked := d.rechecked(b); {
	case rechecked && now.Absent():
		return Content{}, b.Need.MayCreate
	case !b.Cited():
		return Content{}, false
	case rechecked:
		content = now.Content
	case !b.Need.Consulted && (b.Content == nil || b.Content.Notes.IsZero()):
		return Content{}, true
	case b.Content != nil: // a person may have to see a record that has notes
		content = *b.Content
	}
	if content.Body == nil || b.Need.IfMatch != "" && content.Version == nil {
		d.facts.Unmet = true
		d.remark(notAtHand(b.Need.Kind))
		return Content{}, false
	}
	return content, true
}
