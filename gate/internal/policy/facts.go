package policy

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate/internal/handle"
	"github.com/interlock-gate/interlock/gate/internal/value"
)

// Setting is what facts depend on, besides the call.
type Setting struct {
	State   *core.State
	Records Records
	// Server identifies where the tool is routed.
	Server string
	// Rechecked holds what a recheck has just found. A record that does not
	// exist has the zero Kept.
	Rechecked map[core.Record]Kept
	// First is what Save returned for the call in doubt that this one repeats.
	First []byte
	// Now, if not zero, is the time that expressions see, in place of the command's.
	Now core.Time
}

// Facts fills in cmd.Facts. The command has its Time, Call and Origin.
func (c *Call) Facts(cmd *core.Command, in Setting) {
	p, t, f := c.Policy, c.Tool, &cmd.Facts
	*f = core.Facts{
		Terms: core.Terms{
			Fingerprint: c.Fingerprint, Roles: t.Roles, Steps: t.steps, Ceiling: span(cmp.Or(t.ceiling, p.Ceiling)),
			HandleTTL: span(p.HandleTTL), Keep: span(p.Late),
		},
		Shadow: p.Shadow, Receipts: p.Receipts, Unlisted: !c.listed, Irreversible: t.Irreversible,
		Fault: c.fault, Offered: c.offered, Forged: c.forged,
	}
	c.scope = scope{call: c, args: c.args, now: cmp.Or(in.Now, cmd.Time), records: in.Records, slots: c.scope.slots[:0]}
	c.Bound, c.remarks, c.failedRule = c.Bound[:0], c.remarks[:0], ""
	if c.fault != "" {
		c.Remark(c.fault, c.flaw+".")
		return
	}
	c.checkFields(f)
	for _, n := range t.needs {
		c.scope.slots = append(c.scope.slots, c.bind(cmd, n, in))
	}
	c.classify(f)
	c.supplyVersions(f)
	if in.First != nil {
		c.restore(in.First)
	}
	c.checkDestination(f, in.Server)
	c.checkRequirements(f)
	if !c.dry {
		c.measure(f, cmd.Origin.Principal)
	}
	c.askPeople(f)
}

func (c *Call) object(f *core.Facts, reason core.Reason, format string, args ...any) {
	if f.Objection == "" || reason == core.ReasonBadArguments {
		f.Objection = reason
	}
	c.Remark(reason, fmt.Sprintf(format, args...))
}

func (c *Call) unevaluable(f *core.Facts, e *expr, err error) {
	c.object(f, core.ReasonBadArguments, "`%s` cannot be evaluated on these arguments: %.200s.", e.source, err.Error())
}

func (c *Call) checkFields(f *core.Facts) {
	if c.Tool.fields == nil {
		return
	}
	for _, m := range c.members {
		if !slices.Contains(c.Tool.fields, m.Name) && !slices.Contains(c.Tool.Supplied(), m.Name) {
			c.object(f, core.ReasonFieldNotWritable, "%.60q may not be set. Use only %s.", m.Name, strings.Join(c.Tool.fields, ", "))
		}
	}
}

// bind finds the records of one need, and for each the read to evaluate on.
func (c *Call) bind(cmd *core.Command, n *need, in Setting) slot {
	f := &cmd.Facts
	at := slot{from: len(c.Bound), to: len(c.Bound)}
	if c.scope.blocked(n.when) {
		f.Unmet = true
		return slot{unresolved: true}
	}
	applies, err := n.when.holds(&c.scope, true)
	if err != nil {
		c.unevaluable(f, n.when, err)
	} else if !applies {
		return slot{waived: true}
	}
	if c.scope.blocked(n.id) {
		f.Unmet = true // the missing evidence is the reason that core gives
		return slot{unresolved: true}
	}
	if c.scope.restsOn(n.id, func(at slot) bool { return at.waived }) {
		return slot{waived: true}
	}
	id, err := n.id.value(&c.scope)
	if err != nil {
		c.unevaluable(f, n.id, err)
		return slot{unresolved: true}
	}
	ids, isList := id.([]any)
	if at.list = isList; !isList {
		ids = []any{id}
	}
	if len(c.Bound)+len(ids) > MaxRecords {
		f.Fault = core.ReasonTooLarge
		c.Remark(f.Fault, errTooMany.Error()+".")
		return slot{unresolved: true}
	}
	if n.some {
		ids = c.thoseRead(cmd, n, ids, in.State)
	}
	for _, id := range ids {
		record, ok := c.Policy.record(n.kind, id)
		if !ok {
			c.object(f, core.ReasonBadArguments, "`%s` must give the %s's id, as a string or a whole number.", n.id.source, n.kind)
			return slot{unresolved: true}
		}
		b := Bound{Record: record, need: n, id: id}
		b.Evidence, b.Cited = c.pick(cmd, n, record, in.State)
		if n.recheck != nil {
			b.kept, b.loaded = in.Rechecked[record]
		}
		creates := n.mayCreate && b.loaded && b.kept.Body == nil
		at.unresolved = at.unresolved || !b.Cited && !creates
		c.Bound = append(c.Bound, b)
		need := core.Need{Record: record, Write: n.write, Recheck: n.recheck != nil, MayCreate: n.mayCreate, From: b.Evidence.Handle}
		if !slices.Contains(f.Needs, need) {
			f.Needs = append(f.Needs, need)
		}
	}
	at.to = len(c.Bound)
	return at
}

// thoseRead narrows a need's ids to those with evidence. If none has any it
// leaves them all, so that core refuses and the agent is told what it could read.
func (c *Call) thoseRead(cmd *core.Command, n *need, ids []any, state *core.State) []any {
	read := slices.DeleteFunc(slices.Clone(ids), func(id any) bool {
		record, ok := c.Policy.record(n.kind, id)
		_, cited := c.pick(cmd, n, record, state)
		return ok && !cited
	})
	if len(read) == 0 {
		return ids
	}
	return read
}

// record makes a record of an id, unless that is blank, or no string or whole number.
func (p *Policy) record(kind core.RecordKind, id any) (core.Record, bool) {
	text, ok := value.Text(id)
	if _, fraction := id.(float64); !ok || fraction || strings.TrimSpace(text) == "" {
		return core.Record{}, false
	}
	return core.Record{Policy: p.Name, Kind: kind, ID: core.RecordID(handle.Label(text))}, true
}

// pick prefers a read whose version the recheck can compare.
func (c *Call) pick(cmd *core.Command, n *need, record core.Record, state *core.State) (picked core.Evidence, found bool) {
	for e := range state.Citable(cmd, record) {
		if n.recheck == nil || e.Sighting.Version.Source == c.Policy.Tools[n.recheck.Tool].source(n.kind) {
			return e, true
		}
		if !found {
			picked, found = e, true
		}
	}
	return picked, found
}

func (t *Tool) source(kind core.RecordKind) core.ToolID {
	if t.readOf(kind).version != nil {
		return ""
	}
	return t.Name
}

// classify tells a write from a dry run, and a read from a partial one. Neither
// of the lesser kinds counts as empty or moves the workflow.
func (c *Call) classify(f *core.Facts) {
	p, t := c.Policy, c.Tool
	declared, waived := 0, 0
	for i, n := range t.needs {
		if n.write {
			declared++
			if c.scope.slots[i].waived {
				waived++
			}
		}
	}
	c.dry = declared > 0 && waived == declared
	reads := slices.ContainsFunc(t.reads, c.applies)
	if reads {
		f.Terms.MaskAfter = t.maskAfter
	}
	if f.Terms.Effect = t.Effect && !c.dry; f.Terms.Effect {
		f.Terms.Compensable, f.Terms.Keep = t.Undo != nil, span(max(p.Keep, p.Late))
		f.Idempotent, f.ActsWithin = t.Idempotent, span(t.actsWithin)
	} else if c.dry || len(t.reads) > 0 && !reads {
		f.Terms.Steps = nil
		for _, e := range t.steps {
			f.Terms.Steps = append(f.Terms.Steps, core.Edge{From: e.From, To: e.From})
		}
	}
}

// applies is false for a "when" that fails: such a read is no evidence.
func (c *Call) applies(r *read) bool {
	holds, _ := r.when.holds(&c.scope, true)
	return holds && !c.dry
}

func (c *Call) supplyVersions(f *core.Facts) {
	for i, n := range c.Tool.needs {
		if n.ifMatch == "" {
			continue
		}
		version, ok := c.scope.gather(c.scope.slots[i], func(k Kept) any { return k.Version })
		if at := c.scope.slots[i]; !ok || version == nil && !at.waived && c.Bound[at.from].kept.Body != nil {
			f.Unmet = true
			c.Remark(core.ReasonRequirementFailed, fmt.Sprintf("The version of the %s is not at hand. Read it again.", n.kind))
		} else if version != nil {
			if c.scope.versions == nil {
				c.scope.versions = map[string]any{}
			}
			c.scope.versions[n.ifMatch] = version
		}
	}
}

func (c *Call) checkDestination(f *core.Facts, server string) {
	t := c.Tool
	c.destination = nil
	if t.destination != nil {
		var err error
		if c.scope.blocked(t.destination) {
			f.Unmet = true
		} else if c.destination, err = t.destination.value(&c.scope); err != nil {
			c.object(f, core.ReasonDestinationNotAllowed, "The destination `%s` cannot be evaluated: %.200s.", t.destination.source, err.Error())
		} else if t.allow != nil && !allowed(c.destination, t.allow) {
			c.object(f, core.ReasonDestinationNotAllowed, "`%s` must be one of: %s.", t.destination.source, strings.Join(t.allow, ", "))
		}
	}
	// Only a call that can wait, pause or be repeated is ever compared with this.
	if t.destination != nil || t.Effect || t.confirm != nil || t.approveBy != "" {
		f.Terms.Destination = c.destinationDigest(server)
	}
}

// destinationDigest keeps the last digest, since a call's facts are made several times.
func (c *Call) destinationDigest(server string) core.Digest {
	var buffer [128]byte
	text := value.Append(append(append(buffer[:0], server...), 0), c.destination)
	if string(text) != c.digested {
		c.digested = string(text)
		c.digest = c.mac.Digest([]byte(c.digested))
	}
	return c.digest
}

// allowed takes a list as several destinations, each of which must be allowed.
func allowed(destination any, allow []string) bool {
	if list, ok := destination.([]any); ok {
		return len(list) > 0 && !slices.ContainsFunc(list, func(d any) bool { return !allowed(d, allow) })
	}
	text, ok := value.Text(destination)
	return ok && slices.Contains(allow, text)
}

func (c *Call) checkRequirements(f *core.Facts) {
	for _, r := range c.Tool.require {
		if c.dry && c.scope.restsOn(r.rule, func(at slot) bool { return at.waived }) {
			continue
		}
		if holds, err := r.rule.holds(&c.scope, true); !holds {
			if f.Unmet = true; !c.scope.blocked(r.rule) {
				c.failedRule = r.message
			}
			if err != nil {
				c.Remark(core.ReasonRequirementFailed, fmt.Sprintf("%s (The rule could not be evaluated: %.200s.)", r.message, err.Error()))
			}
			c.Remark(core.ReasonRequirementFailed, r.message)
			return
		}
	}
}

const (
	unit     core.Amount = 1_000_000
	maxLimit             = 1_000_000_000_000 * unit
)

// amount rounds away from zero, so that no share of a limit is lost.
func amount(v any) (core.Amount, bool) {
	r, ok := value.Rat(v)
	if !ok {
		return 0, false
	}
	r.Mul(r, big.NewRat(int64(unit), 1))
	n := new(big.Int).Quo(r.Num(), r.Denom())
	if !r.IsInt() {
		n.Add(n, big.NewInt(int64(r.Sign())))
	}
	if !n.IsInt64() {
		return core.Amount(r.Sign()) * math.MaxInt64, true
	}
	return core.Amount(n.Int64()), true
}

func (c *Call) measure(f *core.Facts, who core.Principal) {
	for _, l := range c.Tool.limits {
		share := unit
		if c.scope.blocked(l.sum) {
			f.Unmet = true
			continue
		} else if l.sum != nil {
			v, err := l.sum.value(&c.scope)
			var ok bool
			if err != nil {
				c.unevaluable(f, l.sum, err)
			} else if share, ok = amount(v); !ok {
				c.object(f, core.ReasonBadArguments, "`%s` must be a number.", l.sum.source)
			} else if share < 0 {
				c.Remark(core.ReasonBadArguments, fmt.Sprintf("`%s` must not be negative.", l.sum.source))
			}
		}
		key := strings.Join([]string{url.PathEscape(string(c.Policy.Name)), url.PathEscape(string(c.Name)), url.PathEscape(string(who)), l.key}, "/")
		f.Limits = append(f.Limits, core.Limit{Key: core.LimitKey(key), PerRun: l.perRun, Amount: share, Max: l.max, Window: span(l.window)})
	}
}

func (c *Call) askPeople(f *core.Facts) {
	t := c.Tool
	wanted := func(when *expr, otherwise bool) bool {
		holds, err := when.holds(&c.scope, otherwise)
		if err != nil && c.scope.blocked(when) {
			f.Unmet = true
		} else if err != nil {
			c.unevaluable(f, when, err)
		}
		return holds
	}
	f.Confirm = wanted(t.confirm, false)
	if t.approveBy != "" && wanted(t.approveWhen, true) {
		f.Approve = t.approveBy
	}
	if t.confirm != nil || t.approveBy != "" { // a recheck may yet make a person necessary
		f.Wait, f.ApprovalTTL = span(c.Policy.Wait), span(c.Policy.ApprovalTTL)
	}
}
