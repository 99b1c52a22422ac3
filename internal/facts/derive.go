package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Input is what facts depend on, besides the call.
type Input struct {
	Now   core.Time
	Route Route
	Standing
	// First is the Basis of the call that this one Repeats.
	First value.Raw
	// LookUp returns the read that each want can rest on. Derive calls it once for each need, between two expressions.
	// If it is nil, no record has been read.
	LookUp func([]Want) []Read
	// Rechecked holds what the call's rechecks have just found.
	Rechecked []Found
	// Contended says that the ledger kept changing under earlier derivations.
	Contended bool

	// saw is set where a recorded decision is derived again.
	saw *saw
}

// Read is a citation, with what is stored of the record. That is only its Notes, unless the need is Consulted or rechecked.
type Read struct {
	Citation
	Content *Content
	// Siblings are all the run's valid reads of the record, if the cited one showed only a part.
	Siblings []Sibling
	// Unexpired says that there is no evidence, though no offered handle is older than its time to live.
	Unexpired bool
	// OwnName is the record's own name, if the call named it by an alias.
	OwnName core.RecordID
}

// Sibling is one read of a record.
type Sibling struct {
	Evidence core.Evidence
	Content  Content
}

// Route is where a tool goes.
type Route struct {
	Server string
	// Down says why the tool cannot be reached.
	Down string
	// Silent says why no write is sent, though the tool can be reached.
	Silent string
	// Pin is the digest of the tool's definition, where the policy pins it.
	Pin string
	// Remote says that the tool runs on another machine. Otherwise it may take a relative path from these Folders.
	Remote  bool
	Folders []string
	// Trespass says which of the gate's own files the call would reach.
	Trespass string
}

// Obstacle says why a call of the tool must not take this route, if it must not.
func (r Route) Obstacle(t *policy.Tool) core.Reason {
	switch {
	case r.Down != "":
		return core.ReasonUpstream
	case !t.Accepts(r.Pin):
		return core.ReasonDefinitionChanged
	}
	return ""
}

// derivation is a Result in the making.
type derivation struct {
	Result
	in     Input
	tool   *policy.Tool
	scope  *scope
	waived []string // the names of needs
	// inherited holds the records of the call that this one continues, and their versions.
	inherited, inheritedVersions map[string]any
	// doubt says why a person must vouch for the call's evidence, if one must.
	doubt doubt
}

// Derive returns the call's facts.
func (c *Call) Derive(in Input) Result {
	d := c.begin(in)
	d.refuse(c.fault)
	if in.Route.Trespass != "" {
		d.refuse(Remark{Reason: core.ReasonGateFiles, Text: in.Route.Trespass})
	}
	if d.facts.Fault != "" {
		return d.Result
	}
	d.object(c.objection)
	if c.Request.Probe { // like a recheck, it counts against no limit and takes no step
		d.checkService()
		return d.Result
	}
	d.checkFields()
	d.inherit()
	for _, n := range d.tool.Needs {
		d.bind(n)
		d.takeOver(n)
		d.recall(n)
	}
	dry := d.classify()
	d.weighEvidence()
	d.planRechecks()
	d.checkDestination()
	d.checkRequirements(dry)
	if !dry {
		d.measure()
	}
	d.askPeople()
	d.checkService()
	d.UsedTime = d.scope.usedTime
	return d.Result
}

// begin sets the facts that no expression bears on.
func (c *Call) begin(in Input) *derivation {
	p, t := c.Policy, c.Tool
	d := &derivation{in: in, tool: t, scope: c.newScope(in.Now, expr.Work)}
	d.Result = Result{Call: c, Now: in.Now, records: d.scope.records, versions: map[string]any{}, facts: core.Facts{
		Terms: core.Terms{
			Fingerprint: c.Fingerprint, Roles: t.Roles, CaseRoles: t.CaseRoles, Reported: c.Request.Reported,
			Ceiling: span(cmp.Or(t.Ceiling, p.Ceiling)), HandleTTL: span(p.HandleTTL), Keep: span(p.Late),
		},
		Shadow: p.Shadow, Receipts: c.Receipts(), Unlisted: !c.Listed, Irreversible: t.Irreversible,
		Offered: c.Offered, Forged: c.forged,
	}}
	if t.Roles != nil || t.CaseRoles != nil || t.ApproveBy != "" {
		d.facts.Terms.Edition = p.Edition
	}
	for _, x := range in.Rechecked {
		d.found = append(d.found, x.Sighting)
	}
	return d
}

func span(d time.Duration) core.Span { return core.Span(d.Milliseconds()) }

func (d *derivation) remark(r Remark) {
	if r.Reason != "" && !slices.ContainsFunc(d.Remarks, func(other Remark) bool { return other.Reason == r.Reason }) {
		d.Remarks = append(d.Remarks, r)
	}
}

// refuse notes why the call cannot be sent at all, even in shadow mode. The first reason counts.
func (d *derivation) refuse(r Remark) {
	d.facts.Fault = cmp.Or(d.facts.Fault, r.Reason)
	d.remark(r)
}

// object notes how the arguments leave the policy's bounds. An objection that they cannot be read outranks any other.
func (d *derivation) object(r Remark) {
	if d.facts.Objection == "" || r.Reason == core.ReasonBadArguments {
		d.facts.Objection = r.Reason
	}
	d.remark(r)
}

// blocked reports whether an expression names a record whose content is not
// known, and then has the call refused. Core gives the missing evidence as the reason.
func (d *derivation) blocked(e *expr.Expr) bool {
	blocked := slices.ContainsFunc(d.tool.Needs, func(n *policy.Need) bool {
		_, known := d.records[n.Name]
		return !known && e.Uses(n.Name)
	})
	d.facts.Unmet = d.facts.Unmet || blocked
	return blocked
}

func (d *derivation) checkFields() {
	t := d.tool
	for _, m := range d.Call.members {
		if t.Fields != nil && !slices.Contains(t.Fields, m.Name) && !slices.Contains(t.Supplied, m.Name) {
			d.object(Remark{
				Reason: core.ReasonFieldNotWritable,
				Text:   fmt.Sprintf("%.60q may not be set. Use only %s.", m.Name, strings.Join(t.Fields, ", ")),
			})
		}
	}
}

// classify works out whether the call is a write, a dry run or a read, and which entries of "reads" apply. A dry
// run, or a read to which no entry applies, neither counts as empty nor moves the workflow.
func (d *derivation) classify() (dry bool) {
	p, t, terms := d.Call.Policy, d.tool, &d.facts.Terms
	writes := slices.DeleteFunc(slices.Clone(t.Needs), func(n *policy.Need) bool { return !n.Write })
	dry = len(writes) > 0 && !slices.ContainsFunc(writes, func(n *policy.Need) bool { return !slices.Contains(d.waived, n.Name) })
	for _, r := range t.Reads {
		// A "when" that fails gives no evidence. Nor does a dry run, unless a "when" says that it reads.
		if holds, _ := r.When.Holds(&d.scope.Scope, !dry); holds {
			d.reads = append(d.reads, r)
			terms.MaskAfter = t.MaskAfter
		}
	}
	terms.Effect = t.Effect && !dry
	if terms.Effect {
		terms.Compensable = t.Undo != nil
		terms.Keep = span(max(p.Keep, p.Late))
		terms.Once = !t.Repeatable
		d.facts.Idempotent = t.Idempotent && (d.in.Repeats == 0 || d.Repeats != 0)
		d.facts.ActsWithin = span(t.ActsWithin)
	}
	d.place(dry)
	return dry
}

// checkDestination evaluates where the call goes, and objects if that is not allowed.
func (d *derivation) checkDestination() {
	t := d.tool
	if t.Destination != nil && !d.blocked(t.Destination) {
		var err error
		d.destination, err = t.Destination.Value(&d.scope.Scope)
		if err != nil {
			d.object(unevaluable(core.ReasonDestinationNotAllowed, t.Destination, err))
		} else if t.Allow != nil && !allowed(d.destination, t.Allow) {
			text := fmt.Sprintf("`%s` must be one of: %s.", t.Destination.Source, strings.Join(t.Allow, ", "))
			d.object(Remark{Reason: core.ReasonDestinationNotAllowed, Text: text, Rule: t.Destination.Source})
		}
	}
	// Only a call that can wait or be repeated is ever compared with this. It is stored format.
	if t.Destination != nil || t.Effect || t.AsksPeople() {
		d.facts.Terms.Destination = d.Call.keys.Digest(value.Append([]byte(d.in.Route.Server+"\x00"), d.destination))
	}
}

// allowed reports whether a destination is on the list. A list of destinations is allowed only if each of them is.
func allowed(destination any, allow []string) bool {
	if list, ok := destination.([]any); ok {
		return len(list) > 0 && !slices.ContainsFunc(list, func(d any) bool { return !allowed(d, allow) })
	}
	text, _ := value.Text(destination) // no allowed value is blank
	return slices.Contains(allow, text)
}

// checkRequirements evaluates the tool's rules in order, and notes the first that does not hold. A dry run skips
// those about a record that it does not have.
func (d *derivation) checkRequirements(dry bool) {
	for _, r := range d.tool.Require {
		if dry && slices.ContainsFunc(d.waived, r.Rule.Uses) || d.blocked(r.Rule) {
			continue
		}
		if holds, err := r.Rule.Holds(&d.scope.Scope, false); !holds {
			remark := Remark{Reason: core.ReasonRequirementFailed, Text: r.Message, Rule: r.Rule.Source}
			if err != nil {
				remark.Error = unevaluable(remark.Reason, r.Rule, err).Error
			}
			d.facts.Unmet, d.Note = true, r.Message
			d.remark(remark)
			return
		}
	}
}

// askPeople works out who must agree to the call, and how long it may wait for them.
func (d *derivation) askPeople() {
	p, t, f := d.Call.Policy, d.tool, &d.facts
	wanted := func(when *expr.Expr, otherwise bool) bool {
		if d.blocked(when) {
			return true
		}
		holds, err := when.Holds(&d.scope.Scope, otherwise)
		if err != nil {
			d.object(unevaluable(core.ReasonBadArguments, when, err))
		}
		return holds
	}
	f.Confirm = wanted(t.Confirm, false)
	if wanted(t.ApproveWhen, true) {
		f.Approve = t.ApproveBy
	}
	if s := d.Call.Statement; s != nil && s.Why != "" {
		d.askedBy = append(d.askedBy, s.Why)
	} else if f.Confirm {
		d.askedBy = append(d.askedBy, askingRule("a confirmation", t.Confirm))
	}
	if f.Approve != "" {
		d.askedBy = append(d.askedBy, askingRule("an approval", t.ApproveWhen))
	}
	if t.AsksPeople() || d.doubt != noDoubt || d.mayDoubtLater() { // even if nobody is wanted now, a recheck may change that
		f.Wait = span(p.Wait)
		f.ApprovalTTL = span(p.ApprovalTTL)
	}
	if d.doubt == unseen && !f.Confirm { // the agent may be able to read the rest, so it is told at once
		f.Wait = 0
	}
	f.Confirm = f.Confirm || d.doubt != noDoubt
	if d.Call.Request.Impatient && f.Confirm && !d.in.Confirmed {
		f.Wait = 0
	}
}

func askingRule(what string, when *expr.Expr) string {
	if when == nil || when.Source == "true" {
		return fmt.Sprintf("The policy asks for %s of every such call.", what)
	}
	return fmt.Sprintf("The policy asks for %s when `%s`.", what, strings.Join(strings.Fields(when.Source), " "))
}

// checkService asks whether the target can be trusted with the call, and the gate has room for it.
func (d *derivation) checkService() {
	f := &d.facts
	switch obstacle := d.in.Route.Obstacle(d.tool); obstacle {
	case core.ReasonUpstream:
		d.refuse(Remark{Reason: obstacle, Text: d.in.Route.Down})
	case core.ReasonDefinitionChanged: // shadow mode lets this through
		f.Objection = obstacle
	}
	short := d.in.NoRoom
	if f.Terms.Effect {
		short = cmp.Or(short, d.in.NoWrite)
		if d.in.Route.Silent != "" {
			d.refuse(Remark{Reason: core.ReasonUpstream, Text: d.in.Route.Silent})
		}
	}
	if f.Confirm || f.Approve != "" {
		short = cmp.Or(short, d.in.NoRequest)
	}
	if short != (Shortage{}) {
		d.refuse(Remark{Reason: core.ReasonOverloaded, Text: short.explain(d.Call)})
	} else if d.in.Contended {
		d.refuse(Remark{Reason: core.ReasonOverloaded})
	}
}
