package core

import "slices"

// A rejection stands for each run that had asked, until the run closes or its person takes it back. Otherwise an agent
// could ask until the person tires of saying no.

// uphold files the rejection of a request. The earlier rules kept none.
func (s *State) uphold(r *Request, by Principal) {
	if s.earlier {
		return
	}
	for _, run := range append([]RunID{r.Origin.Run}, r.Joined...) {
		s.addRejection(Rejection{Request: r.ID, Calls: r.Calls, Run: run, Origin: r.Origin, Fingerprint: r.Fingerprint, By: by})
	}
}

func (s *State) addRejection(x Rejection) { s.rejections.Set(x.Run, x.Request, x) }

// checkRejections refuses a call that a person has rejected in its run. It blames the first such request.
func (s *State) checkRejections(c *call, f *Facts) (v verdict) {
	for id, x := range s.rejections[c.Origin.Run] {
		if keyOf(x.Origin, x.Fingerprint) == keyOf(c.Origin, f.Terms.Fingerprint) && (v.related == 0 || id < v.related) {
			v = verdict{reason: ReasonRejected, related: id}
		}
	}
	return v
}

// reconsider takes a rejection back. Only whoever gave it can. That is no consent: the agent may only ask again.
func (s *State) reconsider(cmd *Command) {
	named := slices.DeleteFunc(s.Rejections(), func(x Rejection) bool { return !slices.Contains(x.Calls, cmd.Call) })
	switch {
	case len(named) == 0:
		s.deny(cmd, ReasonNoRequest)
		return
	case named[0].By != cmd.By:
		s.deny(cmd, ReasonNotEntitled)
		return
	}
	for _, x := range named {
		s.rejections.Unset(x.Run, x.Request)
	}
	x := named[0]
	if key := keyOf(x.Origin, x.Fingerprint); s.requests[key] != nil && s.requests[key].ID == x.Request {
		delete(s.requests, key)
	}
	s.emit(Event{Kind: Reconsidered, Call: x.Request, Origin: x.Origin, By: cmd.By})
}
