package facts

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Result is a call's facts, and all that follows from them. The zero Result refuses.
type Result struct {
	// Call is what the facts were derived from.
	Call *Call
	// Bound holds the records that the call rests on.
	Bound []Bound
	// LookedUp holds every record whose read was looked up, even those that were then not needed.
	// The facts hold for as long as each of these citations does.
	LookedUp []Bound
	// Repeats is the call in doubt that it would continue, if any.
	Repeats core.CallID
	// Rechecks are the reads that its dispatch must wait for.
	Rechecks []Recheck
	Remarks  []Remark
	// Note is what the ledger is told of a refusal. Unlike a Remark, it quotes no data.
	Note string
	// Now is the time that expressions saw, and UsedTime says that one asked for it.
	Now      core.Time
	UsedTime bool

	facts       core.Facts
	found       []core.Sighting
	reads       []*policy.Read // those whose "when" holds
	records     map[string]any
	versions    map[string]any // for if_match, by argument
	destination any
	// why tells a person what the gate doubts.
	why string
	// askedBy has the policy's conditions for asking people that held.
	askedBy []any
}

// Remark says what in a call gives rise to a reason. It may quote data.
type Remark struct {
	Reason core.Reason `json:"reason"`
	Text   string      `json:"text,omitzero"`
	// Rule is the expression concerned, and Error says why it could not be evaluated.
	Rule  string `json:"rule,omitzero"`
	Error string `json:"error,omitzero"`
}

func unevaluable(reason core.Reason, e *expr.Expr, err error) Remark {
	return Remark{
		reason, fmt.Sprintf("`%s` cannot be evaluated on these arguments.", e.Source), e.Source, fmt.Sprintf("%.200s", err.Error()),
	}
}

// Command returns the command that puts the facts to core.
func (r *Result) Command(op core.Op, id core.CallID) core.Command {
	if r.Call == nil {
		return core.Command{Op: op, Call: id, Facts: core.Facts{Fault: core.ReasonBadArguments}}
	}
	return core.Command{Op: op, Call: id, Origin: r.Call.Origin, Facts: r.facts, Found: r.found}
}

// Effect reports whether the call is a write, and no dry run.
func (r *Result) Effect() bool { return r.facts.Terms.Effect }

// Once reports whether the call is an effect that a retry must not repeat.
func (r *Result) Once() bool { return r.facts.Terms.Once }

// NeedsPeople reports whether the call needs a confirmation or an approval. In shadow mode nobody is asked.
func (r *Result) NeedsPeople() bool {
	return (r.facts.Confirm || r.facts.Approve != "") && !r.facts.Shadow
}

// Doubted reports whether a person must vouch for the call's evidence.
func (r *Result) Doubted() bool { return r.why != "" }

// Outbound returns the arguments for the target: as they were sent, without
// the evidence, and with the versions that the gate supplies.
func (r *Result) Outbound() value.Raw {
	out := r.Call.members
	if !r.Call.Policy.Shadow {
		for _, name := range r.Call.Tool.Supplied {
			out = out.Without(name)
		}
		for _, name := range slices.Sorted(maps.Keys(r.versions)) {
			out = out.With(name, value.Append(nil, r.versions[name]))
		}
	}
	return out.Raw()
}

// Basis returns what the call rests on, as a JSON object with "args",
// "destination", "records" and "versions", "why" if the gate doubts its evidence, and "rules" if the policy asks people.
// It is what a person is shown, and what a repeat or a compensation is evaluated on. It is stored format.
func (r *Result) Basis() value.Raw {
	basis := map[string]any{"args": r.Call.args, "destination": r.destination, "records": r.records, "versions": r.versions}
	if r.why != "" {
		basis["why"] = r.why
	}
	if r.askedBy != nil {
		basis["rules"] = r.askedBy
	}
	return value.Append(nil, basis)
}

// parseBasis undoes Basis. The records are nil if it cannot be read.
func parseBasis(basis value.Raw) (args, records, versions map[string]any) {
	parsed, _ := value.Parse(basis)
	parts, _ := parsed.(map[string]any)
	args, _ = parts["args"].(map[string]any)
	records, _ = parts["records"].(map[string]any)
	versions, _ = parts["versions"].(map[string]any)
	return args, records, versions
}

// Figure writes an amount as people do.
func Figure(a core.Amount) string { return strconv.FormatFloat(float64(a)/1e6, 'f', -1, 64) }
