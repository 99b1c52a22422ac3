package main

import (
	"context"

	"github.com/casbin/casbin/v2"
	"github.com/casbin/casbin/v2/model"
	"github.com/cedar-policy/cedar-go"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
)

// refund is the inputs of the rule: the caller holds the role "support", the
// destination is on the allowlist, the amount is at most the charge's, and the
// charge is settled.
type refund struct {
	Principal, To, Status string
	Amount, Charged       int64
}

// An engine parses the inputs once, and returns the decision to be timed.
type engine func(refund) (decide func() bool)

func cedarEngine(r refund) func() bool {
	policies := must(cedar.NewPolicySetFromBytes("refund", []byte(`
permit (principal in Role::"support", action == Action::"refund", resource)
when { ["original_card", "store_credit"].contains(context.to) && context.amount <= resource.amount && resource.status == "settled" };`)))
	agent := cedar.NewEntityUID("User", "agent")
	charge := cedar.NewEntityUID("Charge", "C1")
	entities := cedar.EntityMap{
		agent: {UID: agent, Parents: cedar.NewEntityUIDSet(cedar.NewEntityUID("Role", "support"))},
		charge: {
			UID:        charge,
			Attributes: cedar.NewRecord(cedar.RecordMap{"amount": cedar.Long(r.Charged), "status": cedar.String(r.Status)}),
		},
	}
	request := cedar.Request{
		Principal: cedar.NewEntityUID("User", cedar.String(r.Principal)), Action: cedar.NewEntityUID("Action", "refund"), Resource: charge,
		Context: cedar.NewRecord(cedar.RecordMap{"to": cedar.String(r.To), "amount": cedar.Long(r.Amount)}),
	}
	return func() bool {
		decision, _ := cedar.Authorize(policies, entities, request)
		return decision == cedar.Allow
	}
}

func opaEngine(r refund) func() bool {
	ctx := context.Background()
	query := must(rego.New(rego.Query("data.refund.allow"), rego.Module("refund.rego", `package refund
default allow := false
allow if {
	input.Principal in {"agent"}
	input.To in {"original_card", "store_credit"}
	input.Amount <= input.Charged
	input.Status == "settled"
}`)).PrepareForEval(ctx))
	input := rego.EvalParsedInput(must(ast.InterfaceToValue(r)))
	return func() bool { return must(query.Eval(ctx, input)).Allowed() }
}

func casbinEngine(r refund) func() bool {
	enforcer := must(casbin.NewEnforcer(must(model.NewModelFromString(`
[request_definition]
r = sub, act, to, amount, charged, status
[policy_definition]
p = sub, act
[role_definition]
g = _, _
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = g(r.sub, p.sub) && r.act == p.act && r.to in ("original_card", "store_credit") && r.amount <= r.charged && r.status == "settled"`))))
	must(enforcer.AddPolicy("support", "refund"))
	must(enforcer.AddGroupingPolicy("agent", "support"))
	request := []any{r.Principal, "refund", r.To, r.Amount, r.Charged, r.Status}
	return func() bool { return must(enforcer.Enforce(request...)) }
}
