package core

import (
	"cmp"
	"slices"
)

// A requestKey identifies the identical call of one principal for one person. An agent that repeats a call which is
// still pending thereby joins its open request, and does not open another.
type requestKey struct {
	principal, person Principal
	fingerprint       Digest
}

func keyOf(o Origin, fingerprint Digest) requestKey {
	return requestKey{o.Principal, o.Person, fingerprint}
}

// asked returns the open request for this call, or nil.
func (s *State) asked(c *call, f *Facts) *Request {
	return s.requests[keyOf(c.Origin, f.Terms.Fingerprint)]
}

// standing returns the open request for this call if it is about the same versions, or nil. People agree to a
// change of a record as they saw it, so their consent does not carry over to another version.
func (s *State) standing(c *call, f *Facts) *Request {
	if r := s.asked(c, f); r != nil {
		if matched, _ := s.matched(c, f); slices.Equal(r.Versions, sightingsOf(matched)) {
			return r
		}
	}
	return nil
}

// unfit says why a person cannot approve, or returns "" if they can. An approval is a second person's word, so it
// cannot come from the caller, or from the person whom that acts for. confirm matters only to the earlier rules.
func (s *State) unfit(o Origin, edition PolicyName, confirm bool, role Role, who Principal) Reason {
	switch {
	case who == "" || role == "" || !s.Holds(cmp.Or(edition, o.Policy), who, role):
		return ReasonNotEntitled
	case who == o.Principal || who == o.Person && (confirm || !s.earlier):
		return ReasonSamePerson
	default:
		return ""
	}
}

// wanting says which consent the call still lacks, or returns "" if it lacks none. The approver is judged now, so
// an approval lapses when its giver loses the role.
func (s *State) wanting(c *call, f *Facts, given Consent) Reason {
	switch {
	case f.Confirm && !given.Confirmed:
		return ReasonConfirmation
	case f.Approve != "" && s.unfit(c.Origin, f.Terms.Edition, f.Confirm, f.Approve, given.Approver) != "":
		return ReasonApproval
	default:
		return ""
	}
}

// consent returns the confirmation and approval that apply to c. A call that has already been sent keeps the ones
// it was sent with.
func (s *State) consent(c *call, f *Facts) Consent {
	if r := s.standing(c, f); r != nil && !c.Sent {
		return r.Consent
	}
	return c.Consent
}

// destinationChanged reports whether the call would now go elsewhere than people were shown, or than it was first
// sent. The same arguments can lead to another place when a record or a server changes.
func (s *State) destinationChanged(c *call, f *Facts) bool {
	r := s.asked(c, f)
	return r != nil && r.Destination != f.Terms.Destination || c.Sent && c.Terms.Destination != f.Terms.Destination
}

// checkConsent is the last entry check. It never moves a call to another request, since a person who names the call
// must get the request that they were shown. A call that has been sent does not wait again.
func (s *State) checkConsent(c *call, f *Facts) Reason {
	r := s.asked(c, f)
	wanting := s.wanting(c, f, s.consent(c, f))
	switch {
	case r != nil && r.Rejected:
		return ReasonRejected
	case c.Sent && wanting != "":
		return ReasonExpired
	case c.Sent || c.Request == 0 || !f.Confirm && f.Approve == "":
		return wanting
	case r == nil || r.ID != c.Request:
		return ReasonExpired
	case s.standing(c, f) == nil:
		return ReasonStale
	default:
		return wanting
	}
}

// hold makes the call wait for people. It joins the open request, unless that is about other versions; then a new
// request takes its place, and earlier consent is void.
func (s *State) hold(c *call, f *Facts, awaits Reason) {
	matched, _ := s.matched(c, f)
	r := s.standing(c, f)
	if r == nil {
		r = &Request{
			ID: c.ID, Origin: c.Origin, Fingerprint: f.Terms.Fingerprint, Destination: f.Terms.Destination,
			Versions: sightingsOf(matched), Expires: s.after(f.ApprovalTTL),
		}
		s.openRequest(r)
	}
	if !slices.Contains(r.Calls, c.ID) {
		r.Calls = append(r.Calls, c.ID)
	}
	if c.Origin.Run != r.Origin.Run && !slices.Contains(r.Joined, c.Origin.Run) && !s.earlier {
		r.Joined = append(slices.Clip(r.Joined), c.Origin.Run)
	}
	r.Confirm = f.Confirm
	r.Approve = f.Approve
	r.Edition = f.Terms.Edition
	c.Terms = f.Terms
	c.Phase = PhaseWaiting
	c.Deadline = c.Patience
	c.Request = r.ID
	c.Awaits = awaits
	s.put(c)
	s.emitFor(c, Event{Kind: Held, Reason: awaits, Related: r.ID, Role: f.Approve, Deadline: c.Patience, Evidence: matched})
	if c.due(s.now) {
		s.giveUp(c)
	}
}

// openRequest files a request, and arranges for it to lapse. Consent that was given long ago should not admit a call.
func (s *State) openRequest(r *Request) {
	key := keyOf(r.Origin, r.Fingerprint)
	s.requests[key] = r
	s.agenda.Add(r.Expires, func() {
		if open := s.requests[key]; open != nil && s.now >= open.Expires {
			delete(s.requests, key)
		}
	})
}

// giveUp ends a call that has waited long enough. Its request stays open, so the agent can repeat the call once
// people have answered.
func (s *State) giveUp(c *call) {
	s.stop(c, OutcomeFailed, Event{Reason: c.Awaits, Related: c.Request})
}

// respond takes a person's confirmation, approval or rejection. Only the run's person can confirm, and only someone
// fit to approve can approve. Either of them can reject.
func (s *State) respond(cmd *Command) {
	r := s.named(cmd.Call)
	if r == nil {
		s.deny(cmd, ReasonNoRequest)
		return
	}
	person := cmd.By != "" && cmd.By == r.Origin.Person
	unfit := s.unfit(r.Origin, r.Edition, r.Confirm, r.Approve, cmd.By)
	e := Event{Call: r.ID, Origin: r.Origin, By: cmd.By}
	switch {
	case cmd.Op == OpConfirm && person && r.Confirm:
		e.Kind, r.Consent.Confirmed = Confirmed, true
	case cmd.Op == OpConfirm:
		s.deny(cmd, ReasonNotEntitled)
		return
	case cmd.Op == OpApprove && unfit == "":
		e.Kind, r.Consent.Approver = Approved, cmd.By
	case cmd.Op == OpReject && (person || unfit == ""):
		e.Kind, r.Rejected = Rejected, true
		s.uphold(r, cmd.By)
	default:
		s.deny(cmd, unfit)
		return
	}
	s.emit(e)
}

// named returns the open request that a call belongs to, or nil. A rejected request takes no more answers.
func (s *State) named(id CallID) *Request {
	for _, r := range s.requests {
		if !r.Rejected && slices.Contains(r.Calls, id) {
			return r
		}
	}
	return nil
}

// withdraw closes the request of a call that someone cancels before it is sent, so that no other call runs on its consent.
// A client also cancels when it tires of waiting, so a request that nobody has answered outlasts its own caller's cancel.
func (s *State) withdraw(c *call, by Principal) {
	key := keyOf(c.Origin, c.Terms.Fingerprint)
	if r := s.requests[key]; r != nil && !c.Sent && by != "" && !s.earlier && (by != c.Origin.Principal || r.Consent != Consent{}) {
		delete(s.requests, key)
	}
}
