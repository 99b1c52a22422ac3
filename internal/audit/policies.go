package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/trace"
)

// The replay starts from the facts that the gate derived. This file asks whether those follow from the policy that
// each call names, and from the call's contents.

// Policy is one text of a policy that a ledger names.
type Policy struct {
	Name core.PolicyName
	// Digest is that of its file, and Program the version that ran it. Either is empty if the ledger does not say.
	Digest, Program string
	// From and To are the times of the first and the last step under it.
	From, To core.Time
	Calls    int
	Shadow   bool

	// compiled is nil if the ledger lacks the text, or this program cannot read it.
	compiled *policy.Policy
}

// Standing is what the policy's text says of a call.
type Standing int

// The standings, from the best to the worst.
const (
	Confirmed Standing = iota
	// NotByRules is a call that was refused before any rule, a compensation, or the gate's question about a call's input.
	NotByRules
	// Redacted is a call whose rules looked at a secret, or at a text that was cut.
	Redacted
	// NoContents is a call whose contents were erased or left out, or are of format 1 or 2.
	NoContents
	NoPolicy
	Contradicted
	standings
)

// Contradiction is the error for a step that does not follow from its policy.
type Contradiction struct{ error }

// Derivation is what deriving the facts again has shown.
type Derivation struct {
	Policies []*Policy
	// Calls counts the calls by their standing.
	Calls [standings]int
	// Unenforced counts the writes that were sent in shadow mode, and Refusable those of them that a check failed.
	Unenforced, Refusable int

	// first is the first Contradiction.
	first     error
	byName    map[string]*Policy
	decisions history.Decisions
	open      map[core.CallID]Standing
}

func newDerivation() *Derivation {
	return &Derivation{byName: map[string]*Policy{}, open: map[core.CallID]Standing{}}
}

func (d *Derivation) step(step *trace.Step) {
	cmd := &step.Command
	recorded, isDecision := d.decisions.Of(step)
	switch {
	case cmd.Op == core.OpStart:
		d.start(step)
	case cmd.Op == core.OpClaim && step.Events[len(step.Events)-1].Kind != core.Denied:
		d.policyOf(step)
		d.open[cmd.Call] = NotByRules
	case isDecision:
		d.open[cmd.Call] = max(d.open[cmd.Call], d.judge(step, recorded))
	}
	for _, e := range step.Events {
		if e.Kind == core.Dispatched && cmd.Facts.Shadow && cmd.Facts.Terms.Effect {
			d.Unenforced++
			if e.Reason != "" {
				d.Refusable++
			}
		}
		if standing, known := d.open[e.Call]; known && e.Outcome != "" {
			d.Calls[standing]++
			delete(d.open, e.Call)
		}
	}
}

// end counts the calls that are still under way.
func (d *Derivation) end() {
	for _, standing := range d.open {
		d.Calls[standing]++
	}
	clear(d.open)
}

// policyOf returns the policy that a step names. A call of format 1 or 2 names none, and counts with the last of its name to start.
func (d *Derivation) policyOf(step *trace.Step) *Policy {
	name, detail := step.Command.Origin.Policy, &step.Detail
	key := string(name) + "\x00" + cmp.Or(detail.Under, detail.Digest)
	p := d.byName[key]
	if p == nil {
		p = &Policy{Name: name, Digest: detail.Digest, From: step.Wall()}
		d.byName[key], d.Policies = p, append(d.Policies, p)
	}
	if detail.Under == "" {
		d.byName[string(name)+"\x00"] = p
	} else if d.byName[detail.Under] == nil && detail.Source != nil {
		d.byName[detail.Under] = sourced(detail.Source)
	}
	if text := d.byName[detail.Under]; text != nil && p.Program == "" {
		p.Digest, p.Program = text.Digest, text.Program
		if text.compiled != nil {
			p.compiled = text.compiled.Named(name)
		}
	}
	p.To = step.Wall()
	p.Shadow = p.Shadow || step.Command.Facts.Shadow || p.compiled != nil && p.compiled.Shadow
	if step.Command.Op == core.OpAttempt {
		p.Calls++
	}
	return p
}

func sourced(text []byte) *Policy {
	source, err := policy.ReadSource(text)
	if err != nil {
		return nil
	}
	compiled, _ := source.Compile() // its calls then count as NoPolicy
	return &Policy{Digest: source.Digest, Program: source.Program, compiled: compiled}
}

// start checks that a gate began with the grants that its policy makes.
func (d *Derivation) start(step *trace.Step) {
	p := d.policyOf(step)
	if p.compiled != nil && !slices.Equal(p.compiled.Grants, step.Command.Grants) {
		d.contradict(fmt.Errorf("event %d starts a policy with other roles than its text has", step.Seq))
	}
}

func (d *Derivation) judge(step *trace.Step, recorded facts.Recorded) Standing {
	p, cmd := d.policyOf(step), &step.Command
	switch {
	case cmd.Facts.Fault != "", recorded.AboutInput && !cmd.Facts.Terms.Effect:
		return NotByRules
	case recorded.Args == nil:
		return NoContents
	case p.compiled == nil:
		return NoPolicy
	case recorded.Args.Kind() != '{':
		return Redacted
	}
	derived := facts.Rederive(p.compiled, recorded)
	if derived.Partial {
		return Redacted
	}
	if fact := derived.Contradiction(cmd); fact != "" {
		d.contradict(fmt.Errorf("event %d decides %s otherwise than its policy does, as to %s", step.Seq, cmd.Call, fact))
		return Contradicted
	}
	return Confirmed
}

func (d *Derivation) contradict(err error) {
	if d.first == nil {
		d.first = Contradiction{err}
	}
}
