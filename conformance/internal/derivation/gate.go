package derivation

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
)

var mac handle.MAC = func(purpose string, data []byte) []byte {
	sum := sha256.Sum256(append([]byte(purpose), data...))
	return sum[:]
}

// gate is package facts and core, with no ledger between them.
type gate struct {
	policy   *policy.Policy
	state    *core.State
	contents map[core.Handle]facts.Content
	last     core.CallID
}

// under returns a gate that goes on from the same state under a policy, apart from this one.
func (g gate) under(p *policy.Policy) *gate {
	g.policy, g.state = p, core.Restore(g.state.View())
	return &g
}

func (g *gate) derive(call *facts.Call, rechecked []facts.Found) facts.Result {
	lookUp := facts.OneByOne(func(w facts.Want) facts.Read {
		read := facts.Read{Citation: call.Cite(g.state, 0, g.last, w)}
		if content, stored := g.contents[read.Evidence.Handle]; stored {
			read.Content = &content
		}
		return read
	})
	return call.Derive(facts.Input{LookUp: lookUp, Rechecked: rechecked})
}

// attempt takes a call up to its dispatch, as if people had agreed to it, and reports whether it got there.
func (g *gate) attempt(tool core.ToolID, args []byte, target func(id any) answer) (facts.Result, bool) {
	g.last++
	call := facts.Parse(g.policy, facts.Request{Origin: core.Origin{Run: "run", Principal: "agent", Tool: tool}, Args: args}, mac)
	var rechecked []facts.Found
	for op := core.OpAttempt; ; op = core.OpProceed {
		derived := g.derive(call, rechecked)
		cmd := derived.Command(op, g.last)
		cmd.Facts.Confirm, cmd.Facts.Approve = false, ""
		events := g.state.Step(cmd)
		if kind := events[len(events)-1].Kind; kind != core.Rechecking {
			return derived, kind == core.Dispatched
		}
		for _, r := range derived.Rechecks {
			if r.Read == nil {
				continue
			}
			if x, ok := r.Saw(target(decode(r.Read.Request.Args)["id"]).plain()); ok {
				rechecked = append(rechecked, x)
			}
		}
	}
}

// answer ends the last call, and returns the evidence that it gave.
func (g *gate) answer(reading facts.Reading) []core.Evidence {
	issued := g.state.Step(reading.Command(g.last))[0].Evidence
	for _, e := range issued {
		if reading.Reply == core.ReplyExecuted {
			g.contents[e.Handle] = reading.Found[e.Handle.Index-1].Content
		}
	}
	return issued
}

// decode reads arguments as a careless target would: of a repeated key the last
// counts, and every number is a float.
func decode(text []byte) (args object) {
	_ = json.Unmarshal(text, &args) // what is no object is nil, which no check takes for agreement
	return args
}

// summarise says of a derivation what the naive one says.
func summarise(derived facts.Result) admitted {
	f := derived.Command(core.OpAttempt, 1).Facts
	out := admitted{Needs: f.Needs, Effect: f.Terms.Effect, Confirm: f.Confirm, Approve: f.Approve, Forwarded: decode(derived.Outbound())}
	for _, l := range f.Limits {
		out.Amounts = append(out.Amounts, l.Amount)
	}
	return out
}
