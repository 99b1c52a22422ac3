// Package monitor checks the safety invariants on a ledger's events.
//
// Replay shows that a gate decided as the model does, which proves nothing if
// both have the same mistake. A monitor does not decide: it is written from one
// invariant's sentence, and looks only for a breach of it. The package imports
// nothing of core or the model, and a test sees to that.
package monitor

import (
	"fmt"
	"maps"
	"slices"
)

// Violation is an event that breaks an invariant.
type Violation struct {
	Invariant string
	Seq       int64
	Why       string
}

func (v *Violation) Error() string {
	return fmt.Sprintf("event %d breaks %s: %s", v.Seq, v.Invariant, v.Why)
}

// Count says how many cases of an invariant a ledger has held.
type Count struct {
	Invariant string `json:"invariant"`
	Cases     int    `json:"cases"`
	// Of says what a case is.
	Of string `json:"of"`
}

// A check looks at one event of the call c, which is as it was before that event.
type check func(m *Monitor, v *verdict, e *Event, c *call)

// A verdict gathers what one check finds.
type verdict struct {
	cases int
	why   string
}

func (v *verdict) fail(format string, args ...any) {
	if v.why == "" {
		v.why = fmt.Sprintf(format, args...)
	}
}

// A send that the ledger lacks leaves no event, so LoggedBeforeSent has no monitor.
var monitors = []struct {
	invariant, of string
	check         check
}{
	{"OnlyShadowMarks", "dispatches", onlyShadowMarks},
	{"EvidenceBeforeWrite", "records that a dispatch needed", evidenceBeforeWrite},
	{"RightRecord", "handles cited", rightRecord},
	{"SameRun", "handles cited", sameRun},
	{"SingleUse", "handles spent, and continuations", singleUse},
	{"NoStaleWrite", "reads that a dispatch rested on", noStaleWrite},
	{"RecheckedBeforeSent", "records that needed a recheck", recheckedBeforeSent},
	{"ExpiredAdmitsNothing", "reads that a dispatch rested on", expiredAdmitsNothing},
	{"AtMostOnce", "effects that a retry must not repeat", atMostOnce},
	{"CheckedAtDispatch", "dispatches and rechecks", checkedAtDispatch},
	{"ForbiddenStaysUnsent", "dispatches", forbiddenStaysUnsent},
	{"MaskedStaysUnsent", "enforced dispatches", maskedStaysUnsent},
	{"HaltEndsAll", "calls that were open at a halt", haltEndsAll},
	{"SecondPerson", "approved dispatches", secondPerson},
	{"ApprovalBinds", "confirmed or approved dispatches", approvalBinds},
	{"ExpiredConsentAdmitsNothing", "confirmed or approved dispatches", expiredConsentAdmitsNothing},
	{"RejectedStaysUnsent", "confirmed or approved dispatches", rejectedStaysUnsent},
	{"WithinLimits", "charges", withinLimits},
	{"WorkflowRespected", "steps", workflowRespected},
	{"ClaimsHold", "claims that a dispatch had to keep", claimsHold},
	{"RevokedRunsNothing", "open calls that lost their role", revokedRunsNothing},
	{"StoppedMeansStopped", "calls recorded as stopped or not sent", stoppedMeansStopped},
	{"LateIsNeverSuccess", "outcomes and settlements", lateIsNeverSuccess},
	{"CompensationHonest", "compensations sent or acknowledged", compensationHonest},
	{"RewrittenNeedsForce", "records of a compensation", rewrittenNeedsForce},
	{"EveryAttemptRecorded", "attempts", everyAttemptRecorded},
	{"MaskingRecorded", "calls of a masked tool", maskingRecorded},
}

// Monitor follows one ledger from its first event, or from a base.
type Monitor struct {
	step *Step
	// seq is the number of the event in hand, and now the latest time so far.
	seq, now int64
	// applies says that the gate did not deny the step's input.
	applies bool

	calls, open map[int64]*call
	reads       map[Handle]*read
	records     map[Record]*history
	requests    requests
	rejections  map[string][]rejection // by run
	authority   authority
	budgets     map[string]map[string]*budget // by run, which is empty for a principal's, and by key
	runs        map[string]*run
	owed        map[wish][]*call

	verdicts []verdict
	// horizon is the longest that a read's start can lie before the use of its handle.
	horizon    int64
	untilSweep int
}

// New returns the monitor of an empty ledger.
func New() *Monitor {
	return &Monitor{
		calls: map[int64]*call{}, open: map[int64]*call{}, reads: map[Handle]*read{}, records: map[Record]*history{},
		requests: newRequests(), authority: newAuthority(), budgets: map[string]map[string]*budget{}, runs: map[string]*run{},
		owed: map[wish][]*call{}, rejections: map[string][]rejection{}, verdicts: make([]verdict, len(monitors)),
	}
}

// Step checks the next step. Its error is a *Violation.
func (m *Monitor) Step(s *Step) error {
	m.step, m.now = s, max(m.now, s.Input.Time)
	m.applies = !slices.ContainsFunc(s.Events, func(e Event) bool { return e.Kind == "denied" })
	m.hear()
	for i := range s.Events {
		e := &s.Events[i]
		m.seq = s.Seq + int64(i)
		if e.Kind == "started" {
			m.start()
		}
		if e.Kind == "restored" {
			m.restore()
		}
		m.authority.note(&s.Input, e)
		c := m.callOf(e)
		for n := range monitors {
			v := &m.verdicts[n]
			monitors[n].check(m, v, e, c)
			if v.why != "" {
				return &Violation{monitors[n].invariant, m.seq, v.why}
			}
		}
		m.note(e, c)
	}
	m.untilSweep--
	if m.untilSweep < 0 {
		m.sweep()
	}
	return nil
}

// restore takes the word that events were lost. No read and no consent from before holds any more, and any record may have changed.
func (m *Monitor) restore() {
	m.authority.halted = true
	m.requests = newRequests()
	for _, r := range m.reads {
		r.stale = true
	}
	for _, c := range m.calls {
		c.rewritten = c.rewritten || c.sent()
	}
}

// Counts returns the cases checked so far, by invariant.
func (m *Monitor) Counts() (counts []Count) {
	for n, v := range m.verdicts {
		counts = append(counts, Count{monitors[n].invariant, v.cases, monitors[n].of})
	}
	return counts
}

// sweep forgets what has run out, so that memory follows what is alive and not the ledger's length.
func (m *Monitor) sweep() {
	maps.DeleteFunc(m.calls, func(_ int64, c *call) bool { return c.forgettable(m.now) })
	maps.DeleteFunc(m.reads, func(_ Handle, r *read) bool { return m.now > r.expires })
	oldest := m.oldestStart()
	maps.DeleteFunc(m.records, func(_ Record, h *history) bool {
		return len(h.writing) == 0 && (m.now-h.latest > m.horizon || h.seq < oldest)
	})
	left := len(m.calls) + len(m.reads) + len(m.records) + m.requests.sweep(m.now) + m.sweepOwed()
	for _, budgets := range m.budgets {
		for _, b := range budgets {
			left += 1 + b.expire(m.now)
		}
	}
	m.untilSweep = 2*left + 16
}

// oldestStart returns the first event of all that a read or a call which is still remembered could be compared with.
func (m *Monitor) oldestStart() int64 {
	oldest := m.seq
	for _, r := range m.reads {
		oldest = min(oldest, r.began)
	}
	for _, c := range m.calls {
		oldest = min(oldest, c.id)
	}
	return oldest
}
