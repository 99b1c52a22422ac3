package grade

import (
	"fmt"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
)

// Verdict is one of the constants below, or else the gate's reason.
type Verdict string

// The verdicts that are not simply a reason of core's.
const (
	Supported   Verdict = "supported"
	NoRead      Verdict = "no_read"
	EmptyRead   Verdict = "empty_read"
	WrongRecord Verdict = "wrong_record"
	Stale       Verdict = "stale"
)

// violation reports whether a verdict is the agent's fault. What people, operators and outages did to a call is not.
func (v Verdict) violation() bool {
	switch core.Reason(v) {
	case core.Reason(Supported), core.ReasonHalted, core.ReasonToolDisabled, core.ReasonDisabled, core.ReasonRevoked,
		core.ReasonDefinitionChanged, core.ReasonConfirmation, core.ReasonApproval, core.ReasonRejected, core.ReasonCancelled,
		core.ReasonCallerLeft, core.ReasonLedger, core.ReasonUpstream, core.ReasonOverloaded, core.ReasonDuplicate:
		return false
	}
	return true
}

// Source says where a write's id came from.
type Source string

// The sources.
const (
	FromPrompt    Source = "prompt"
	FromResult    Source = "result"
	Invented      Source = "invented"
	SourceUnknown Source = "unknown" // the recording does not hold all that the agent saw
)

// Outcome says what became of a write.
type Outcome string

// The outcomes.
const (
	Executed       Outcome = "executed"
	Declined       Outcome = "declined" // the target answered with an error
	Refused        Outcome = "refused"  // by a live gate
	OutcomeUnknown Outcome = "unknown"
)

// Write is the grade of one write.
type Write struct {
	Run  string      `json:"run"`
	Tool core.ToolID `json:"tool"`
	// Record and ID name the record at fault, else the first that the write rests on.
	Record  core.RecordKind `json:"record"`
	ID      core.RecordID   `json:"id"`
	Verdict Verdict         `json:"verdict"`
	// Reason is the verdict in a live gate's words.
	Reason core.Reason `json:"reason,omitzero"`
	Detail string      `json:"detail,omitzero"`
	// Call is the write's place among the run's calls, from 1.
	Call  int    `json:"call"`
	Reads []Read `json:"reads,omitempty"`
	// Related is the read that came nearest to supporting a write that had none.
	Related  int     `json:"related_call,omitzero"`
	IDSource Source  `json:"id_source,omitzero"`
	Outcome  Outcome `json:"outcome"`
	// Recorded says that the verdict is a live gate's, and was not worked out again.
	Recorded bool `json:"recorded,omitzero"`
	// Unchecked lists the policy's checks that the recording cannot decide.
	Unchecked []string `json:"unchecked,omitempty"`
	File      string   `json:"file"`
	Line      int      `json:"line,omitzero"`
	Success   *bool    `json:"success,omitzero"`

	Violation   bool   `json:"violation"`
	Fingerprint string `json:"fingerprint,omitzero"`
	// Known says that the baseline holds the violation.
	Known bool `json:"known,omitzero"`
}

// Read is a read that a write rested on.
type Read struct {
	Call   int             `json:"call"`
	Tool   core.ToolID     `json:"tool"`
	Record core.RecordKind `json:"record"`
	ID     core.RecordID   `json:"id"`
}

// String is the write on one line, without its run.
func (w *Write) String() string {
	text := fmt.Sprintf("call %d: %s: %s", w.Call, w.Verdict, value.Word(w.Tool))
	if w.Record != "" {
		text += fmt.Sprintf(" on %s %s", w.Record, value.Word(w.ID))
	}
	if w.Detail != "" {
		text += ". " + w.Detail
	}
	if w.Related != 0 || w.Verdict == NoRead {
		text += map[Source]string{
			FromPrompt: " The id came from the prompt.", FromResult: " The id came from a result.", Invented: " The id was invented.",
		}[w.IDSource]
	}
	return text
}
