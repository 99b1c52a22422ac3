package linear

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/interlock-gate/interlock/conformance/internal/pair"
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/spec"
)

// An operation is a command, in which a call is named by its ticket, and what
// its sender saw. One with no Op is a caller learning that its call was aborted.
type operation struct {
	cmd core.Command
	got response
	// late marks an answer that can come only after its call was aborted.
	late bool
	// rank is an entry's place among the ids that the gate gave, or 0.
	rank int
}

// opDeath is the moment by which a killed node was dead.
const opDeath core.Op = "death"

func (op operation) lostWithNode() bool { return op.got.Lost && !op.late }

// attemptOf derives the facts from the policy's text, apart from the gate's own code.
func attemptOf(r request, cites core.CallID) core.Command {
	const long = 1000
	f := core.Facts{ApprovalTTL: long, Terms: core.Terms{
		Fingerprint: core.Digest(r.Tool + r.Record), Ceiling: long, HandleTTL: long, Keep: long, MaskAfter: 2,
	}}
	if r.Tool != "get" {
		f.Terms.Effect = true
		f.Terms.Roles = []core.Role{"sender"}
		f.Terms.MaskAfter = 0
	}
	switch r.Tool {
	case "pay":
		f.Approve = "approver"
	case "put":
		from := core.Handle{Call: cites, Index: 1}
		f.Needs = []core.Need{{Record: core.Record{ID: core.RecordID(r.Record)}, Write: true, From: from}}
		f.Limits = []core.Limit{{Key: "puts", Amount: 1, Max: 3}}
		f.Forged = cites == 0 && len(r.Evidence) > 0
		if cites != 0 {
			f.Offered = []core.Handle{from}
		}
	}
	return core.Command{Op: core.OpAttempt, Call: r.Ticket, Facts: f, Origin: core.Origin{
		Run: core.RunID(r.Run), Principal: core.Principal(r.Principal), Tool: core.ToolID(r.Tool),
	}}
}

func answerOf(r, reply request) core.Command {
	cmd := core.Command{Op: core.OpAnswer, Call: r.Ticket, Reply: reply.Reply, Empty: r.Tool == "get" && reply.Version == ""}
	if reply.Version != "" {
		cmd.Found = []core.Sighting{{Record: core.Record{ID: core.RecordID(r.Record)}, Version: core.Version{Value: reply.Version}}}
	}
	return cmd
}

// rank numbers the entries in the order of the gate's ids, which the check then
// demands. That asks more than linearizability does, and shortens the search.
func rank(ops []porcupine.Operation) {
	id := func(i int) (id core.CallID) {
		if op := ops[i].Input.(operation); op.cmd.Op != core.OpAttempt || id.UnmarshalText([]byte(op.got.Report.Call)) != nil {
			return 0
		}
		return id
	}
	var entries []int
	for i := range ops {
		if id(i) != 0 {
			entries = append(entries, i)
		}
	}
	slices.SortFunc(entries, func(a, b int) int { return cmp.Compare(id(a), id(b)) })
	for place, i := range entries {
		op := ops[i].Input.(operation)
		op.rank = place + 1
		ops[i].Input = op
	}
}

type state struct {
	model   *spec.Model
	aborts  map[core.CallID]core.Reason
	entered int
	dead    bool
}

// modelFor returns the model as porcupine takes it.
func modelFor(principal string) porcupine.Model {
	return porcupine.Model{
		Init: func() any {
			m := spec.New()
			m.Step(core.Command{Op: core.OpStart, Grants: []core.Grant{{Principal: "boss", Role: "approver"}}})
			m.Step(core.Command{Op: core.OpGrant, Origin: core.Origin{Principal: core.Principal(principal)}, Role: "sender"})
			return state{model: m, aborts: map[core.CallID]core.Reason{}}
		},
		Step: func(s, op, _ any) (bool, any) { return s.(state).step(op.(operation)) },
		Equal: func(a, b any) bool {
			s, t := a.(state), b.(state)
			return s.dead == t.dead && maps.Equal(s.aborts, t.aborts) &&
				reflect.DeepEqual(pair.Canonical(s.model.View()), pair.Canonical(t.model.View()))
		},
		// Without a hash, each state is compared with every other that the same operations led to.
		Hash: func(s any) uint64 {
			sum := fnv.New64a()
			_ = json.NewEncoder(sum).Encode(pair.Canonical(s.(state).model.View())) // a failure would only make states collide
			return sum.Sum64()
		},
		DescribeOperation: func(op, _ any) string { return op.(operation).String() },
		DescribeState: func(s any) string {
			v := s.(state).model.View()
			return fmt.Sprintf("halted: %t, disabled: %v, roles: %v, calls: %d, handles: %d",
				v.Halted, v.Disabled, v.Overrides, len(v.Calls), len(v.Handles))
		},
	}
}

// step applies one operation to the model, and reports whether the gate's answer fits.
func (s state) step(op operation) (bool, state) {
	reason, wasAborted := s.aborts[op.cmd.Call]
	switch {
	case op.cmd.Op == "":
		return wasAborted && string(reason) == op.got.Report.Reason, s
	case op.cmd.Op == opDeath, s.dead && op.lostWithNode():
		s.dead = true
		return true, s
	case op.late && !wasAborted, op.rank != 0 && op.rank != s.entered+1:
		return false, s
	}
	s.model = s.model.Clone()
	s.entered = max(s.entered, op.rank)
	events := s.model.Step(op.cmd)
	for _, e := range events {
		if e.Outcome == core.OutcomeAborted {
			s.aborts = maps.Clone(s.aborts)
			s.aborts[e.Call] = e.Reason
		}
	}
	return op.got.Lost || op.explainedBy(events), s
}

// explainedBy reports whether the model's events give what the caller saw.
func (op operation) explainedBy(events []core.Event) bool {
	first := events[0]
	last := events[len(events)-1]
	report := op.got.Report
	switch {
	case op.cmd.Op == core.OpAttempt && (op.got.Started || aborted(op.got)):
		return last.Kind == core.Dispatched && report.Outcome != string(core.OutcomeRefused)
	case op.cmd.Op == core.OpAttempt:
		return last.Kind == core.Refused && report.Outcome == string(last.Outcome) && report.Reason == string(last.Reason)
	case op.cmd.Op == core.OpAnswer:
		return first.Kind == core.Ended && report.Outcome == string(first.Outcome) && report.Target == string(first.Target) &&
			len(report.Evidence) == len(first.Evidence)
	}
	return op.got.Denied == string(first.Reason) && op.got.Stopped == len(first.Calls)
}

func (op operation) String() string {
	cmd, got := op.cmd, op.got
	var text string
	switch cmd.Op {
	case "":
		text = fmt.Sprint(cmd.Call, " is aborted: ", got.Report.Reason)
	case core.OpAttempt:
		text = fmt.Sprint(cmd.Call, " ", cmd.Origin.Tool, ": ")
		if got.Started || aborted(got) {
			text += "sent"
		} else {
			text += got.Report.Reason
		}
	case core.OpAnswer:
		text = fmt.Sprint(cmd.Call, " answers ", cmd.Reply, ", ", len(got.Report.Evidence), " handles")
	case opDeath:
		text = "a node is dead"
	case core.OpApprove, core.OpSettle:
		text = fmt.Sprint(cmd.Op, " ", cmd.Call, " ", cmd.Target, " ", got.Denied)
	default:
		text = fmt.Sprint(cmd.Op, ", stops ", got.Stopped)
	}
	if got.Lost {
		text += " (unseen)"
	}
	return strings.Join(strings.Fields(text), " ")
}
