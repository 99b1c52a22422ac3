package pair

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// Audit compares the two states, and then holds core's read-only queries, as a
// runtime would ask them before cmd, to the model's state.
func (p *Pair) Audit(cmd core.Command) error {
	v, err := p.View()
	if err != nil {
		return err
	}
	var open, sent []core.Call
	var named core.Call
	kept, charged := map[string]int{}, map[core.LimitKey]int{}
	for _, x := range v.Charges {
		charged[x.Key]++
	}
	for _, c := range v.Calls {
		c.Crossed, c.Seen = nil, nil // which only the view has
		owner, _ := path.Split(string(c.Origin.Run))
		kept[owner]++
		doubt := c.Terms.Effect && !c.Answered && c.Target == core.TargetUnknown
		if c.Phase != core.PhaseEnded || doubt || c.Undo == core.UndoRequested {
			open = append(open, c)
			if c.Sent {
				sent = append(sent, c)
			}
		}
		if c.ID == cmd.Call {
			named = c
		}
	}
	var stage core.Stage
	for _, w := range v.Walks {
		if w.Run == cmd.Origin.Run {
			stage = w.Stage
		}
	}
	owners, reads := map[string]int{}, map[core.CallID]core.RunID{}
	for _, h := range v.Handles {
		owner, _ := path.Split(string(h.Run))
		owners[owner]++
		reads[h.Evidence.Handle.Call] = h.Run
	}
	s := p.Core
	calls, handles, requests := s.Load()
	remembered, charges := s.Piles()
	got, known := s.Call(cmd.Call)
	return errors.Join(
		Differ("Now", v.Now, s.Now()),
		Differ("Load", [3]int{len(open), len(v.Handles), len(v.Requests)}, [3]int{calls, handles, requests}),
		Differ("Owners", owners, maps.Collect(s.Owners())),
		Differ("Reads", reads, s.Reads()),
		Differ("Kept", kept, maps.Collect(s.Kept())),
		Differ("Charged", charged, maps.Collect(s.Charged())),
		Differ("Piles", [2]int{len(v.Calls), len(v.Charges)}, [2]int{remembered, charges}),
		Differ("Disabled", slices.Contains(v.Disabled, cmd.Origin.Tool), s.Disabled(cmd.Origin.Tool)),
		Differ("Halted", v.Halted, s.Halted()),
		Differ("Untold", firstUntold(v, cmd), s.Untold(cmd.Origin, cmd.Facts.Terms.Fingerprint)),
		Differ("Stage", stage, s.Stage(cmd.Origin.Run)),
		Differ("Call", named, canonicalCall(got)),
		Differ("Call is known", named.ID != 0, known),
		Differ("Open is in order", true,
			slices.IsSortedFunc(s.Open(func(*core.Call) bool { return true }), func(a, b core.Call) int { return int(a.ID - b.ID) })),
		Differ("Open", sent, Canonical(core.View{Calls: s.Open(func(c *core.Call) bool { return c.Sent })}).Calls),
		Differ("Calls", sent, Canonical(core.View{Calls: s.Calls(func(c *core.Call) bool {
			return slices.ContainsFunc(sent, func(x core.Call) bool { return x.ID == c.ID })
		})}).Calls),
		Differ("Due", len(core.Restore(v).Step(core.Command{Op: core.OpTick, Time: max(v.Now, cmd.Time)})) > 1,
			s.Due(max(v.Now, cmd.Time))),
		Differ("Forgets", false, forgets(v, cmd.Time) && !s.Forgets(max(v.Now, cmd.Time))),
		p.auditCitable(v, cmd, named),
		p.auditLatest(v),
	)
}

// auditLatest asks for each handle's run, record and status. The answer must be a handle with those.
func (p *Pair) auditLatest(v core.View) error {
	for _, h := range v.Handles {
		latest, _ := p.Core.Latest(h.Run, h.Evidence.Sighting.Record, h.Status)
		alike := func(other core.HandleState) bool {
			return other.Evidence == latest && other.Run == h.Run && other.Status == h.Status &&
				latest.Sighting.Record == h.Evidence.Sighting.Record
		}
		if !slices.ContainsFunc(v.Handles, alike) {
			return fmt.Errorf("the latest handle like %+v is %+v", h, latest)
		}
	}
	return nil
}

// forgets reports whether a handle, a request or a charge has run out by a time.
func forgets(v core.View, at core.Time) bool {
	return slices.ContainsFunc(v.Handles, func(h core.HandleState) bool { return v.Now < h.Forget && h.Forget <= at }) ||
		slices.ContainsFunc(v.Requests, func(r core.Request) bool { return v.Now < r.Expires && r.Expires <= at }) ||
		slices.ContainsFunc(v.Charges, func(x core.Charge) bool { return v.Now < x.Expires && x.Expires <= at })
}

func firstUntold(v core.View, cmd core.Command) core.CallID {
	for _, c := range v.Calls {
		if c.Untold && c.Terms.Fingerprint == cmd.Facts.Terms.Fingerprint &&
			c.Origin.Principal == cmd.Origin.Principal && c.Origin.Person == cmd.Origin.Person {
			return c.ID
		}
	}
	return 0
}

// auditCitable leaves out calls that were sent before, which may also cite what they spent.
func (p *Pair) auditCitable(v core.View, cmd core.Command, named core.Call) error {
	if len(cmd.Facts.Needs) == 0 || named.Sent {
		return nil
	}
	run := cmd.Origin.Run
	record := cmd.Facts.Needs[0].Record
	if named.ID != 0 {
		run = named.Origin.Run
	}
	var want []core.Evidence
	for _, h := range v.Handles {
		if h.Run == run && h.Evidence.Sighting.Record == record && h.Status == core.StatusValid && max(v.Now, cmd.Time) < h.Expires &&
			(!h.Reported || cmd.Facts.Terms.Reported) &&
			(cmd.Facts.Receipts || slices.Contains(cmd.Facts.Offered, h.Evidence.Handle)) {
			want = append(want, h.Evidence)
		}
	}
	for range p.Core.Citable(&cmd, record) {
		break // an iterator that goes on after this panics
	}
	return Differ("Citable", want, slices.Compact(sorted(slices.Collect(p.Core.Citable(&cmd, record)), byHandle)))
}
