package core

import (
	"cmp"
	"slices"
)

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

// standing is asked, provided that the request is about the same versions.
func (s *State) standing(c *call, f *Facts) *Request {
	if r := s.asked(c, f); r != nil {
		if matched, _ := s.matched(c, f); slices.Equal(r.Versions, sightingsOf(matched)) {
			return r
		}
	}
	return nil
}

// unfit says why who cannot approve.
func (s *State) unfit(o Origin, edition PolicyName, confirm bool, role Role, who Principal) Reason {
	switch {
	case who == "" || role == "" || !s.Holds(cmp.Or(edition, o.Policy), who, role):
		return ReasonNotEntitled
	case who == o.Principal || confirm && who == o.Person:
		return ReasonSamePerson
	default:
		return ""
	}
}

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

// consent leaves a call that was sent before the consent that it was sent on.
func (s *State) consent(c *call, f *Facts) Consent {
	if r := s.standing(c, f); r != nil && !c.Sent {
		return r.Consent
	}
	return c.Consent
}

func (s *State) destinationChanged(c *call, f *Facts) bool {
	r := s.asked(c, f)
	return r != nil && r.Destination != f.Terms.Destination || c.Sent && c.Terms.Destination != f.Terms.Destination
}

// checkConsent never moves a call to another request: a person who names the
// call must get the request that they were shown. Nor does a call wait once it
// has been sent.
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

// hold joins the call to its request. One about other versions is replaced.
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

func (s *State) openRequest(r *Request) {
	key := keyOf(r.Origin, r.Fingerprint)
	s.requests[key] = r
	s.agenda.add(r.Expires, func() {
		if open := s.requests[key]; open != nil && s.now >= open.Expires {
			delete(s.requests, key)
		}
	})
}

func (s *State) giveUp(c *call) {
	s.stop(c, OutcomeFailed, Event{Reason: c.Awaits, Related: c.Request})
}

// respond takes a person's confirmation, approval or rejection.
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
	default:
		s.deny(cmd, unfit)
		return
	}
	s.emit(e)
}

func (s *State) named(id CallID) *Request {
	for _, r := range s.requests {
		if !r.Rejected && slices.Contains(r.Calls, id) {
			return r
		}
	}
	return nil
}
