package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// comparison is of an old and a new operation, for the calls that fall in both.
type comparison struct {
	pair
	before, after *policy.Tool
	applies       goal
	// sameCases says that the tool's cases have the same conditions as before.
	sameCases bool

	// passing is a call that the new operation's requirements let through.
	passing *solution
	found   []Finding
	// rebound says that a name in the old conditions now stands for something else.
	rebound bool
}

func (c comparison) within(g goal) *comparison {
	c.applies = allOf(g, c.applies)
	return &c
}

// add notes a finding, with where to look for its example. That may be nil.
func (c *comparison) add(applies bool, v Verdict, l *lead, format string, args ...any) {
	if !applies {
		return
	}
	if l != nil && l.from == nil {
		l.from = c.passing
	}
	text := caseOf(c.before, c.after) + fmt.Sprintf(format, args...)
	c.found = append(c.found, Finding{Verdict: v, Text: text, before: c.before, after: c.after, lead: l})
}

// canPass reports whether any call that falls in both operations passes the new one's requirements.
// A dry run may skip some of those.
func (c *comparison) canPass() bool {
	c.passing = solve(allOf(c.applies, c.required(c.after)))
	return c.passing != nil || canRunDry(c.after) && solve(c.applies) != nil
}

// unguarded is the finding for calls that the old policy refused outright.
func (c *comparison) unguarded(text string) []Finding {
	c.add(c.canPass(), Laxer, new(lead), "%s", text)
	return c.found
}

// operation compares every guard.
func (c *comparison) operation() []Finding {
	if c.before.Irreversible {
		return c.unguarded("no agent could call it")
	}
	if !c.canPass() {
		return nil
	}
	c.add(c.before.SQL != c.after.SQL, Unknown, nil, "another argument is taken for its statement")
	c.meanings()
	c.roles()
	c.arguments()
	c.needs()
	c.reads()
	c.requirements()
	c.people()
	c.limits()
	c.workflow()
	c.endings()
	c.lifetimes()
	return c.found
}

// meanings looks for a name in the old conditions that now stands for another record, or for one at other times. The
// same condition may then come out otherwise.
func (c *comparison) meanings() {
	named := func(t *policy.Tool, name string) *policy.Need {
		if i := slices.IndexFunc(t.Needs, func(n *policy.Need) bool { return n.Name == name }); i >= 0 {
			return t.Needs[i]
		}
		return nil
	}
	for _, n := range slices.Concat(c.before.Needs, c.after.Needs) {
		a, b := named(c.before, n.Name), named(c.after, n.Name)
		isSame := a != nil && b != nil && a.Kind == b.Kind && a.Some == b.Some && c.alike(a.ID, b.ID) && c.alike(a.When, b.When)
		if !isSame && slices.ContainsFunc(c.before.Deciding(), func(e *expr.Expr) bool { return e.Uses(n.Name) }) {
			c.rebound = true
			c.add(true, Unknown, new(lead), "its conditions see something else as %s", n.Name)
		}
	}
}

func holders(p *policy.Policy, roles ...core.Role) (all []core.Principal) {
	for _, g := range p.Grants {
		if slices.Contains(roles, g.Role) && !slices.Contains(all, g.Principal) {
			all = append(all, g.Principal)
		}
	}
	return all
}

// mayCall reports whether a policy's own grants let a principal call an operation.
func mayCall(p *policy.Policy, t *policy.Tool, who core.Principal) bool {
	has := func(roles []core.Role) bool { return roles == nil || slices.Contains(holders(p, roles...), who) }
	return has(t.Roles) && has(t.CaseRoles)
}

// stranger stands for a principal whom no policy names.
const stranger core.Principal = "someone"

// callers lists the principals who may call an operation, with one that stands for all who are not named.
func callers(p *policy.Policy, t *policy.Tool) (all []core.Principal) {
	candidates := []core.Principal{"agent", stranger}
	for _, g := range p.Grants {
		candidates = append(candidates, g.Principal)
	}
	for _, who := range candidates {
		if mayCall(p, t, who) && !slices.Contains(all, who) {
			all = append(all, who)
		}
	}
	return all
}

func (c *comparison) roles() {
	for _, who := range callers(c.pair.after, c.after) {
		if mayCall(c.pair.before, c.before, who) {
			continue
		}
		if c.after.Roles == nil && c.after.CaseRoles == nil {
			c.add(true, Laxer, &lead{as: who}, "it needs no role")
		} else {
			c.add(true, Laxer, &lead{as: who}, "%s may call it", value.Word(who))
		}
		return
	}
	// An operator can grant a role to anyone, and take one away.
	for _, old := range [][]core.Role{c.before.Roles, c.before.CaseRoles} {
		narrows := func(roles []core.Role) bool { return roles != nil && len(missing(roles, old)) == 0 }
		c.add(old != nil && !narrows(c.after.Roles) && !narrows(c.after.CaseRoles), Unknown, nil,
			"it takes a role that it did not, which an operator may have granted")
	}
}

func (c *comparison) arguments() {
	a, b := c.before, c.after
	if extra := missing(slices.Concat(b.Fields, b.Supplied), slices.Concat(a.Fields, a.Supplied)); a.Fields != nil && b.Fields == nil {
		c.add(true, Laxer, &lead{field: "other"}, "any argument may be set")
	} else if a.Fields != nil && len(extra) > 0 {
		c.add(true, Laxer, &lead{field: extra[0]}, "%s may be set", words(extra))
	}

	switch extra := missing(b.Allow, a.Allow); {
	case a.Destination == nil:
	case b.Destination == nil:
		c.add(true, Laxer, &lead{destination: "other"}, "its destination is not checked")
	case !c.alike(a.Destination, b.Destination):
		c.add(true, Unknown, new(lead), "its destination is another expression")
	case a.Allow != nil && b.Allow == nil:
		c.add(true, Laxer, &lead{destination: "other"}, "it may go to any destination")
	case a.Allow != nil && len(extra) > 0:
		c.add(true, Laxer, &lead{destination: extra[0]}, "it may go to %s", words(extra))
	}

	c.add(a.Pin != "" && b.Pin == "", Laxer, nil, "its definition is not pinned")
	c.add(a.Pin != "" && b.Pin != "" && a.Pin != b.Pin, Unknown, nil, "it is pinned to another definition")
	shown := missing(a.Redact, b.Redact)
	c.add(len(shown) > 0, Laxer, nil, "%s is no longer redacted", words(shown))
}

func words[T ~string](all []T) string {
	var quoted []string
	for _, text := range all {
		quoted = append(quoted, value.Word(text))
	}
	return strings.Join(quoted, ", ")
}

func quoted(e *expr.Expr) string { return "`" + strings.Join(strings.Fields(e.Source), " ") + "`" }

// canRunDry reports whether some calls write nothing, and so skip the limits and the rules about their records.
func canRunDry(t *policy.Tool) bool {
	writes := slices.DeleteFunc(slices.Clone(t.Needs), func(n *policy.Need) bool { return !n.Write })
	return len(writes) > 0 && !slices.ContainsFunc(writes, func(n *policy.Need) bool { return n.When == nil })
}

func (c *comparison) needs() {
	c.add(c.before.Effect && !c.after.Effect, Laxer, nil, "it is taken for a read")
	for _, old := range c.before.Needs {
		i := slices.IndexFunc(c.after.Needs, func(n *policy.Need) bool {
			return n.Kind == old.Kind && n.Name == old.Name && c.alike(n.ID, old.ID)
		})
		switch {
		case i >= 0:
			c.need(old, c.after.Needs[i])
		case slices.ContainsFunc(c.after.Needs, func(n *policy.Need) bool { return n.Kind == old.Kind }):
			c.add(true, Unknown, new(lead), "it names the %s in another way than %s", old.Kind, quoted(old.ID))
		default:
			c.add(true, Laxer, new(lead), "it needs no evidence for the %s %s", old.Kind, quoted(old.ID))
		}
	}
	isWrite := func(n *policy.Need) bool { return n.Write }
	becameDry := canRunDry(c.after) && !slices.ContainsFunc(c.before.Needs, isWrite)
	c.add(becameDry && !c.before.Inert(), Unknown, nil, "some of its calls now count as dry runs, which meet fewer rules")
}

func (c *comparison) need(a, b *policy.Need) {
	if b.When != nil && !c.alike(a.When, b.When) {
		applied := allOf()
		if a.When != nil {
			applied = c.comesOut(a.When, holds|errs)
		}
		waived := allOf(c.comesOut(b.When, fails), applied, c.applies)
		c.consider(waived, a.When, b.When, "it needs no evidence for the %s unless %s", a.Kind, quoted(b.When))
	}
	c.add(a.Write && !b.Write, Laxer, nil, "it no longer spends the read of the %s", a.Kind)
	c.add(b.MayCreate && !a.MayCreate, Laxer, &lead{recheck: missingNow}, "it may create the %s", a.Kind)
	c.add(b.Some && !a.Some, Laxer, nil, "evidence for one %s of several is enough", a.Kind)
	c.add(b.Renew && !a.Renew, Laxer, nil, "one read of the %s admits one write after another", a.Kind)
	c.add(a.IfMatch != "" && a.IfMatch != b.IfMatch, Laxer, nil, "the target is not given the %s's version in %s", a.Kind, a.IfMatch)
	alwaysReplaces := b.Replaces != nil && b.Replaces.Source == "true"
	c.add(!c.alike(a.Replaces, b.Replaces) && !alwaysReplaces, Unknown, nil, `"replaces" of the %s is another condition`, a.Kind)
	switch {
	case a.Recheck == nil:
	case b.Recheck == nil:
		c.add(true, Laxer, &lead{recheck: changedNow}, "the %s is not rechecked", a.Kind)
	case !c.sameCall(a.Recheck, b.Recheck):
		c.add(true, Unknown, nil, "the %s is rechecked in another way", a.Kind)
	}
}

func (c *comparison) sameCall(a, b *policy.Invoke) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Tool == b.Tool && a.Repeat == b.Repeat && maps.EqualFunc(a.Args, b.Args, c.alike)
}

// reads compares what the operation's answers are evidence for. Even a read less can be laxer: it no longer shows
// the gate that other evidence is stale.
func (c *comparison) reads() {
	for _, r := range c.after.Reads {
		isNew := !slices.ContainsFunc(c.before.Reads, func(old *policy.Read) bool { return c.sameRead(old, r) })
		if isNew && isNeeded(c.pair.before, r.Kind) {
			c.add(c.before.ReadOf(r.Kind) == nil, Laxer, nil, "its answer is evidence for a %s", r.Kind)
			c.add(c.before.ReadOf(r.Kind) != nil, Unknown, nil, "it reads a %s in another way", r.Kind)
		}
	}
	for _, old := range c.before.Reads {
		isLost := !slices.ContainsFunc(c.after.Reads, func(r *policy.Read) bool { return c.sameRead(old, r) })
		changed := c.after.ReadOf(old.Kind) != nil && len(c.after.Reads) >= len(c.before.Reads)
		c.add(isLost && !changed && isNeeded(c.pair.after, old.Kind), Unknown, nil, "it no longer shows that a %s has changed", old.Kind)
	}
	// Whether a read found something decides whether it takes its step, and whether it counts as empty.
	differ := !slices.EqualFunc(c.before.Reads, c.after.Reads, c.sameRead)
	c.add(differ && (c.before.Steps != nil || c.before.MaskAfter != 0), Unknown, nil, "it may find something where it found nothing")
	a, b := c.before.MaskAfter, c.after.MaskAfter
	c.add(a != 0 && (b == 0 || b > a), Laxer, nil, "it is masked later, or never")
}

func isNeeded(p *policy.Policy, kind core.RecordKind) bool {
	return slices.ContainsFunc(p.Operations(), func(t *policy.Tool) bool {
		return slices.ContainsFunc(t.Needs, func(n *policy.Need) bool { return n.Kind == kind })
	})
}

func (c *comparison) sameRead(a, b *policy.Read) bool {
	parts := func(r *policy.Read) []*expr.Expr {
		return []*expr.Expr{
			r.When, r.Each, r.ID, r.Version, r.EmptyIf, r.UnsureIf, r.Amend, r.Aliases,
			r.Part.When, r.Part.From, r.Part.To, r.Part.Defaults,
		}
	}
	return a.Kind == b.Kind && slices.Equal(a.Find, b.Find) && slices.EqualFunc(parts(a), parts(b), c.alike)
}

// workflow compares the operation's own steps. A step that leads elsewhere may open the way for any other tool.
func (c *comparison) workflow() {
	a, b := c.before, c.after
	moves := func(e core.Edge) bool { return e.From != e.To }
	isFromNewState := func(e core.Edge) bool {
		return c.pair.before.Workflow.Has(e.From) && !slices.ContainsFunc(a.Steps, func(old core.Edge) bool { return old.From == e.From })
	}
	switch added := missing(b.Steps, a.Steps); {
	case a.Steps != nil && b.Steps == nil:
		c.add(true, Laxer, new(lead), "it is outside the workflow")
	case a.Steps == nil:
		c.add(slices.ContainsFunc(added, moves) && c.pair.before.Workflow != nil, Unknown, nil, "it moves the workflow on")
	case slices.ContainsFunc(added, isFromNewState):
		c.add(true, Laxer, new(lead), "it may run in another state of the workflow")
	default:
		c.add(len(added) > 0, Unknown, new(lead), "it has other steps in the workflow")
	}
	lost := missing(a.NotAfter, b.NotAfter)
	c.add(len(lost) > 0, Laxer, nil, "it may come after %s", words(lost))
}

// endings compares what the gate makes of a write's answer, and of its retry.
func (c *comparison) endings() {
	a, b := c.before, c.after
	c.add(a.Effect && b.Repeatable && !a.Repeatable, Laxer, nil, "a retry is sent again")
	c.add(a.Effect && b.Idempotent && !a.Idempotent, Laxer, nil, "a call in doubt may be sent again")
	isSooner := b.ActsWithin != 0 && (a.ActsWithin == 0 || b.ActsWithin < a.ActsWithin)
	c.add(a.Effect && isSooner, Laxer, nil, "a doubt frees its records sooner")
	c.add(a.Effect && a.StoppedIf == nil && b.StoppedIf != nil, Laxer, nil, "some errors are taken to prove that nothing happened")
	if a.StoppedIf != nil && b.StoppedIf != nil && !c.alike(a.StoppedIf, b.StoppedIf) {
		wider := solve(allOf(c.comesOut(b.StoppedIf, holds), c.comesOut(a.StoppedIf, fails|errs)))
		c.add(wider != nil, Unknown, nil, "more errors are taken to prove that nothing happened")
	}
	c.add(!c.alike(a.FailedIf, b.FailedIf), Unknown, nil, `"failed_if" has changed`)
	c.add(a.Effect && !c.alike(a.InDoubtIf, b.InDoubtIf), Unknown, nil, `"in_doubt_if" has changed`)
	c.add(b.Undo != nil && !c.sameCall(a.Undo, b.Undo), Unknown, nil, "its compensation is new or changed")
}

// lifetimes compares the settings of the whole policy that bear on this operation.
func (c *comparison) lifetimes() {
	a, b, t := c.pair.before, c.pair.after, c.before
	longer := func(applies bool, before, after time.Duration, what string) {
		c.add(applies && after > before, Laxer, nil, "%s for %s, and did for %s", what, after, before)
	}
	longer(t.Needs != nil, a.HandleTTL, b.HandleTTL, "a read admits it")
	longer(t.AsksPeople(), a.ApprovalTTL, b.ApprovalTTL, "consent holds")
	c.add(t.Effect && max(b.Keep, b.Late) < max(a.Keep, a.Late), Laxer, nil, "a retry of it is known for less long")
	sharesMore := b.UsesReceipts(false) && !a.UsesReceipts(false) || b.UsesReceipts(true) && !a.UsesReceipts(true)
	c.add(t.Needs != nil && sharesMore, Laxer, nil, "any read of its run admits it, with no handle")
}
