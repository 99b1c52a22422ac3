package monitor

import (
	"cmp"
	"math"
	"slices"
)

// Base is what was alive after the last archived event. The monitors take it on trust, as a signed event vouches for
// it, and judge the events that follow as they would from the first. It does not say what happened to a record while
// one of its calls was under way, so a read that spans the base is given the benefit of that doubt.
type Base struct {
	// Events is the number of the last archived event.
	Events, Now int64
	Halted      bool
	Disabled    []string
	// First has the first grants by policy or edition, and Acts what operators have granted or revoked.
	First map[string][]Grant
	Acts  map[Grant]bool

	Reads      []BaseRead
	Calls      []BaseCall
	Requests   []BaseRequest
	Rejections []BaseRejection
	Charges    []BaseCharge
	Stages     map[string]string // by run
	Masked     map[string][]string
	Precedents []BasePrecedent
}

// BaseRead is a handle that was remembered.
type BaseRead struct {
	Evidence               Evidence
	Run                    string
	Expires                int64
	Reported, Spent, Stale bool
}

// BaseCall is a call that was under way, or still mattered.
type BaseCall struct {
	ID     int64
	Origin Origin
	Facts  Facts
	// Phase is "checking", "waiting", "running", "paused" or "ended", and Deadline is when that ends.
	Phase, Outcome, Target string
	Deadline, Fresh, Lifts int64
	Writes                 []Record
	Spent                  []Evidence
	Basis                  []Sighting

	Sent, Answered, Lifted, Untold, Continued, Rewritten, Forced bool
	// Undo is "requested", "sent" or "acknowledged", or empty.
	Undo                               string
	Request, Twin, Continues, UndoCall int64
}

// BaseRequest is an open question to people.
type BaseRequest struct {
	ID                                 int64
	Origin                             Origin
	Fingerprint, Destination, Approver string
	Versions                           []Sighting
	Confirmed, Rejected                bool
	Expires                            int64
	Joined                             []string
}

// BaseRejection is a person's no to a request, as it stands for one run.
type BaseRejection struct {
	Request              int64
	Origin               Origin
	Run, Fingerprint, By string
}

// BaseCharge is a call's share of a limit.
type BaseCharge struct {
	Call                    int64
	Key, Run                string
	Amount, Window, Expires int64
	Released                bool
}

// BasePrecedent says that a run has called a tool which a claim names.
type BasePrecedent struct {
	Run, Tool string
	Call      int64
}

// From returns the monitor of a ledger that goes on from a base.
func From(b *Base) *Monitor {
	m := New()
	m.seq, m.now = b.Events, b.Now
	m.authority.halted = b.Halted
	m.authority.first, m.authority.acts = b.First, b.Acts
	for _, tool := range b.Disabled {
		m.authority.disabled[tool] = true
	}
	for name, stage := range b.Stages {
		m.run(name).stage = stage
	}
	for name, tools := range b.Masked {
		m.run(name).masked = tools
	}
	for _, r := range b.Reads {
		m.takeRead(r)
	}
	for _, r := range b.Requests {
		m.takeRequest(r)
	}
	for _, x := range b.Rejections {
		refused := wish{x.Origin.Principal, x.Origin.Person, x.Fingerprint}
		m.rejections[x.Run] = append(m.rejections[x.Run], rejection{x.Request, refused, x.By})
	}
	for i := range b.Calls {
		m.takeCall(&b.Calls[i])
	}
	m.takeUndos(b.Calls)
	for _, x := range b.Charges {
		m.takeCharge(x)
	}
	for _, p := range b.Precedents {
		m.run(p.Run).precedents[p.Tool] = append(m.run(p.Run).precedents[p.Tool], m.callOf(&Event{Call: p.Call}))
	}
	return m
}

// archivedCall stands for a call that is no longer known.
const archivedCall = -1

func (m *Monitor) takeRead(b BaseRead) {
	r := &read{saw: b.Evidence.Sighting, run: b.Run, reported: b.Reported, began: m.seq, expires: b.Expires, stale: b.Stale}
	if b.Spent {
		r.spentBy = archivedCall
	}
	m.reads[b.Evidence.Handle] = r
	m.horizon = max(m.horizon, b.Expires-m.now)
}

func (m *Monitor) takeRequest(b BaseRequest) {
	r := &request{destination: b.Destination, versions: b.Versions, expires: b.Expires, rejected: b.Rejected}
	if b.Confirmed {
		r.confirmers = []string{b.Origin.Person}
	}
	if b.Approver != "" {
		r.approvers = []string{b.Approver}
	}
	m.requests.byCall[b.ID] = r
	r.wish, r.runs = wish{b.Origin.Principal, b.Origin.Person, b.Fingerprint}, append(b.Joined, b.Origin.Run)
	m.requests.unused[r.wish] = r
}

var newsOfPhase = map[string]string{
	"checking": "rechecking", "waiting": "held", "running": "dispatched", "paused": "paused", "ended": "ended",
}

func (m *Monitor) takeCall(b *BaseCall) {
	c := &call{
		id: b.ID, origin: b.Origin, facts: b.Facts, news: newsOfPhase[b.Phase], rechecked: m.seq, due: b.Deadline,
		cited: b.Spent, writes: b.Writes, earlier: b.Basis == nil, lifts: b.Lifts, lifted: b.Lifted, overtakenBy: b.Twin,
		request: m.requests.byCall[b.Request], outcome: b.Outcome, target: b.Target, continued: b.Continued,
		continuing: b.Continues != 0, requested: b.Undo == "requested", forced: b.Forced, rewritten: b.Rewritten,
		undos: new([]*call), keep: b.Facts.Keep, last: m.now,
	}
	m.calls[c.id] = c
	if b.Phase != "ended" {
		m.open[c.id] = c
	}
	if !b.Sent {
		return
	}

	c.began = m.seq
	c.acting = b.Phase == "running" || b.Target == "unknown" && !b.Answered
	c.steps = b.Facts.Steps
	if b.Target == "executed" || b.Target == "stopped" {
		c.word = b.Target
	}
	if b.Untold {
		c.unheardUntil = b.Deadline
	}
	m.takeBasis(c, b)
	m.horizon = max(m.horizon, b.Facts.Ceiling+b.Facts.HandleTTL)
	if c.acting && !c.lifted {
		m.hold(c)
	}
	if c.acting && c.facts.Effect && len(c.steps) > 0 {
		m.run(c.origin.Run).stepping = append(m.run(c.origin.Run).stepping, c)
	}
	if c.facts.Once && c.facts.Effect && c.owes(m.now) {
		m.owed[c.wish()] = append(m.owed[c.wish()], c)
	}
}

// takeBasis gives a call the reads that it was sent on.
func (m *Monitor) takeBasis(c *call, b *BaseCall) {
	for _, x := range b.Spent {
		if r := m.reads[x.Handle]; r != nil && !b.Continued {
			r.spentBy = c.id
		}
	}
	for _, x := range b.Basis {
		r := &read{saw: x, expires: cmp.Or(b.Fresh, math.MaxInt64)}
		if i := slices.IndexFunc(b.Spent, func(e Evidence) bool { return e.Sighting == x }); i >= 0 && m.reads[b.Spent[i].Handle] != nil {
			r.expires = max(b.Fresh, m.reads[b.Spent[i].Handle].expires)
		}
		c.basis = append(c.basis, r)
	}
}

// takeUndos gives each call the compensation that was sent for it.
func (m *Monitor) takeUndos(calls []BaseCall) {
	for _, b := range calls {
		if b.Undo == "sent" || b.Undo == "acknowledged" {
			*m.calls[b.ID].undos = []*call{m.callOf(&Event{Call: b.UndoCall})}
		}
	}
}

func (m *Monitor) takeCharge(b BaseCharge) {
	owner := &call{origin: Origin{Run: b.Run}}
	x := &charge{of: m.budget(owner, Limit{PerRun: true}, b.Key), amount: b.Amount, expires: b.Expires}
	x.count(!b.Released)
	if b.Expires != 0 {
		x.of.windows = append(x.of.windows, x)
	} else {
		x.window = b.Window
	}
	if c := m.calls[b.Call]; c != nil {
		c.charges = append(c.charges, x)
	}
}
