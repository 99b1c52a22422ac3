package engine

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/compare"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/version"
	"github.com/interlock-gate/interlock/trace"
)

// Reload puts a policy in force, as a recorded event that says what it weakens. Calls that are waiting meet it when
// their checks run again.
func (e *Engine) Reload(p *policy.Policy) error {
	p, err := e.christen(p)
	if err != nil {
		return err
	}
	old := e.Policy()
	if old != nil && old.Name != p.Name {
		return fmt.Errorf("the policy's name changed from %q to %q, which takes a restart", old.Name, p.Name)
	}
	return e.start(p, old)
}

// start records a policy and puts it in force. before, if not nil, is the policy that it follows.
func (e *Engine) start(p, before *policy.Policy) error {
	source, err := sourceOf(p)
	if err != nil {
		return err
	}
	start := core.Command{Op: core.OpStart, Origin: core.Origin{Policy: p.Name}, Grants: p.Grants, Edition: p.Edition}
	old := e.Policy()
	if old != nil {
		start.Replaces = old.Edition
	}
	var weakened, recounted []string
	if before != nil {
		weakened = compare.Weakened(before, p)
	}
	err = e.Ledger.Update(func(tx *trace.Tx) {
		p, recounted = facts.Recount(p.Recorded(tx.PutSource(source)), tx.State())
		detail := trace.Noting(strings.Join(append(weakened, recounted...), "; "))
		detail.Digest, detail.Under = p.Digest, p.Under
		tx.Step(start, detail)
		e.enforce(p) // under the ledger's lock, so every later step meets it
	})
	if err != nil {
		e.policy.Store(old)
		return err
	}
	for _, note := range weakened {
		e.Log.Warn("the new policy is weaker", "how", note)
	}
	for _, note := range recounted {
		e.Log.Warn("a limit has changed", "count", note)
	}
	return nil
}

func (e *Engine) enforce(p *policy.Policy) {
	e.policy.Store(p)
	e.Ledger.KeepContents(p.KeepContents)
}

// sourceOf returns what the ledger keeps of a policy.
func sourceOf(p *policy.Policy) ([]byte, error) {
	source, err := p.Source(version.String())
	if err != nil {
		return nil, err
	}
	return json.Marshal(source, json.Deterministic(true))
}
