package facts_test

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
)

// stock is a state that holds one resource. The real limits are reached in package e2e.
type stock struct {
	calls    []core.Call
	requests []core.Request
	handles  map[string]int
	kept     map[string]int
	charges  map[core.LimitKey]int
}

func (s *stock) add(r policy.Resource, p core.PolicyName, who core.Principal, n int) *stock {
	origin := core.Origin{Policy: p, Principal: who}
	switch r {
	case policy.Calls:
		s.calls = append(s.calls, slices.Repeat([]core.Call{{Origin: origin, Phase: core.PhaseRunning}}, n)...)
	case policy.Doubts:
		doubt := core.Call{Origin: origin, Phase: core.PhaseEnded, Target: core.TargetUnknown, Terms: core.Terms{Effect: true}}
		s.calls = append(s.calls, slices.Repeat([]core.Call{doubt}, n)...)
	case policy.Requests:
		s.requests = append(s.requests, slices.Repeat([]core.Request{{ID: 1, Origin: origin}}, n)...)
	case policy.Handles:
		if s.handles == nil {
			s.handles = map[string]int{}
		}
		s.handles[facts.Owner(p, who)] += n
	}
	return s
}

func (s *stock) Open(match func(*core.Call) bool) []core.Call {
	return slices.DeleteFunc(slices.Clone(s.calls), func(c core.Call) bool { return !match(&c) })
}

func (s *stock) Requests() []core.Request       { return s.requests }
func (s *stock) Owners() iter.Seq2[string, int] { return maps.All(s.handles) }

func (s *stock) Kept() iter.Seq2[string, int]           { return maps.All(s.kept) }
func (s *stock) Charged() iter.Seq2[core.LimitKey, int] { return maps.All(s.charges) }

func (s *stock) Piles() (calls, charges int) {
	for _, n := range s.kept {
		calls += n
	}
	for _, n := range s.charges {
		charges += n
	}
	return calls, charges
}

func (s *stock) Load() (calls, handles, requests int) {
	for _, n := range s.handles {
		handles += n
	}
	return len(s.calls), handles, len(s.requests)
}

func standing(short facts.Shortage) facts.Standing {
	switch short.Resource {
	case policy.Doubts:
		return facts.Standing{NoWrite: short}
	case policy.Requests:
		return facts.Standing{NoRequest: short}
	default:
		return facts.Standing{NoRoom: short}
	}
}

func TestSharesAndCapacities(t *testing.T) {
	w := newWorld(t,
		"t: {confirm: true, reads: {record: row, id: result.id}}\nshares: {calls: 100, doubts: 200, handles: 10000, requests: 300}")
	for r, share := range map[policy.Resource]int{policy.Calls: 100, policy.Doubts: 200, policy.Handles: 10_000, policy.Requests: 300} {
		full, reserve := r.Capacity(), r.Capacity()/64
		own, ledger := facts.Shortage{Resource: r}, facts.Shortage{Resource: r, Ledger: true}
		for _, c := range []struct {
			own, neighbour, elsewhere int
			want                      facts.Shortage
		}{
			{own: share - 1, neighbour: share, elsewhere: share},
			{own: share, want: own},
			{own: reserve, neighbour: full - reserve - 1},
			{own: reserve, elsewhere: full - reserve, want: ledger},
			{own: reserve - 1, neighbour: full},
			{neighbour: full, elsewhere: full - 1},
			{neighbour: full, elsewhere: full, want: ledger},
		} {
			s := new(stock).add(r, "p", "agent", c.own).add(r, "p", "agent/2", c.neighbour).add(r, "q", "agent", c.elsewhere)
			equal(t, w.parse("t", "{}").Stand(s, now, 0), standing(c.want))
			equal(t, w.parse("t", "{}").Stand(s, now, 1), facts.Standing{})
		}
	}
}

func TestKeptCallsAndChargesHaveShares(t *testing.T) {
	w := newWorld(t, "free: {writes: []}\n  limited: {writes: [], limits: {max: 1000, per: run}}\nshares: {kept: 10, charges: 20}")
	stand := func(tool string, s *stock) facts.Standing { return w.parse(tool, "{}").Stand(s, now, 0) }
	own, other := facts.Owner("p", "agent"), facts.Owner("p", "other")
	equal(t, stand("free", &stock{kept: map[string]int{own: 9, other: 10}}), facts.Standing{})
	equal(t, stand("free", &stock{kept: map[string]int{own: 10}}), facts.Standing{NoWrite: facts.Shortage{Resource: policy.Kept}})

	s := &stock{charges: map[core.LimitKey]int{"p/limited/agent/a": 10, "p/gone/agent/b": 9, "p/limited/other/a": 20}}
	equal(t, stand("limited", s), facts.Standing{})
	s.charges["p/gone/agent/b"]++
	equal(t, stand("limited", s), facts.Standing{NoRoom: facts.Shortage{Resource: policy.Charges}})
	equal(t, stand("free", s), facts.Standing{})
}

func TestWhatDoesNotCountAgainstAShare(t *testing.T) {
	w := newWorld(t,
		get+"asks: {confirm: true}\n  t: {idempotent: true, writes: []}\nshares: {calls: 1, doubts: 1, handles: 1, requests: 1}")
	stand := func(tool string, s facts.State) facts.Standing { return w.parse(tool, "{}").Stand(s, now, 0) }
	equal(t, stand("t", new(stock).add(policy.Handles, "p", "agent", 1).add(policy.Requests, "p", "agent", 1)), facts.Standing{})

	s := new(stock).add(policy.Doubts, "p", "agent", 1)
	s.calls[0].Lifted = true
	equal(t, stand("t", s), facts.Standing{})
	s.calls[0].Lifted, s.calls[0].ID, s.calls[0].Terms.Fingerprint = false, 7, w.parse("t", "{}").Fingerprint
	equal(t, stand("t", s), facts.Standing{Repeats: 7})

	s = new(stock).add(policy.Requests, "p", "agent", 1)
	s.requests[0].Origin.Person, s.requests[0].Fingerprint = "user", w.parse("asks", "{}").Fingerprint
	equal(t, stand("asks", s), facts.Standing{})

	s = new(stock).add(policy.Requests, "p", "agent", policy.Requests.Capacity())
	for i := range s.requests {
		s.requests[i].Rejected = true
	}
	equal(t, stand("asks", s), facts.Standing{NoRequest: facts.Shortage{Resource: policy.Requests, Ledger: true}})
	s.requests = s.requests[1:]
	equal(t, stand("asks", s), facts.Standing{})

	w.request.Origin.Policy = "p"
	w.attempt("get", "{}")
	w.state.Step(facts.Reading{Reply: core.ReplyInput}.Command(1))
	equal(t, stand("get", w.state), standing(facts.Shortage{Resource: policy.Calls}))
	w.request.Retry = true
	equal(t, stand("get", w.state), facts.Standing{Resumes: 1})
}

func TestARefusalForRoomSaysWhatAnOperatorMustDo(t *testing.T) {
	w := newWorld(t, get+"t: {confirm: true, writes: []}")
	for short, want := range map[facts.Shortage]string{
		{Resource: policy.Calls}: "agent has its whole share of calls under way, which is 1024. " +
			"An operator must end them with `interlock cancel --principal agent`, or raise `shares.calls` in the policy.",
		{Resource: policy.Doubts}: "agent has its whole share of writes whose result is unknown, which is 256. " +
			"An operator must check them at their target, and record what is found with `interlock settle --principal " +
			"agent --target executed|stopped --note TEXT`, or raise `shares.doubts` in the policy.",
		{Resource: policy.Requests}: "agent has its whole share of requests that wait for a person, which is 1000. " +
			"An operator must approve them, or refuse them with `interlock reject --principal agent`, " +
			"or raise `shares.requests` in the policy.",
		{Resource: policy.Handles}: "agent has its whole share of handles, which is 100000. " +
			"An operator must close the runs that hold them with `interlock close --principal agent`, " +
			"or raise `shares.handles` in the policy.",
		{Resource: policy.Doubts, Ledger: true}: "The ledger is full of writes whose result is unknown, at 4096. " +
			"An operator must check them at their target, " +
			"and record what is found with `interlock settle --target executed|stopped --note TEXT`.",
	} {
		w.input.Standing = standing(short)
		equal(t, said(w.verdict("t", "{}", "overloaded")), "overloaded||"+want+"|")
	}
}

func TestAReadWaitsNeitherOnDoubtsNorOnACutOff(t *testing.T) {
	w := newWorld(t, get+"t: {writes: []}")
	w.input.NoWrite, w.input.Route.Silent = facts.Shortage{Resource: policy.Doubts}, "It is silent."
	w.verdict("get", "{}", "admitted")
	w.input.NoWrite = facts.Shortage{}
	equal(t, said(w.verdict("t", "{}", "upstream")), "upstream||It is silent.|")
}

func TestPressures(t *testing.T) {
	w := newWorld(t, "t: {}\nshares: {calls: 10, handles: 5}")
	near := func(s *stock, want ...facts.Pressure) {
		t.Helper()
		equal(t, fmt.Sprint(facts.Pressures(s, w.policy)), fmt.Sprint(want))
	}
	near(new(stock).add(policy.Calls, "p", "a", 7).add(policy.Calls, "q", "a", 10))
	near(new(stock).add(policy.Calls, "p", "a", 8), facts.Pressure{Resource: policy.Calls, Principal: "a", Used: 8, Limit: 10})
	s := new(stock).add(policy.Handles, "p", "b/ c", 6).add(policy.Handles, "p", "a", 4).add(policy.Handles, "q", "a", 399_990)
	near(s, []facts.Pressure{
		{Resource: policy.Handles, Used: 400_000, Limit: 500_000},
		{Resource: policy.Handles, Principal: "a", Used: 4, Limit: 5},
		{Resource: policy.Handles, Principal: "b/ c", Used: 6, Limit: 5},
	}...)
}

func TestARunsIDNamesItsOwner(t *testing.T) {
	name, who := facts.OwnerOf(facts.Owner("a/ b", "c/ d") + "run")
	equal(t, string(name)+"|"+string(who), "a/ b|c/ d")
}

func (*stock) Stage(core.RunID) core.Stage { return "" }
