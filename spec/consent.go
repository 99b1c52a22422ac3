package spec

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// askedBy matches the open request for a call. There is at most one.
func askedBy(c core.Call, f core.Facts) func(core.Request) bool {
	return func(r core.Request) bool {
		return r.Origin.Principal == c.Origin.Principal && r.Origin.Person == c.Origin.Person &&
			r.Fingerprint == f.Terms.Fingerprint
	}
}

// refusals returns the requests whose rejections stand against a call in its run.
func (m *Model) refusals(c core.Call, f core.Facts) (requests []core.CallID) {
	for _, x := range m.s.Rejections {
		if x.Run == c.Origin.Run && askedBy(c, f)(core.Request{Origin: x.Origin, Fingerprint: x.Fingerprint}) {
			requests = append(requests, x.Request)
		}
	}
	return requests
}

// versions returns the versions of the records that the call cites.
func (m *Model) versions(c core.Call, f core.Facts) []core.Sighting {
	return sightings(m.matched(c, f, f.Needs))
}

// standing returns the call's request if it is about the versions that the call cites.
func (m *Model) standing(c core.Call, f core.Facts) (core.Request, bool) {
	r, asked := find(m.s.Requests, askedBy(c, f))
	return r, asked && slices.Equal(r.Versions, m.versions(c, f))
}

// unfit says why a person cannot approve, or returns "" if they can.
func (m *Model) unfit(o core.Origin, edition core.PolicyName, confirm bool, role core.Role, who core.Principal) core.Reason {
	switch {
	case who == "" || role == "" || !m.holds(cmp.Or(edition, o.Policy), who, role):
		return core.ReasonNotEntitled
	case who == o.Principal:
		return core.ReasonSamePerson
	case m.earlier && !confirm: // formats 1 and 2 kept out only a person who also confirms
		return ""
	case who == o.Person:
		return core.ReasonSamePerson
	}
	return ""
}

// wanting says which consent the call still lacks.
func (m *Model) wanting(c core.Call, f core.Facts, consent core.Consent) check {
	return cmp.Or(
		unless(f.Confirm && !consent.Confirmed, core.ReasonConfirmation),
		unless(f.Approve != "" && m.unfit(c.Origin, f.Terms.Edition, f.Confirm, f.Approve, consent.Approver) != "", core.ReasonApproval),
	)
}

// consentOf returns the consent that applies to c. A call that has already been sent keeps the consent that it was sent with.
func (m *Model) consentOf(c core.Call, f core.Facts) core.Consent {
	if r, stands := m.standing(c, f); stands && !c.Sent {
		return r.Consent
	}
	return c.Consent
}

// checkDestination refuses a call that would go elsewhere than people were shown, or than it was first sent.
func (m *Model) checkDestination(c core.Call, f core.Facts) check {
	r, asked := find(m.s.Requests, askedBy(c, f))
	return unless(asked && r.Destination != f.Terms.Destination || c.Sent && c.Terms.Destination != f.Terms.Destination,
		core.ReasonDestinationChanged)
}

// checkConsent never moves a call to another request: a person who names it must
// get the request that they were shown. Nor does a call wait once it has been sent.
func (m *Model) checkConsent(c core.Call, f core.Facts) check {
	wanting := m.wanting(c, f, m.consentOf(c, f))
	r, asked := find(m.s.Requests, askedBy(c, f))
	_, stands := m.standing(c, f)
	refusals := m.refusals(c, f)
	switch {
	case len(refusals) > 0:
		return check{reason: core.ReasonRejected, related: slices.Min(refusals)}
	case asked && r.Rejected:
		return check{reason: core.ReasonRejected}
	case c.Sent:
		return unless(wanting != pass, core.ReasonExpired)
	case c.Request == 0 || !f.Confirm && f.Approve == "":
		return wanting
	case !asked || r.ID != c.Request:
		return check{reason: core.ReasonExpired}
	case !stands:
		return check{reason: core.ReasonStale}
	}
	return wanting
}

func (m *Model) closeRequest(c core.Call, f core.Facts) { remove(&m.s.Requests, askedBy(c, f)) }

// requestFor returns the request that c joins or opens. One about other versions is replaced.
func (m *Model) requestFor(c core.Call, f core.Facts) core.Request {
	r, stands := m.standing(c, f)
	if !stands {
		r = core.Request{
			ID: c.ID, Origin: c.Origin, Fingerprint: f.Terms.Fingerprint, Destination: f.Terms.Destination,
			Versions: m.versions(c, f), Expires: m.after(f.ApprovalTTL),
		}
	}
	r.Calls = union(r.Calls, c.ID)
	if c.Origin.Run != r.Origin.Run && !m.earlier {
		r.Joined = union(r.Joined, c.Origin.Run)
	}
	r.Confirm = f.Confirm
	r.Approve = f.Approve
	r.Edition = f.Terms.Edition
	return r
}

// barred says why cmd.By cannot answer the request, or returns "" if they can.
func (m *Model) barred(r core.Request, cmd core.Command) core.Reason {
	person := cmd.By != "" && cmd.By == r.Origin.Person
	switch {
	case cmd.Op == core.OpConfirm:
		return unless(!person || !r.Confirm, core.ReasonNotEntitled).reason
	case cmd.Op == core.OpReject && person:
		return ""
	}
	return m.unfit(r.Origin, r.Edition, r.Confirm, r.Approve, cmd.By)
}

// respond takes a person's confirmation, approval or rejection.
func (m *Model) respond(cmd core.Command) {
	i := slices.IndexFunc(m.s.Requests, func(r core.Request) bool { return slices.Contains(r.Calls, cmd.Call) && !r.Rejected })
	if i < 0 {
		m.deny(cmd, core.ReasonNoRequest)
		return
	}
	r := &m.s.Requests[i]
	if why := m.barred(*r, cmd); why != "" {
		m.deny(cmd, why)
		return
	}
	e := core.Event{Call: r.ID, Origin: r.Origin, By: cmd.By}
	switch cmd.Op {
	case core.OpConfirm:
		e.Kind, r.Consent.Confirmed = core.Confirmed, true
	case core.OpApprove:
		e.Kind, r.Consent.Approver = core.Approved, cmd.By
	default:
		e.Kind, r.Rejected = core.Rejected, true
	}
	for _, run := range union(r.Joined, r.Origin.Run) {
		if r.Rejected && !m.earlier {
			m.s.Rejections = append(m.s.Rejections,
				core.Rejection{Request: r.ID, Calls: r.Calls, Run: run, Origin: r.Origin, Fingerprint: r.Fingerprint, By: cmd.By})
		}
	}
	m.emit(e)
}

// reconsider lets whoever rejected a request take that back.
func (m *Model) reconsider(cmd core.Command) {
	named := func(x core.Rejection) bool { return slices.Contains(x.Calls, cmd.Call) }
	switch x, stands := find(m.s.Rejections, named); {
	case !stands:
		m.deny(cmd, core.ReasonNoRequest)
	case cmd.By != x.By:
		m.deny(cmd, core.ReasonNotEntitled)
	default:
		remove(&m.s.Rejections, named)
		remove(&m.s.Requests, func(r core.Request) bool { return r.ID == x.Request })
		m.emit(core.Event{Kind: core.Reconsidered, Call: x.Request, Origin: x.Origin, By: cmd.By})
	}
}

// withdraw closes the request of a call that a person cancels before it is sent. One that nobody has answered outlasts
// its own caller's cancel.
func (m *Model) withdraw(c core.Call, cmd core.Command) {
	own := core.Facts{Terms: c.Terms}
	r, _ := find(m.s.Requests, askedBy(c, own))
	answered := r.Consent != core.Consent{}
	if c.Sent || cmd.By == "" || cmd.By == c.Origin.Principal && !answered || m.earlier {
		return
	}
	m.closeRequest(c, own)
}
