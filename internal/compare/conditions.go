package compare

import (
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// consider notes a finding if some call meets the goal. That is certain unless the new condition has an opaque part
// which the old one lacks, and which may rule the call out.
func (c *comparison) consider(g goal, before, after *expr.Expr, format string, args ...any) {
	c.considerAll(g, []*expr.Expr{before}, []*expr.Expr{after}, format, args...)
}

func (c *comparison) considerAll(g goal, before, after []*expr.Expr, format string, args ...any) {
	found := solve(g)
	if found == nil {
		return
	}
	verdict := Laxer
	if found.gaveUp || c.rebound || len(missing(c.opaqueParts(after), c.opaqueParts(before))) > 0 {
		verdict = Unknown
	}
	c.add(true, verdict, &lead{from: found}, format, args...)
}

func (c *comparison) opaqueParts(conditions []*expr.Expr) (keys []string) {
	for _, e := range conditions {
		if e == nil {
			continue
		}
		c.comesOut(e, holds).eachLeaf(func(leaf *expr.Formula) {
			if leaf.Is == expr.Opaque {
				keys = append(keys, leaf.Key)
			}
		})
	}
	return keys
}

func rulesOf(t *policy.Tool) (rules []*expr.Expr) {
	for _, r := range t.Require {
		rules = append(rules, r.Rule)
	}
	return rules
}

// requirements asks of each old rule whether the new ones imply it.
func (c *comparison) requirements() {
	before, after := rulesOf(c.before), rulesOf(c.after)
	usesRecord := func(e *expr.Expr) bool {
		return slices.ContainsFunc(c.after.Needs, func(n *policy.Need) bool { return e.Uses(n.Name) })
	}
	for _, rule := range before {
		if slices.ContainsFunc(after, func(e *expr.Expr) bool { return c.alike(e, rule) }) {
			continue
		}
		count := len(c.found)
		broken := allOf(c.comesOut(rule, fails|errs), c.applies)
		// A call that breaks the rule plainly makes a better example than one on which it cannot be evaluated.
		for _, g := range []goal{allOf(c.comesOut(rule, fails), c.applies), broken} {
			if len(c.found) == count {
				c.considerAll(allOf(g, c.required(c.after)), before, after, "a call need not meet %s", quoted(rule))
			}
		}
		if len(c.found) > count || !canRunDry(c.after) || usesRecord(rule) && len(c.after.Needs) == 1 {
			continue
		}
		// A dry run skips each rule that names a record.
		skipped := &policy.Tool{Require: slices.DeleteFunc(slices.Clone(c.after.Require), func(r policy.Requirement) bool {
			return usesRecord(r.Rule)
		})}
		c.add(solve(allOf(broken, c.required(skipped))) != nil, Unknown, nil, "a dry run may not have to meet %s", quoted(rule))
	}
}

// asks is met by the calls that a condition for a person stops. One that cannot be evaluated stops a call too.
// A condition that is left out always holds, if there is anyone to ask.
func (c *comparison) asks(anyone bool, when *expr.Expr) goal {
	switch {
	case !anyone:
		return anyOf()
	case when == nil:
		return allOf()
	default:
		return c.comesOut(when, holds|errs)
	}
}

func (c *comparison) people() {
	a, b := c.before, c.after
	c.person("confirmation", a.Confirm != nil, b.Confirm != nil, a.Confirm, b.Confirm)
	c.person("approval", a.ApproveBy != "", b.ApproveBy != "", a.ApproveWhen, b.ApproveWhen)
	if a.ApproveBy == "" || b.ApproveBy == "" {
		return
	}
	added := missing(holders(c.pair.after, b.ApproveBy), holders(c.pair.before, a.ApproveBy))
	if len(added) > 0 {
		needed := solve(allOf(c.asks(true, b.ApproveWhen), c.applies, c.required(b)))
		c.add(needed != nil, Laxer, &lead{from: needed, approver: added[0]}, "%s may approve it", words(added))
	}
	c.add(len(added) == 0 && a.ApproveBy != b.ApproveBy, Unknown, nil,
		"it is approved by the role %s, which an operator may have granted", value.Word(b.ApproveBy))
}

func (c *comparison) person(what string, wasAsked, isAsked bool, before, after *expr.Expr) {
	if !wasAsked || isAsked && c.alike(before, after) {
		return
	}
	text := "it needs no " + what
	if isAsked && after != nil {
		text = "it needs " + what + " only if " + quoted(after)
	}
	passes := allOf(not(c.asks(isAsked, after)), c.applies)
	if !canRunDry(c.after) {
		passes = allOf(passes, c.required(c.after))
	}
	count := len(c.found)
	if before != nil {
		c.consider(allOf(c.comesOut(before, holds), passes), before, after, "%s", text)
	}
	if len(c.found) == count {
		c.consider(allOf(c.asks(true, before), passes), before, after, "%s", text)
	}
}

// limits looks for an old limit that no new one keeps.
func (c *comparison) limits() {
	for _, old := range c.before.Limits {
		measuresSame := func(l policy.Limit) bool { return c.alike(l.Sum, old.Sum) }
		if slices.ContainsFunc(c.after.Limits, func(l policy.Limit) bool { return measuresSame(l) && c.keeps(l, old) }) {
			continue
		}
		verdict := Laxer
		isNew := func(l policy.Limit) bool {
			return !slices.ContainsFunc(c.before.Limits, func(o policy.Limit) bool { return c.alike(l.Sum, o.Sum) })
		}
		if slices.ContainsFunc(c.after.Limits, isNew) || !c.sameCases { // which may keep it in some other way
			verdict = Unknown
		}
		c.add(true, verdict, &lead{limit: &old}, "the limit of %s is not kept", old.Words)
	}
}

// keeps reports whether a limit on the same measure allows no more than an old one.
func (c *comparison) keeps(l, old policy.Limit) bool {
	// A case's own limit counts only the calls that fall in it, and starts anew under another name.
	if isOfCase(l, c.after) && (!isOfCase(old, c.before) || !c.sameCases || c.before.Case != c.after.Case) {
		return false
	}
	if l.PerRun && !old.PerRun {
		return false
	}
	windows := core.Amount(1) // how many of its windows fit in the old one
	switch {
	case l.Window == 0 || l.Max == 0:
	case old.Window == 0:
		return false
	default:
		windows = core.Amount((old.Window + l.Window - 1) / l.Window)
	}
	return l.Max <= old.Max/windows
}

func isOfCase(l policy.Limit, t *policy.Tool) bool {
	return t.Case != "" && strings.HasSuffix(l.Key, " for "+t.Case)
}
