package core

import "slices"

// A verdict is the result of a check. The zero verdict passes.
type verdict struct {
	reason  Reason
	record  Record
	related CallID
}

// needsRecheck is no refusal: the gate reads again, then every check runs anew.
const needsRecheck Reason = "recheck"

func (v verdict) fails() bool  { return v.reason != "" }
func (v verdict) event() Event { return Event{Reason: v.reason, Record: v.record, Related: v.related} }

// attempt records a new call and decides on it. The attempt is an event of its own, so a refused call is on record too.
func (s *State) attempt(c *call, cmd *Command) {
	s.out = slices.Grow(s.out, 2) // the attempt, and what comes of it
	c.Patience = s.after(cmd.Facts.Wait)
	s.emitFor(c, Event{Kind: Attempted})
	s.decide(c, &cmd.Facts, nil)
}

// proceed decides a call again: after its recheck, after a person's answer, or after its target asked for input.
// The arguments must be those of the attempt, or a caller could swap them while the call waits.
func (s *State) proceed(c *call, cmd *Command) {
	switch {
	case c.Phase == PhaseRunning || c.Phase == PhaseEnded:
		s.deny(cmd, ReasonWrongPhase)
		return
	case c.Terms.Fingerprint != cmd.Facts.Terms.Fingerprint || c.Compensates != 0:
		s.deny(cmd, ReasonBadArguments)
		return
	case c.Phase == PhaseChecking:
		s.observe(cmd.Found, nil)
	case c.Phase == PhasePaused:
		c.Origin.Invocation = cmd.Origin.Invocation
		s.emitFor(c, Event{Kind: Attempted})
	}
	s.decide(c, &cmd.Facts, cmd.Found)
}

// decide runs the entry checks and acts on them in the same step, so nothing can change between the two.
func (s *State) decide(c *call, f *Facts, found []Sighting) {
	if f.Shadow {
		if reason := s.checkOperators(c, f); reason != "" {
			s.refuse(c, f, verdict{reason: reason})
			return
		}
	}
	switch v := s.check(c, f, found); {
	case v.reason == needsRecheck:
		s.recheck(c, f)
	case !v.fails() || f.Shadow:
		s.dispatch(c, f, v)
	case v.reason == ReasonConfirmation || v.reason == ReasonApproval:
		s.hold(c, f, v.reason)
	default:
		s.refuse(c, f, v)
	}
}

// check is the entry checks, in order.
func (s *State) check(c *call, f *Facts, found []Sighting) verdict {
	// 1. The gate, the tool and the caller. 2. The arguments.
	for _, reason := range [...]Reason{s.checkAccess(c, f), f.Fault, f.Objection} {
		if reason != "" {
			return verdict{reason: reason}
		}
	}
	if first := s.continued(c, f); first != nil {
		return s.checkContinuation(first, f)
	}
	// 3. Workflow, evidence, requirements, limits.
	if v := s.checkWorkflow(c, f); v.fails() {
		return v
	}
	if original := s.first(c.repeats); original != nil {
		return verdict{reason: ReasonRecordInDoubt, related: original.ID}
	}
	if v := s.checkEvidence(c, f, found); v.fails() {
		return v
	}
	if f.Unmet {
		return verdict{reason: ReasonRequirementFailed}
	}
	if reason := s.checkLimits(c, f); reason != "" {
		return verdict{reason: reason}
	}
	// 4. The destination. 5. Confirmation and approval.
	if s.destinationChanged(c, f) {
		return verdict{reason: ReasonDestinationChanged}
	}
	if reason := s.checkConsent(c, f); reason != "" {
		return verdict{reason: reason}
	}
	if c.Phase != PhaseChecking && slices.ContainsFunc(f.Needs, func(n Need) bool { return n.Recheck }) {
		return verdict{reason: needsRecheck}
	}
	return verdict{}
}

// refuse ends a call that failed a check. A rejection or a changed destination also closes the request: the agent
// is told once, and a later call may ask anew.
func (s *State) refuse(c *call, f *Facts, v verdict) {
	if v.reason == ReasonRejected || v.reason == ReasonDestinationChanged {
		delete(s.requests, keyOf(c.Origin, f.Terms.Fingerprint))
	}
	s.stop(c, OutcomeFailed, v.event())
}

// recheck has the gate read the call's records again. A call that was never sent starts afresh, since only what
// happens during this recheck can disturb it. One that was sent before keeps its terms and what it has seen.
func (s *State) recheck(c *call, f *Facts) {
	if !c.Sent {
		c.Terms, c.crossed, c.seen = f.Terms, nil, nil
	}
	c.Phase = PhaseChecking
	c.Deadline = s.after(f.Terms.Ceiling)
	s.put(c)
	s.emitFor(c, Event{Kind: Rechecking, Deadline: c.Deadline})
}

// dispatch admits the call: it spends the evidence, takes the limits and uses up the consent, all in one step, so
// no second call can rest on any of them. In shadow mode, v is what the call would have been refused for.
func (s *State) dispatch(c *call, f *Facts, v verdict) {
	e := Event{Reason: v.reason, Record: v.record}
	terms := f.Terms
	terms.Compensable = terms.Compensable && (!c.Sent || c.Terms.Compensable) // see disown
	if first := s.continued(c, f); first != nil {
		first.Continued = true
		terms.Steps = first.Terms.Steps
		terms.Compensable = terms.Compensable && first.Terms.Compensable
		c.Terms = terms
		c.Continues = first.ID
		c.Spent = nil
		c.Consent = first.Consent
		e.Related = first.ID
		s.send(c, f, first.Writes, e)
		return
	}
	var writes []Record
	for _, n := range f.Needs {
		if n.Write && !slices.Contains(writes, n.Record) {
			writes = append(writes, n.Record)
		}
	}
	c.Consent = s.consent(c, f)
	e.Evidence, c.Spent = s.matched(c, f)
	s.charge(c, f)
	delete(s.requests, keyOf(c.Origin, f.Terms.Fingerprint))
	c.Terms, c.Continues = terms, 0
	if c.Terms.Effect {
		c.Terms.Steps = s.onward(c.Origin.Run, c.Terms.Steps)
	}
	s.send(c, f, writes, e)
}

// send hands a call to its target. Every read of its records goes stale now, and not at the answer, since the write
// may take effect at any moment from here on.
func (s *State) send(c *call, f *Facts, writes []Record, e Event) {
	for _, spent := range c.Spent {
		s.handles[spent.Handle].Status = StatusSpent
	}
	s.voidRecords(writes)
	s.rewrite(c, writes)
	c.Phase = PhaseRunning
	c.Sent = true
	c.crossed = nil
	c.seen = nil
	c.Deadline = s.after(c.Terms.Ceiling)
	c.Lifts = s.afterAny(f.ActsWithin)
	s.put(c)
	e.Kind, e.Deadline = Dispatched, c.Deadline
	s.emitFor(c, e)
}
