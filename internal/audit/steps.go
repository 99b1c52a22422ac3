package audit

import (
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/monitor"
	"github.com/interlock-gate/interlock/trace"
)

// Observed copies a step into the monitors' own types. It judges nothing.
func Observed(s trace.Step) *monitor.Step {
	cmd := &s.Command
	return &monitor.Step{Seq: s.Seq, Events: each(s.Events, event), Input: monitor.Input{
		Op: string(cmd.Op), Time: int64(cmd.Time), Call: int64(cmd.Call), Origin: origin(cmd.Origin), Facts: observedFacts(&cmd.Facts),
		Reply: string(cmd.Reply), Target: string(cmd.Target), Found: each(cmd.Found, sighting), Empty: cmd.Empty,
		Edition: string(cmd.Edition), Replaces: string(cmd.Replaces), By: string(cmd.By), Role: string(cmd.Role), LetFinish: cmd.LetFinish,
		Force: cmd.Force, Unheard: cmd.Unheard, Earlier: cmd.Earlier,
		Grants: each(cmd.Grants, grant),
	}}
}

func grant(g core.Grant) monitor.Grant {
	return monitor.Grant{Principal: string(g.Principal), Role: string(g.Role)}
}

func each[A, B any](all []A, convert func(A) B) []B {
	converted := make([]B, len(all))
	for i, a := range all {
		converted[i] = convert(a)
	}
	return converted
}

func texts[T ~string](all []T) []string { return each(all, func(x T) string { return string(x) }) }

func event(e core.Event) monitor.Event {
	return monitor.Event{
		Kind: string(e.Kind), Call: int64(e.Call), Related: int64(e.Related), Origin: origin(e.Origin),
		Outcome: string(e.Outcome), Target: string(e.Target), Reason: string(e.Reason), Result: string(e.Result), By: string(e.By),
		Evidence: each(e.Evidence, evidence), Withheld: each(e.Withheld, evidence), Contradicts: e.Contradicts,
	}
}

func origin(o core.Origin) monitor.Origin {
	return monitor.Origin{
		Policy: string(o.Policy), Run: string(o.Run), Principal: string(o.Principal),
		Person: string(o.Person), Tool: string(o.Tool), Case: o.Case,
	}
}

func observedFacts(f *core.Facts) monitor.Facts {
	t := &f.Terms
	return monitor.Facts{
		Fingerprint: string(t.Fingerprint), Destination: string(t.Destination), Edition: string(t.Edition),
		Roles: [2][]string{texts(t.Roles), texts(t.CaseRoles)}, Confirm: f.Confirm, Approve: string(f.Approve),
		Objectionable: f.Unlisted || f.Irreversible || f.Objection != "", Unmet: f.Unmet, Faulty: f.Fault != "", Shadow: f.Shadow,
		Effect: t.Effect, Reported: t.Reported, Idempotent: f.Idempotent, Once: t.Once, Compensable: t.Compensable,
		Readers: texts(t.Readers), NotAfter: texts(f.NotAfter), Precedent: string(t.Precedent),
		Ceiling: int64(t.Ceiling), HandleTTL: int64(t.HandleTTL), Keep: int64(t.Keep),
		ApprovalTTL: int64(f.ApprovalTTL), ActsWithin: int64(f.ActsWithin),
		Needs: each(f.Needs, func(n core.Need) monitor.Need {
			return monitor.Need{Record: record(n.Record), Write: n.Write, Recheck: n.Recheck, MayCreate: n.MayCreate, From: handle(n.From)}
		}),
		Steps: each(t.Steps, func(e core.Edge) monitor.Edge { return monitor.Edge{From: string(e.From), To: string(e.To)} }),
		Limits: each(f.Limits, func(l core.Limit) monitor.Limit {
			return monitor.Limit{
				Key: string(l.Key), Former: texts(l.Former), PerRun: l.PerRun,
				Amount: int64(l.Amount), Max: int64(l.Max), Window: int64(l.Window),
			}
		}),
	}
}

func record(r core.Record) monitor.Record {
	return monitor.Record{Policy: string(r.Policy), Kind: string(r.Kind), ID: string(r.ID)}
}

func sighting(x core.Sighting) monitor.Sighting {
	return monitor.Sighting{Record: record(x.Record), Source: string(x.Version.Source), Version: x.Version.Value}
}

func handle(h core.Handle) monitor.Handle { return monitor.Handle{Call: int64(h.Call), Index: h.Index} }

func evidence(e core.Evidence) monitor.Evidence {
	return monitor.Evidence{Handle: handle(e.Handle), Sighting: sighting(e.Sighting)}
}
