package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/value"
)

// bounds reads the destination, the requirements and the limits.
func (l *toolLoader) bounds() {
	t := l.t
	if n := l.once("destination"); n != nil {
		d := l.fields(n, "destination")
		t.Destination = l.expr(d["value"], l.withRecords())
		t.Allow = texts[string](&l.walker, d["allow"])
	}
	for _, n := range l.each("require") {
		form := fields{"rule": n}
		if n.Kind == yaml.MappingNode {
			form = l.fields(n, "requirement")
		}
		if rule := l.condition(form["rule"], l.withRecords()); rule != nil {
			t.Require = append(t.Require, Requirement{rule, l.otherwise(form["else"], rule)})
		}
	}
	for layer, f := range l.layers {
		for _, n := range l.list(f["limits"]) {
			lim := l.limit(l.fields(n, "limit"))
			if layer > 0 { // the tool's own limits are shared by its cases, and a case's are not
				lim.Key += " for " + t.Case
			}
			if slices.ContainsFunc(t.Limits, func(other Limit) bool { return other.Key == lim.Key }) {
				l.fault(placeOf(n), "this limit measures the same as an earlier one; keep the lower")
			}
			t.Limits = append(t.Limits, lim)
		}
	}
}

// otherwise returns what an agent is told when a rule does not hold.
func (l *toolLoader) otherwise(given *yaml.Node, rule *expr.Expr) string {
	if given != nil {
		return strings.TrimSpace(l.text(given))
	}
	if words := rule.Words(); words != "" {
		return "A rule of the policy is not met: " + words + "."
	}
	return "A rule of the policy is not met. Tell the user."
}

// limit reads one entry of "limits".
func (l *toolLoader) limit(f fields) Limit {
	per := l.choice(f["per"], "run", "principal")
	lim := Limit{Sum: l.recorded(f["sum"], l.withRecords()), PerRun: per == "run", Window: l.duration(f["window"], 0, time.Millisecond)}
	what := "calls"
	if lim.Sum != nil {
		what = strings.Join(strings.Fields(lim.Sum.Source), "")
	}
	// The key leaves out the maximum, so that changing it keeps the count.
	lim.Key = fmt.Sprintf("%s per %s in %s", what, per, lim.Window)
	if most := f["max"]; most != nil {
		n, err := value.ParseStrict([]byte(most.Value))
		var ok bool
		lim.Max, ok = Amount(n)
		if err != nil || !ok || lim.Max < 0 || lim.Max > maxLimit {
			l.fault(placeOf(most), "expected a number from 0 to 1000000000000, without separators")
		}
		lim.Words = fmt.Sprintf("%s %s per %s", most.Value, strings.Replace(what, "args.", "in ", 1), per)
	}
	if f["window"] != nil {
		lim.Words += " within " + f["window"].Value
	}
	return lim
}

// people reads "confirm" and "approve".
func (l *toolLoader) people() {
	t := l.t
	t.Confirm = l.either("confirm", l.withRecords())
	var conditions []*yaml.Node
	for _, f := range l.layers {
		if f["approve"] == nil {
			continue
		}
		approve := l.fields(f["approve"], "approve")
		by := core.Role(l.text(approve["by"]))
		if t.ApproveBy != "" && t.ApproveBy != by {
			l.fault(placeOf(f["approve"]), "a call has one approver, and the tool's own is %q; use that role, or move it into the cases",
				t.ApproveBy)
		}
		t.ApproveBy = by
		conditions = append(conditions, approve["when"])
	}
	t.ApproveWhen = l.anyOf(conditions, l.withRecords())
	if slices.Contains(conditions, nil) {
		t.ApproveWhen = nil // one of them says always
	}
}
