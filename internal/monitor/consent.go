package monitor

import (
	"maps"
	"slices"
)

// A wish is a call as a person knows it: who makes it, for whom, and with what arguments.
type wish struct{ principal, person, fingerprint string }

// A request is what people were shown, and what they said.
type request struct {
	destination string
	versions    []Sighting
	confirmers  []string
	approvers   []string
	expires     int64
	rejected    bool
	// wish is what was asked, and runs are those that asked it.
	wish wish
	runs []string
}

// requests holds each request by its call, and the latest that is unused for each wish.
type requests struct {
	byCall map[int64]*request
	unused map[wish]*request
}

func newRequests() requests { return requests{map[int64]*request{}, map[wish]*request{}} }

func (m *Monitor) wish(c *call) wish {
	return wish{c.origin.Principal, c.origin.Person, m.step.Input.Facts.Fingerprint}
}

func versions(evidence []Evidence) (all []Sighting) {
	for _, x := range evidence {
		all = append(all, x.Sighting)
	}
	return all
}

func (rs requests) note(m *Monitor, e *Event, c *call) {
	f := &m.step.Input.Facts
	switch r := rs.byCall[e.Call]; {
	case e.Kind == "held" && e.Related == e.Call && r == nil:
		r = &request{destination: f.Destination, versions: versions(e.Evidence), expires: m.now + f.ApprovalTTL}
		r.wish, r.runs = m.wish(c), []string{c.origin.Run}
		rs.byCall[e.Call], rs.unused[m.wish(c)] = r, r
		c.request = r
	case e.Kind == "held":
		c.request = rs.byCall[e.Related]
		if c.request != nil && !m.step.Input.Earlier && !slices.Contains(c.request.runs, c.origin.Run) {
			c.request.runs = append(c.request.runs, c.origin.Run)
		}
	case e.Kind == "rejected" && r != nil:
		r.rejected = true
		m.uphold(e.Call, r)
	case e.Kind == "reconsidered":
		m.reconsider(e.Call, e.By)
	case e.Kind == "closed":
		delete(m.rejections, m.step.Input.Origin.Run)
	case e.Kind == "refused" && e.Reason == "cancelled" && e.By != "" && !m.step.Input.Earlier:
		if r := rs.unused[c.wish()]; r != nil {
			r.confirmers, r.approvers = nil, nil
		}
	case e.Kind == "confirmed" && r != nil:
		r.confirmers = append(r.confirmers, e.By)
	case e.Kind == "approved" && r != nil:
		r.approvers = append(r.approvers, e.By)
	case m.onItsOwn(e):
		delete(rs.unused, m.wish(c))
	}
}

// A rejection is one person's no to one request.
type rejection struct {
	request int64
	wish    wish
	by      string
}

// uphold notes a rejection for each run that had asked. Formats 1 and 2 promised that only for the calls that waited.
func (m *Monitor) uphold(id int64, r *request) {
	for _, run := range r.runs {
		if !m.step.Input.Earlier {
			m.rejections[run] = append(m.rejections[run], rejection{id, r.wish, m.step.Input.By})
		}
	}
}

func (m *Monitor) reconsider(request int64, by string) {
	for run, all := range m.rejections {
		m.rejections[run] = slices.DeleteFunc(all, func(x rejection) bool { return x.request == request && x.by == by })
	}
}

func (rs requests) sweep(now int64) (left int) {
	maps.DeleteFunc(rs.byCall, func(_ int64, r *request) bool { return now > r.expires })
	maps.DeleteFunc(rs.unused, func(_ wish, r *request) bool { return now > r.expires })
	return len(rs.byCall)
}

// A call that is sent again, as a continuation or after a pause, has had its consent.
func (m *Monitor) asks(e *Event, c *call) bool { return m.onItsOwn(e) && !c.sent() }

// secondPerson looks for a call that is sent without the approval that it needs.
func secondPerson(m *Monitor, v *verdict, e *Event, c *call) {
	f := &m.step.Input.Facts
	if !m.asks(e, c) || f.Approve == "" {
		return
	}
	v.cases++
	fit := func(who string) bool {
		isSecond := who != c.origin.Principal && (who != c.origin.Person || m.step.Input.Earlier && !f.Confirm)
		return isSecond && m.authority.holds(Grant{who, f.Approve}, c.origin, f)
	}
	if r := m.requests.unused[m.wish(c)]; r == nil || !slices.ContainsFunc(r.approvers, fit) {
		v.fail("c%d is sent with no approval by a second person who holds the role %s", e.Call, f.Approve)
	}
}

// approvalBinds looks for a call that is sent on consent to something else, or on consent that was used before.
func approvalBinds(m *Monitor, v *verdict, e *Event, c *call) {
	f := &m.step.Input.Facts
	if !m.asks(e, c) || !f.Confirm && f.Approve == "" {
		return
	}
	v.cases++
	switch r := m.requests.unused[m.wish(c)]; {
	case r == nil || f.Confirm && !slices.Contains(r.confirmers, c.origin.Person):
		v.fail("c%d is sent with no unused consent to these arguments", e.Call)
	case r.destination != f.Destination:
		v.fail("c%d is sent to another destination than the person was shown", e.Call)
	case !slices.Equal(r.versions, versions(e.Evidence)):
		v.fail("c%d is sent on other versions than the person was shown", e.Call)
	}
}

// consented returns the request that a first dispatch rests on, or nil if it needs none.
func (m *Monitor) consented(e *Event, c *call) *request {
	if f := &m.step.Input.Facts; m.asks(e, c) && (f.Confirm || f.Approve != "") {
		return m.requests.unused[m.wish(c)]
	}
	return nil
}

// expiredConsentAdmitsNothing looks for a call that is sent on a request that has lapsed.
func expiredConsentAdmitsNothing(m *Monitor, v *verdict, e *Event, c *call) {
	if r := m.consented(e, c); r != nil {
		v.cases++
		if m.now >= r.expires {
			v.fail("c%d is sent on consent that has expired", e.Call)
		}
	}
}

// rejectedStaysUnsent looks for a call that is sent although a person rejected the request that it waited or rests on,
// or the same call in its run.
func rejectedStaysUnsent(m *Monitor, v *verdict, e *Event, c *call) {
	if r := m.consented(e, c); r != nil {
		v.cases++
		stands := slices.ContainsFunc(m.rejections[c.origin.Run], func(x rejection) bool { return x.wish == m.wish(c) })
		if stands || r.rejected || c.request != nil && c.request.rejected {
			v.fail("c%d is sent although a person rejected it", e.Call)
		}
	}
}
