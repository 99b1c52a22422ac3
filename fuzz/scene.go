package fuzz

import (
	"strconv"

	"github.com/interlock-gate/interlock/core"
)

var (
	policies   = []core.PolicyName{"p", "q"}
	editions   = []core.PolicyName{"", "p1", "p2"}
	people     = []core.Principal{"boss", "user", "agent", "bot", ""}
	roles      = []core.Role{"sender", "approver", "other"}
	precedents = []core.ToolID{"secret", "deploy"}
	stages     = []core.Stage{"", "one", "two"}

	origins = []core.Origin{
		{Policy: "p", Run: "r1", Principal: "agent", Person: "user"},
		{Policy: "p", Run: "r2", Principal: "agent", Person: "user"},
		{Policy: "p", Run: "r3", Principal: "bot", Person: "user"},
		{Policy: "p", Run: "r4", Principal: "agent"},
		{Policy: "q", Run: "r5", Principal: "agent", Person: "boss"},
	}

	firstGrants = []core.Grant{
		{Principal: "agent", Role: "sender"}, {Principal: "bot", Role: "other"}, {Principal: "boss", Role: "approver"},
		{Principal: "user", Role: "approver"}, {Principal: "agent", Role: "approver"},
	}
)

// A scene is the part of the world that one run keeps fixed. A few tools with a
// few traits each meet far more often than all traits would, drawn anew each time.
type scene struct {
	reads, writes []tool
	runs, records int
	calm          int // commands for each move of the clock
	meddling      int // operators' acts in a hundred commands
	trouble       int // answers for each one that is not a plain success
}

type tool struct {
	name      core.ToolID
	operation string     // its case
	facts     core.Facts // with the needs' records left open
}

// newScene draws the tools of one run, and how often things go wrong in it.
func (g *Generator) newScene() scene {
	s := scene{
		runs: oneOf(g, 1, 1, 2, 3, 5), records: oneOf(g, 1, 2, 2, 3),
		calm: oneOf(g, 4, 10, 30), meddling: oneOf(g, 1, 3, 10), trouble: oneOf(g, 2, 3, 8),
	}
	workflow, receipts := g.oneIn(3), g.oneIn(3)
	for i := range 1 + g.pick(2) {
		f := g.anyTool(workflow)
		if g.oneIn(4) {
			f.Terms.MaskAfter = 1 + g.pick(3)
		}
		if g.oneIn(8) {
			f.Needs = []core.Need{{Recheck: g.oneIn(3)}}
		}
		s.reads = append(s.reads, tool{core.ToolID("get" + strconv.Itoa(i)), oneOf(g, "", "", "a"), f})
	}
	for i := range 1 + g.pick(3) {
		f := g.writeTool(workflow)
		f.Receipts = receipts
		s.writes = append(s.writes, tool{core.ToolID("put" + strconv.Itoa(i)), oneOf(g, "", "", "a"), f})
	}
	return s
}

// anyTool draws the facts that reads and writes have in common.
func (g *Generator) anyTool(workflow bool) core.Facts {
	f := core.Facts{
		Terms: core.Terms{
			Destination: "here", Ceiling: oneOf[core.Span](g, 8, 3, 20, 20),
			HandleTTL: oneOf[core.Span](g, 40, 4, 12), Keep: oneOf[core.Span](g, 30, 2, 8),
		},
		Wait: oneOf[core.Span](g, 8, 0, 3), ApprovalTTL: oneOf[core.Span](g, 30, 4), Shadow: g.oneIn(10),
		Idempotent: g.oneIn(3),
	}
	if g.oneIn(3) {
		f.Terms.Roles = oneOf(g, []core.Role{"sender"}, []core.Role{"other", "sender"})
	}
	if g.oneIn(8) {
		f.Terms.CaseRoles = oneOf(g, []core.Role{"approver"}, []core.Role{"other", "approver"})
	}
	f.Terms.Edition = oneOf(g, editions...)
	f.Terms.Reported = g.oneIn(12)
	f.Unexpired = g.oneIn(2)
	if workflow && g.oneIn(3) {
		f.Terms.Precedent = oneOf(g, precedents...)
	}
	if workflow && g.oneIn(4) {
		f.NotAfter = []core.ToolID{oneOf(g, precedents...)}
	}
	if workflow && !g.oneIn(4) {
		for _, from := range stages {
			if !g.oneIn(6) {
				f.Terms.Steps = append(f.Terms.Steps, core.Edge{From: from, To: oneOf(g, stages...)})
			}
		}
	}
	return f
}

// writeTool draws the facts of a write.
func (g *Generator) writeTool(workflow bool) core.Facts {
	f := g.anyTool(workflow)
	f.Terms.Effect = true
	f.Terms.Compensable = g.oneIn(2)
	f.Terms.Once = g.oneIn(2)
	f.Confirm = g.oneIn(5)
	for i := range oneOf(g, 1, 1, 1, 0, 2) {
		f.Needs = append(f.Needs, core.Need{Write: i == 0 || g.oneIn(2), Recheck: g.oneIn(3), MayCreate: g.oneIn(3)})
	}
	if g.oneIn(2) {
		f.Terms.Readers = []core.ToolID{oneOf[core.ToolID](g, "get0", "get1")}
	}
	if g.oneIn(4) {
		f.Approve = "approver"
	}
	if g.oneIn(3) {
		f.ActsWithin = oneOf[core.Span](g, 1, 4, 10)
	}
	for _, key := range []core.LimitKey{"count", "sum"} {
		if g.oneIn(4) {
			f.Limits = append(f.Limits, core.Limit{
				Key: key, PerRun: g.oneIn(2), Max: oneOf[core.Amount](g, 12, 3, 40), Window: oneOf[core.Span](g, 10, 0, 30),
			})
		}
	}
	if len(f.Limits) > 0 && g.oneIn(3) { // as after an edit of the policy
		f.Limits[0].Former = []core.LimitKey{f.Limits[0].Key}
		f.Limits[0].Key += "2"
	}
	return f
}

func (g *Generator) record(policy core.PolicyName) core.Record {
	return core.Record{Policy: policy, Kind: "row", ID: core.RecordID(rune('A' + g.pick(g.scene.records)))}
}

// sighting is mostly the record as it was last seen.
func (g *Generator) sighting(r core.Record) core.Sighting {
	if g.oneIn(8) {
		g.versions[r]++
	}
	x := core.Sighting{Record: r, Version: core.Version{Value: strconv.Itoa(g.versions[r])}}
	if g.oneIn(10) {
		x.Version = core.Version{Source: oneOf[core.ToolID](g, "get0", "get1"), Value: oneOf(g, "x", "y")}
	}
	if g.oneIn(12) {
		x.Version.Value = ""
	}
	return x
}
