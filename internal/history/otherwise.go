package history

import (
	"context"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

// Turned counts the recorded calls of one tool on which two policies differ.
type Turned struct {
	// Calls is all of them. Freed are those that the new policy stops less than the old, and Stopped those that it stops more.
	Calls, Freed, Stopped int
	// Untold are those whose contents are missing or redacted, or lack a record that a rule looks at.
	Untold int
}

// Otherwise applies two policies to each recorded call of either's name, and counts by tool where they differ. Each call
// is judged with the reads that it had, and against the calls that were really sent before it. The workflow is left out.
func Otherwise(ctx context.Context, source Source, before, after *policy.Policy) (map[core.ToolID]*Turned, error) {
	byTool := map[core.ToolID]*Turned{}
	judges := [2]*judge{{policy: before}, {policy: after}}
	var decisions Decisions
	last := map[core.CallID][2]hurdles{} // of each call that is under way
	count := func(id core.CallID, tool core.ToolID) {
		if byTool[tool] == nil {
			byTool[tool] = new(Turned)
		}
		byTool[tool].add(last[id][0], last[id][1])
		delete(last, id)
	}
	tools := map[core.CallID]core.ToolID{}
	visit := func(step trace.Step) error {
		cmd := &step.Command
		isTheirs := cmd.Origin.Policy == before.Name || cmd.Origin.Policy == after.Name || before.Nameless
		if r, is := decisions.Of(&step); is && isTheirs && !r.Probe && !r.AboutInput && cmd.Facts.Fault == "" {
			wasSent := step.Events[len(step.Events)-1].Kind == core.Dispatched
			last[cmd.Call] = [2]hurdles{judges[0].hurdles(r, wasSent), judges[1].hurdles(r, wasSent)}
			tools[cmd.Call] = cmd.Origin.Tool
		}
		for _, e := range step.Events {
			if tool, known := tools[e.Call]; known && e.Outcome != "" {
				count(e.Call, tool)
				delete(tools, e.Call)
			}
		}
		return nil
	}
	err := commits(ctx, source, 0, func(c trace.Commit) error { return c.Steps(visit) })
	for id, tool := range tools {
		count(id, tool)
	}
	return byTool, err
}

// hurdles is what stands between a call and its target.
type hurdles struct{ untold, refused, confirm, approve bool }

func (h hurdles) beyond(other hurdles) bool {
	return !other.refused && (h.refused || h.confirm && !other.confirm || h.approve && !other.approve)
}

func (t *Turned) add(before, after hurdles) {
	t.Calls++
	switch {
	case before.untold || after.untold:
		t.Untold++
	case before.beyond(after):
		t.Freed++
	case after.beyond(before):
		t.Stopped++
	}
}

// A judge applies one policy, and keeps what the calls that were sent count towards its limits.
type judge struct {
	policy  *policy.Policy
	charges map[budget][]charge
}

type budget struct {
	key core.LimitKey
	run core.RunID
}

type charge struct {
	time   core.Time
	amount core.Amount
}

func (j *judge) hurdles(r facts.Recorded, wasSent bool) hurdles {
	if r.Args == nil || r.Args.Kind() != '{' {
		return hurdles{untold: true}
	}
	x := facts.Rederive(j.policy, r)
	f, o := &x.Facts, r.Command.Origin
	lacksRole := func(roles []core.Role) bool {
		holds := func(role core.Role) bool {
			return slices.Contains(j.policy.Grants, core.Grant{Principal: o.Principal, Role: role})
		}
		return roles != nil && !slices.ContainsFunc(roles, holds)
	}
	lacksRead := func(n core.Need) bool { return n.From.Call == 0 && !n.MayCreate }
	refused := f.Unlisted || f.Irreversible || f.Fault != "" || f.Objection != "" || f.Unmet ||
		lacksRole(f.Terms.Roles) || lacksRole(f.Terms.CaseRoles) || slices.ContainsFunc(f.Needs, lacksRead)
	for _, l := range f.Limits {
		refused = j.charge(l, r.Command, wasSent) || refused
	}
	if j.policy.Shadow {
		return hurdles{}
	}
	return hurdles{untold: x.Partial || x.Unseen, refused: refused, confirm: f.Confirm, approve: f.Approve != ""}
}

// charge reports whether a call would pass a limit, and counts it if it was sent and would not.
func (j *judge) charge(l core.Limit, cmd *core.Command, wasSent bool) (exceeds bool) {
	b := budget{key: l.Key}
	if l.PerRun {
		b.run = cmd.Origin.Run
	}
	if j.charges == nil {
		j.charges = map[budget][]charge{}
	}
	all := slices.DeleteFunc(j.charges[b], func(c charge) bool { return l.Window != 0 && c.time+core.Time(l.Window) <= cmd.Time })
	var total core.Amount
	for _, c := range all {
		total += c.amount
	}
	exceeds = l.Amount < 0 || l.Amount > l.Max-total
	if wasSent && !exceeds {
		all = append(all, charge{cmd.Time, l.Amount})
	}
	if l.Window == 0 && len(all) > 1 { // none runs out, so one stands for all
		all = []charge{{amount: all[0].amount + all[1].amount}}
	}
	j.charges[b] = all
	return exceeds
}
