package audit

import (
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/monitor"
)

// ObservedBase copies the state after some events into the monitors' own types. It judges nothing.
func ObservedBase(events int64, v core.View) *monitor.Base {
	b := &monitor.Base{
		Events: events, Now: int64(v.Now), Halted: v.Halted, Disabled: texts(v.Disabled),
		First: map[string][]monitor.Grant{}, Acts: map[monitor.Grant]bool{}, Stages: map[string]string{}, Masked: map[string][]string{},
		Reads: each(v.Handles, baseRead), Calls: each(v.Calls, baseCall), Requests: each(v.Requests, baseRequest),
		Charges: each(v.Charges, baseCharge), Rejections: each(v.Rejections, baseRejection),
		Precedents: each(v.Precedents, func(p core.Precedent) monitor.BasePrecedent {
			return monitor.BasePrecedent{Run: string(p.Run), Tool: string(p.Tool), Call: int64(p.Call)}
		}),
	}
	for _, seed := range v.Seeds {
		b.First[string(seed.Policy)] = append(b.First[string(seed.Policy)], grant(seed.Grant))
	}
	for _, o := range v.Overrides {
		b.Acts[grant(o.Grant)] = o.Held
	}
	for _, w := range v.Walks {
		b.Stages[string(w.Run)] = string(w.Stage)
	}
	for _, s := range v.Streaks {
		if s.Masked {
			b.Masked[string(s.Run)] = append(b.Masked[string(s.Run)], string(s.Tool))
		}
	}
	return b
}

func baseRead(h core.HandleState) monitor.BaseRead {
	return monitor.BaseRead{
		Evidence: evidence(h.Evidence), Run: string(h.Run), Expires: int64(h.Expires),
		Reported: h.Reported, Spent: h.Status == core.StatusSpent, Stale: h.Status == core.StatusStale,
	}
}

func baseCall(c core.Call) monitor.BaseCall {
	b := monitor.BaseCall{
		ID: int64(c.ID), Origin: origin(c.Origin), Facts: observedFacts(&core.Facts{Terms: c.Terms}),
		Phase: string(c.Phase), Outcome: string(c.Outcome), Target: string(c.Target),
		Deadline: int64(c.Deadline), Fresh: int64(c.Fresh), Lifts: int64(c.Lifts),
		Writes: each(c.Writes, record), Spent: each(c.Spent, evidence),
		Sent: c.Sent, Answered: c.Answered, Lifted: c.Lifted, Untold: c.Untold, Continued: c.Continued, Rewritten: c.Rewritten,
		Forced: c.Forced, Undo: string(c.Undo),
		Request: int64(c.Request), Twin: int64(c.Twin), Continues: int64(c.Continues), UndoCall: int64(c.UndoCall),
	}
	if len(c.Basis) > 0 {
		b.Basis = each(c.Basis, sighting)
	}
	return b
}

func baseRequest(r core.Request) monitor.BaseRequest {
	return monitor.BaseRequest{
		ID: int64(r.ID), Origin: origin(r.Origin), Fingerprint: string(r.Fingerprint), Destination: string(r.Destination),
		Approver: string(r.Consent.Approver), Versions: each(r.Versions, sighting),
		Confirmed: r.Consent.Confirmed, Rejected: r.Rejected, Expires: int64(r.Expires), Joined: texts(r.Joined),
	}
}

func baseRejection(x core.Rejection) monitor.BaseRejection {
	return monitor.BaseRejection{
		Request: int64(x.Request), Origin: origin(x.Origin), Run: string(x.Run), Fingerprint: string(x.Fingerprint), By: string(x.By),
	}
}

func baseCharge(x core.Charge) monitor.BaseCharge {
	return monitor.BaseCharge{
		Call: int64(x.Call), Key: string(x.Key), Run: string(x.Run),
		Amount: int64(x.Amount), Window: int64(x.Window), Expires: int64(x.Expires), Released: x.Released,
	}
}
