package facts

import (
	"cmp"
	"slices"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Executed is a call that is to be compensated, with what was stored of it.
type Executed struct {
	Origin core.Origin
	// Tool is its rules, which have an Undo.
	Tool   *policy.Tool
	Basis  value.Raw
	Answer Answer
}

// Compensation derives the call that makes up for an earlier one. It is an operator's call, so none of its tool's
// entry checks apply. Only Now and Route of the input count.
func Compensation(p *policy.Policy, first Executed, origin core.Origin, in Input, keys Keys) Result {
	c := &Call{Policy: p, Tool: first.Tool, Origin: first.Origin}
	s := c.newScope(in.Now, expr.Work)
	s.answer = first.Answer
	s.result = sync.OnceValue(first.Answer.parse)
	c.args, s.records, _ = parseBasis(first.Basis)
	args, failure := s.arguments(first.Tool.Undo)

	undo := Parse(p, Request{Origin: origin, Args: args, Parent: c}, keys)
	rules := *undo.Tool
	rules.Supplied = nil
	// What the first call kept out of the ledger must not reach it this way, even in another form.
	rules.Redact = slices.Clone(rules.Redact)
	for name, e := range first.Tool.Undo.Args {
		if slices.ContainsFunc(first.Tool.Redact, e.Touches) {
			rules.Redact = append(rules.Redact, name)
		}
	}
	undo.Tool, undo.members = &rules, value.Members(args)
	r := Result{Call: undo, Now: in.Now,
		facts: core.Facts{Fault: in.Route.Obstacle(&rules), ActsWithin: span(rules.ActsWithin), Terms: core.Terms{
			Fingerprint: undo.Fingerprint, Effect: true, Ceiling: span(cmp.Or(rules.Ceiling, p.Ceiling)),
			HandleTTL: span(p.HandleTTL), Keep: span(max(p.Keep, p.Late)),
		}}}
	if s.records == nil {
		r.facts.Fault = core.ReasonBadArguments
		r.Note = "the call's arguments are no longer stored"
	} else if args == nil {
		r.facts.Fault = core.ReasonBadArguments
		r.Note = "`" + failure.Rule + "` cannot be evaluated"
	}
	return r
}
