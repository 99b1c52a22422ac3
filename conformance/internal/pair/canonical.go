package pair

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// Canonical returns v with its sets in order, and nil for whatever is empty.
func Canonical(v core.View) core.View {
	v.Disabled = sorted(v.Disabled, cmp.Compare)
	v.Seeds = sorted(v.Seeds, func(a, b core.Seed) int { return cmp.Or(cmp.Compare(a.Policy, b.Policy), byGrant(a.Grant, b.Grant)) })
	v.Overrides = sorted(v.Overrides, func(a, b core.Override) int { return byGrant(a.Grant, b.Grant) })
	v.Handles = sorted(v.Handles, func(a, b core.HandleState) int { return byHandle(a.Evidence, b.Evidence) })
	v.Calls = sorted(v.Calls, func(a, b core.Call) int { return cmp.Compare(a.ID, b.ID) })
	for i, c := range v.Calls {
		v.Calls[i] = canonicalCall(c)
	}
	v.Requests = sorted(v.Requests, func(a, b core.Request) int { return cmp.Compare(a.ID, b.ID) })
	for i, r := range v.Requests {
		v.Requests[i].Calls = sorted(r.Calls, cmp.Compare)
		v.Requests[i].Joined = sorted(r.Joined, cmp.Compare)
	}
	v.Rejections = sorted(v.Rejections, func(a, b core.Rejection) int {
		return cmp.Or(cmp.Compare(a.Request, b.Request), cmp.Compare(a.Run, b.Run))
	})
	for i, x := range v.Rejections {
		v.Rejections[i].Calls = sorted(x.Calls, cmp.Compare)
	}
	v.Charges = sorted(v.Charges, func(a, b core.Charge) int { return cmp.Or(cmp.Compare(a.Call, b.Call), cmp.Compare(a.Key, b.Key)) })
	v.Walks = sorted(v.Walks, func(a, b core.Walk) int { return cmp.Compare(a.Run, b.Run) })
	v.Precedents = sorted(v.Precedents, func(a, b core.Precedent) int {
		return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Call, b.Call))
	})
	v.Streaks = sorted(v.Streaks, func(a, b core.Streak) int { return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Tool, b.Tool)) })
	return v
}

func canonicalCall(c core.Call) core.Call {
	c.Writes = sorted(c.Writes, byRecord)
	c.Crossed = sorted(c.Crossed, byRecord)
	c.Seen = sorted(c.Seen, bySighting)
	c.Left = sorted(c.Left, bySighting)
	if len(c.Basis) == 0 {
		c.Basis = nil
	}
	return c
}

func sorted[T any](set []T, order func(a, b T) int) []T {
	if len(set) == 0 {
		return nil
	}
	set = slices.Clone(set)
	slices.SortFunc(set, order)
	return set
}

func byGrant(a, b core.Grant) int {
	return cmp.Or(cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Role, b.Role))
}

func byHandle(a, b core.Evidence) int {
	return cmp.Or(cmp.Compare(a.Handle.Call, b.Handle.Call), cmp.Compare(a.Handle.Index, b.Handle.Index))
}

func bySighting(a, b core.Sighting) int {
	return cmp.Or(byRecord(a.Record, b.Record),
		cmp.Compare(a.Version.Source, b.Version.Source), cmp.Compare(a.Version.Value, b.Version.Value))
}

func byRecord(a, b core.Record) int {
	return cmp.Or(cmp.Compare(a.Policy, b.Policy), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID))
}
