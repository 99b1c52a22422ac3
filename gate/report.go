package gate

import (
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/harness"
)

// ErrStopped, wrapped in a tool function's error, asserts that the call had no
// effect. Any other error leaves the target unknown.
var ErrStopped = harness.ErrStopped

// Report says how a call ended. Its words are those of the ledger.
type Report struct {
	// Call names the call in the ledger and to an [Operator], as in "c17".
	Call string
	// Duplicate, if set, names this call, which was not sent. Call is then the identical one whose result it got.
	Duplicate string
	// Outcome is what the gate did: refused, executed, failed, aborted or timed_out.
	Outcome string
	// Target is what the tool is known to have done: not_sent, executed, stopped or unknown.
	Target string
	// Code and Reason say why the call was refused or cut short. With Shadow,
	// it went through, and they say what it would have been refused for.
	Code, Reason string
	Shadow       bool
	// Evidence is what the call found, and Matched what it rested on.
	Evidence, Matched []Evidence
}

// Evidence is a record at a version.
type Evidence struct {
	Record, ID, Version string
	// Handle is what a write cites. It is empty in Matched and in receipts mode.
	Handle string
}

// Handles returns the handles of all that the call found.
func (r Report) Handles() (handles []string) {
	for _, e := range r.Evidence {
		if e.Handle != "" {
			handles = append(handles, e.Handle)
		}
	}
	return handles
}

// Error is the gate's own answer to a call or an act: a refusal, an abort or a
// timeout. For a call, its text tells a model what to do next.
type Error struct {
	// Code is empty for an operator's act.
	Code, Reason string
	message      string
}

func (e *Error) Error() string { return e.message }

func reportOf(r engine.Report) Report {
	convert := func(all []engine.Evidence) (out []Evidence) {
		for _, e := range all {
			out = append(out, Evidence{string(e.Record), string(e.ID), e.Version, e.Handle})
		}
		return out
	}
	report := Report{
		Outcome: string(r.Outcome), Target: string(r.Target), Code: r.Code, Reason: string(r.Reason),
		Shadow: r.Shadow, Evidence: convert(r.Evidence), Matched: convert(r.Matched),
	}
	if r.Call != 0 {
		report.Call = r.Call.String()
	}
	if r.Duplicate != 0 {
		report.Duplicate = r.Duplicate.String()
	}
	return report
}
