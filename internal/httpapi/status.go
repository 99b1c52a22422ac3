package httpapi

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/draft"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

type status struct {
	You    core.Principal `json:"you"`
	Halted bool           `json:"halted"`
	Halt   trace.LastHalt `json:"halt,omitzero"`
	// Now is the gate's time of day, for a browser whose clock is wrong.
	Now core.Time `json:"now"`
	// Local says that this is `interlock console`, where --as says who acts.
	Local    bool             `json:"local,omitzero"`
	Disabled []core.ToolID    `json:"disabled"`
	Roles    []role           `json:"roles"`
	Policy   core.PolicyName  `json:"policy,omitzero"`
	Digest   string           `json:"digest,omitzero"`
	Shadow   bool             `json:"shadow,omitzero"`
	Workflow *policy.Workflow `json:"workflow,omitzero"`
	Near     []facts.Pressure `json:"near_limits,omitempty"`
	// Known is the names that the policy has, for a person to choose from.
	Known *known `json:"known,omitzero"`
}

type known struct {
	Tools []core.ToolID `json:"tools"`
	Roles []core.Role   `json:"roles"`
}

// knownTo lists the tools and roles that a policy names, for the console to suggest.
func knownTo(p *policy.Policy) *known {
	k := &known{}
	for _, t := range p.Operations() {
		k.Tools = append(k.Tools, t.Name, t.ID())
		k.Roles = slices.Concat(k.Roles, t.Roles, t.CaseRoles)
		if t.ApproveBy != "" {
			k.Roles = append(k.Roles, t.ApproveBy)
		}
	}
	for _, g := range p.Grants {
		k.Roles = append(k.Roles, g.Role)
	}
	slices.Sort(k.Tools)
	slices.Sort(k.Roles)
	k.Tools = slices.Compact(k.Tools)
	k.Roles = slices.Compact(k.Roles)
	return k
}

// role is a grant. Policy is empty where an operator has granted or revoked it.
type role struct {
	core.Grant `json:",embed"`
	Held       bool            `json:"held"`
	Policy     core.PolicyName `json:"policy,omitzero"`
}

// status answers with what operators and the policy have set: the halt, disabled tools and roles.
func (s *Server) status(w http.ResponseWriter, _ *http.Request, who auth.Holder) {
	var view core.View
	out := status{You: who.Name, Near: s.pressures(), Local: s.Hub == nil}
	if err := s.Ledger.View(func(tx *trace.Tx) { view, out.Halt, out.Now = tx.State().Authority(), tx.LastHalt(), tx.Wall() }); err != nil {
		s.unavailable(w, err)
		return
	}
	out.Halted, out.Disabled = view.Halted, slices.Sorted(slices.Values(view.Disabled))
	for _, o := range view.Overrides {
		out.Roles = append(out.Roles, role{Grant: o.Grant, Held: o.Held})
	}
	p := s.Policy()
	for _, seed := range view.Seeds {
		// Of its own policy the gate shows the edition that it runs, and of others the last started.
		if p != nil && seed.Policy == p.Edition {
			seed.Policy = p.Name
		} else if policy.IsEdition(seed.Policy) || p != nil && seed.Policy == p.Name {
			continue
		}
		if !slices.ContainsFunc(view.Overrides, func(o core.Override) bool { return o.Grant == seed.Grant }) {
			out.Roles = append(out.Roles, role{seed.Grant, true, seed.Policy})
		}
	}
	slices.SortFunc(out.Roles, func(a, b role) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Policy, b.Policy))
	})
	if p != nil {
		out.Policy = p.Name
		out.Digest = p.Digest
		out.Shadow = p.Shadow
		out.Workflow = p.Workflow
		out.Known = knownTo(p)
	}
	reply(w, http.StatusOK, out)
}

// coverage says what guards each tool of the policy.
func (s *Server) coverage(w http.ResponseWriter, _ *http.Request, _ auth.Holder) {
	type tool struct {
		Tool    string   `json:"tool"`
		Guard   string   `json:"guard"`
		Bounds  []string `json:"bounds,omitempty"`
		Guesses []string `json:"guesses,omitempty"`
		Warning string   `json:"warning,omitzero"`
	}
	var out struct {
		Tools    []tool   `json:"tools"`
		Warnings []string `json:"warnings"`
	}
	if p := s.Policy(); p != nil {
		for _, row := range draft.Coverage(p, nil) {
			out.Tools = append(out.Tools, tool{row.Tool, row.Guard, row.Bounds, row.Guesses, row.Warning})
			if row.Warning != "" {
				out.Warnings = append(out.Warnings, value.Word(row.Tool)+" "+row.Warning)
			}
		}
	}
	reply(w, http.StatusOK, out)
}
