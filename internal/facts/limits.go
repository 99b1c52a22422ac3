package facts

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
)

// measure finds the call's share of each limit.
func (d *derivation) measure() {
	o := d.Call.Origin
	for _, l := range d.tool.Limits {
		share := policy.Unit
		if d.blocked(l.Sum) {
			continue
		}
		if l.Sum != nil {
			v, err := l.Sum.Value(&d.scope.Scope)
			var isNumber bool
			share, isNumber = policy.Amount(v)
			if err != nil {
				d.object(unevaluable(core.ReasonBadArguments, l.Sum, err))
			} else if !isNumber {
				d.object(Remark{
					Reason: core.ReasonBadArguments, Text: fmt.Sprintf("`%s` must be a number.", l.Sum.Source), Rule: l.Sum.Source,
				})
			} else if share < 0 { // which core refuses
				d.remark(Remark{
					Reason: core.ReasonBadArguments, Text: fmt.Sprintf("`%s` must not be negative.", l.Sum.Source), Rule: l.Sum.Source,
				})
			}
		}
		limit := core.Limit{Key: limitKey(o, l.Key), PerRun: l.PerRun, Amount: share, Max: l.Max, Window: span(l.Window)}
		for _, key := range d.Call.Policy.Former(policy.LimitName{Tool: d.tool.Name, Key: l.Key}) {
			limit.Former = append(limit.Former, limitKey(o, key))
		}
		d.facts.Limits = append(d.facts.Limits, limit)
	}
}

// limitKey names a limit for one principal. It is stored format.
func limitKey(o core.Origin, key string) core.LimitKey {
	return core.LimitKey(strings.Join([]string{
		url.PathEscape(string(o.Policy)), url.PathEscape(string(o.Tool)), url.PathEscape(string(o.Principal)), key,
	}, "/"))
}

// ownerOfLimit returns the policy and the principal that limitKey was given.
func ownerOfLimit(key core.LimitKey) core.Origin {
	policy, rest, _ := strings.Cut(string(key), "/")
	_, rest, _ = strings.Cut(rest, "/") // the tool
	name, who := OwnerOf(policy + "/" + rest)
	return core.Origin{Policy: name, Principal: who}
}

// Recount returns the policy with each limit counting its former keys, as [policy.Policy.Recounting] does. It looks at
// the ledger's charges only for a policy that has a limit, since a hook does this at every start.
func Recount(p *policy.Policy, state *core.State) (recounting *policy.Policy, notes []string) {
	for _, t := range p.Operations() {
		if len(t.Limits) > 0 {
			return p.Recounting(Charged(state, p.Name))
		}
	}
	return p, nil
}

// Charged returns the calls that the ledger counts against each limit of a policy.
func Charged(state *core.State, name core.PolicyName) policy.Charged {
	charged := policy.Charged{}
	for _, x := range state.Charges() {
		if parts := strings.SplitN(string(x.Key), "/", 4); len(parts) == 4 && parts[0] == url.PathEscape(string(name)) {
			tool, _ := url.PathUnescape(parts[1]) // limitKey escaped it
			limit := policy.LimitName{Tool: core.ToolID(tool), Key: parts[3]}
			charged[limit] = append(charged[limit], x.Call)
		}
	}
	return charged
}
