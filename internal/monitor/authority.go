package monitor

import "slices"

// authority is what operators and policies have allowed.
type authority struct {
	halted   bool
	disabled map[string]bool
	// first holds the first grants by policy or edition, and acts what operators have granted or revoked since.
	first map[string][]Grant
	acts  map[Grant]bool
}

func newAuthority() authority {
	return authority{disabled: map[string]bool{}, first: map[string][]Grant{}, acts: map[Grant]bool{}}
}

func (a *authority) note(in *Input, e *Event) {
	switch e.Kind {
	case "halted", "resumed":
		a.halted = e.Kind == "halted"
	case "disabled", "enabled":
		a.disabled[in.Origin.Tool] = e.Kind == "disabled"
	case "granted", "revoked":
		a.acts[Grant{in.Origin.Principal, in.Role}] = e.Kind == "granted"
	case "reset":
		delete(a.acts, Grant{in.Origin.Principal, in.Role})
	}
}

// start takes a policy's first grants. A reload hands the open calls of its old edition to the new.
func (m *Monitor) start() {
	in := &m.step.Input
	m.authority.first[in.Origin.Policy] = in.Grants
	if in.Edition != "" {
		m.authority.first[in.Edition] = in.Grants
	}
	for _, c := range m.open {
		if in.Replaces != "" && c.facts.Edition == in.Replaces {
			c.facts.Edition = in.Edition
		}
	}
}

// holds reports whether the grant is in force for a call with this origin and these facts.
func (a *authority) holds(g Grant, o Origin, f *Facts) bool {
	if held, said := a.acts[g]; said {
		return held
	}
	if f.Edition != "" {
		return slices.Contains(a.first[f.Edition], g)
	}
	return slices.Contains(a.first[o.Policy], g)
}

// lacks returns the roles of each list of which the caller holds none.
func (a *authority) lacks(o Origin, f *Facts) (roles []string) {
	for _, list := range f.Roles {
		if !slices.ContainsFunc(list, func(role string) bool { return a.holds(Grant{o.Principal, role}, o, f) }) {
			roles = append(roles, list...)
		}
	}
	return roles
}

// onlyShadowMarks looks for a call that is sent in spite of a failed check, and was not made in shadow mode.
func onlyShadowMarks(m *Monitor, v *verdict, e *Event, _ *call) {
	if e.Kind != "dispatched" {
		return
	}
	v.cases++
	if e.Reason != "" && m.enforced(e) {
		v.fail("c%d is sent in spite of %s, and was not made in shadow mode", e.Call, e.Reason)
	}
}

// checkedAtDispatch looks for a call or a recheck that is sent although an operator has stopped it, its caller lacks
// a role, or a requirement fails. Shadow mode lifts the policy's rules, and none of an operator's acts.
func checkedAtDispatch(m *Monitor, v *verdict, e *Event, c *call) {
	in := &m.step.Input
	if e.Kind != "dispatched" && e.Kind != "rechecking" || m.compensates(e) && in.Earlier {
		return
	}
	v.cases++
	a, o, f := &m.authority, c.origin, &in.Facts
	binding := func(role string) bool {
		_, revoked := a.acts[Grant{o.Principal, role}]
		return revoked || m.enforced(e)
	}
	switch {
	case a.halted:
		v.fail("c%d is sent while the gate is halted", e.Call)
	case a.disabled[o.Tool] || o.Case != "" && a.disabled[o.Tool+"."+o.Case]:
		v.fail("c%d is sent while %s is disabled", e.Call, o.Tool)
	case slices.ContainsFunc(f.Readers, func(tool string) bool { return a.disabled[tool] }):
		v.fail("c%d goes on while a tool that rechecks it is disabled", e.Call)
	case m.compensates(e):
	case slices.ContainsFunc(a.lacks(o, f), binding):
		v.fail("c%d is sent while %s lacks its role", e.Call, o.Principal)
	case f.Unmet && (m.onItsOwn(e) || m.original(e) != nil):
		v.fail("c%d is sent although a requirement fails", e.Call)
	}
}

// forbiddenStaysUnsent looks for a call that is sent although the policy allows no such call, or cannot read it.
func forbiddenStaysUnsent(m *Monitor, v *verdict, e *Event, _ *call) {
	f := &m.step.Input.Facts
	if e.Kind != "dispatched" {
		return
	}
	v.cases++
	if f.Faulty || f.Objectionable && m.enforced(e) && !m.compensates(e) {
		v.fail("c%d is sent although its policy forbids it", e.Call)
	}
}

// haltEndsAll looks for a call that outlives a halt, or starts to wait during one.
func haltEndsAll(m *Monitor, v *verdict, e *Event, _ *call) {
	if e.Kind == "held" && m.authority.halted {
		v.fail("c%d waits for a person while the gate is halted", e.Call)
	}
	if e.Kind != "halted" {
		return
	}
	for _, c := range m.open {
		v.cases++
		if !m.ends(c) {
			v.fail("c%d goes on after a halt", c.id)
		}
	}
}

// ends reports whether the step in hand gives the call its outcome.
func (m *Monitor) ends(c *call) bool {
	return slices.ContainsFunc(m.step.Events, func(e Event) bool { return e.Call == c.id && e.Outcome != "" })
}

// revokedRunsNothing looks for a call that goes on after its caller has lost the role for it.
func revokedRunsNothing(m *Monitor, v *verdict, e *Event, _ *call) {
	if e.Kind != "revoked" && e.Kind != "reset" {
		return
	}
	in := &m.step.Input
	for _, c := range m.open {
		if c.origin.Principal != in.Origin.Principal || !slices.Contains(m.authority.lacks(c.origin, &c.facts), in.Role) {
			continue
		}
		v.cases++
		if spared := in.LetFinish && c.news == "dispatched"; !m.ends(c) && !spared {
			v.fail("c%d goes on although %s has lost the role %s", c.id, c.origin.Principal, in.Role)
		}
	}
}
