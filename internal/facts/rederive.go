package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/secret"
	"github.com/interlock-gate/interlock/internal/value"
)

// Recorded is one decision as a ledger has it.
type Recorded struct {
	Command *core.Command
	// Args are those of the call's first attempt, and Saw is what Result.Saw gave for this decision.
	Args, Saw value.Raw
	Names     Names
	// Probe says that the gate made the call for its own information, and AboutInput that it did so to ask people.
	Probe, AboutInput bool
}

// Rederived is the facts that a policy gives for a recorded decision.
type Rederived struct {
	Origin core.Origin
	Facts  core.Facts
	Tool   *policy.Tool
	// Partial says that a rule looked at something which was not kept as it was, so that the facts may be others than
	// the gate would have derived.
	Partial bool
	// Unseen says that a rule looks at something of a record or of the claims that the recorded policy's rules did not.
	Unseen bool
}

// recordedKeys stands in for the key, which an auditor lacks. It knows the ids that the decision has.
type recordedKeys struct{ Recorded }

func (recordedKeys) Digest([]byte) core.Digest       { return "" }
func (recordedKeys) Open(string) (core.Handle, bool) { return core.Handle{}, false }

func (k recordedKeys) Conceal(kind core.RecordKind, name core.RecordID) core.RecordID {
	for _, n := range k.Command.Facts.Needs {
		if n.Record.Kind == kind && k.Names[n.Record.ID] == name {
			return n.Record.ID
		}
	}
	return name
}

// Rederive applies a policy to a recorded decision. The policy need not be the one that made it. What depends on the
// ledger's state, such as which read a record had, is taken as it was recorded.
func Rederive(p *policy.Policy, r Recorded) Rederived {
	cmd, saw := r.Command, parseSaw(r.Saw)
	request := Request{Origin: cmd.Origin, Args: r.Args, Reported: cmd.Facts.Terms.Reported, SharedRun: !cmd.Facts.Receipts}
	if saw.claims != nil {
		request.Claims = value.Append(nil, saw.claims)
	}
	c := Parse(p, request, recordedKeys{r})
	c.Request.Probe = r.Probe && !c.Tool.Effect
	lookUp := OneByOne(func(w Want) Read { return r.read(w, saw) })
	derived := c.Derive(Input{Now: saw.now, Route: Route{Pin: c.Tool.Pin}, LookUp: lookUp, saw: saw})

	// The policy itself may have lost a secret on its way into the ledger.
	isRedacted := slices.Contains(c.Tool.Allow, secret.Mark) ||
		slices.ContainsFunc(c.deciding(), func(e *expr.Expr) bool { return e != nil && strings.Contains(e.Source, secret.Mark) })
	return Rederived{
		Origin: c.Origin, Facts: derived.facts, Tool: c.Tool,
		Partial: saw.partial || isRedacted || r.lacksNames(), Unseen: saw.lacks(&derived),
	}
}

// lacksNames reports whether a record of the decision is known only by its digest.
func (r Recorded) lacksNames() bool {
	return slices.ContainsFunc(r.Command.Facts.Needs, func(n core.Need) bool {
		return handle.IsDigest(n.Record.ID) && r.Names[n.Record.ID] == ""
	})
}

// read answers a want as the ledger did then. The record's content comes from what was seen.
func (r Recorded) read(w Want, saw *saw) Read {
	read := Read{Citation: Citation{Record: w.Record}, Content: &Content{Body: "", Version: ""}}
	if id, isAlias := saw.aliases[aliasKey(w.Record.Kind, cmp.Or(r.Names[w.Record.ID], w.Record.ID))].(string); isAlias {
		read.Record.ID, read.Ambiguous = core.RecordID(id), id == ""
	}
	for _, n := range r.Command.Facts.Needs {
		if n.Record == read.Record && (read.Evidence.Handle.Call == 0 || n.Write == w.Need.Write) {
			read.Evidence.Handle = n.From
		}
	}
	return read
}

// Contradiction says how recorded facts differ from these, or returns "" if they do not.
//
// A gate may add a doubt of its own about a call's evidence, or find a pinned definition changed. Those only stop calls.
func (x Rederived) Contradiction(cmd *core.Command) string {
	want, got := &x.Facts, &cmd.Facts
	mayDoubt := len(x.Tool.Needs) > 0
	for _, fact := range []struct {
		name  string
		holds bool
	}{
		{"its case", x.Origin.Case == cmd.Origin.Case},
		{"whether it is enforced", want.Shadow == got.Shadow},
		{"whether it may be called", want.Unlisted == got.Unlisted && want.Irreversible == got.Irreversible && want.Fault == ""},
		{"its roles", slices.Equal(want.Terms.Roles, got.Terms.Roles) && slices.Equal(want.Terms.CaseRoles, got.Terms.CaseRoles) &&
			want.Terms.Edition == got.Terms.Edition},
		{"whether it is a write", want.Terms.Effect == got.Terms.Effect && want.Terms.Compensable == got.Terms.Compensable},
		{"how it may be repeated", want.Terms.Once == got.Terms.Once && (want.Idempotent || !got.Idempotent)},
		{"the records that it needs", slices.EqualFunc(want.Needs, got.Needs, sameNeed) && want.Receipts == got.Receipts},
		{"its fields or its destination", want.Objection == got.Objection || got.Objection != "" && (mayDoubt || x.Tool.Pin != "")},
		{"its requirements", want.Unmet == got.Unmet || got.Unmet && mayDoubt},
		{"its limits", slices.EqualFunc(want.Limits, got.Limits, sameLimit)},
		{"who must confirm it", want.Confirm == got.Confirm || got.Confirm && mayDoubt},
		{"who must approve it", want.Approve == got.Approve},
		{"its place in the workflow", sameSteps(want, got)},
		{"its deadlines", sameDeadlines(want, got)},
	} {
		if !fact.holds {
			return fact.name
		}
	}
	return ""
}

func sameNeed(a, b core.Need) bool {
	a.From = b.From
	return a == b
}

func sameLimit(a, b core.Limit) bool {
	return a.Key == b.Key && a.PerRun == b.PerRun && a.Amount == b.Amount && a.Max == b.Max && a.Window == b.Window
}

// sameSteps allows for one more edge, by which a run whose state the policy has lost goes on.
func sameSteps(want, got *core.Facts) bool {
	steps := got.Terms.Steps
	if n := len(want.Terms.Steps); n > 0 && len(steps) == n+1 {
		steps = steps[:n]
	}
	return slices.Equal(want.Terms.Steps, steps) && slices.Equal(want.NotAfter, got.NotAfter) &&
		want.Terms.Precedent == got.Terms.Precedent
}

func sameDeadlines(want, got *core.Facts) bool {
	return want.Terms.Ceiling == got.Terms.Ceiling && want.Terms.HandleTTL == got.Terms.HandleTTL && want.Terms.Keep == got.Terms.Keep &&
		want.ActsWithin == got.ActsWithin && (want.ApprovalTTL == 0 || want.ApprovalTTL == got.ApprovalTTL)
}
