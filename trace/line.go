package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// Step is one command and the events that the rules gave for it.
type Step struct {
	// Seq is the sequence number of the first event.
	Seq     int64
	Command core.Command
	Events  []core.Event
	Detail  Detail
	// Ahead is how far the ledger's time, which is the command's, was ahead of
	// the time of day. It is zero unless a clock was once set too far ahead.
	Ahead core.Span
}

// Wall returns the step's time of day.
func (s Step) Wall() core.Time { return s.Command.Time - core.Time(s.Ahead) }

// Detail is what a step records for people. No rule reads it.
type Detail struct {
	// Contents are kept beside the step, and Sealed is the salted digest that stands for them. A step that is read
	// back has none if they were erased, or left out of an export. In formats 1 and 2 they are part of the event.
	Contents `json:",embed"`
	Sealed   string `json:"sealed,omitzero"`
	// Names has the name for each id that [Ledger.Conceal] made. They are kept like the Contents.
	Names Names `json:"-"`
	// Parent is the call from which the gate derived this one. Erasing that call erases this one too.
	Parent core.CallID `json:"-"`

	// Under is the digest of the policy's source, which [Tx.PutSource] stored. An export has that Source with the first step to name it.
	Under  string         `json:"under,omitzero"`
	Source jsontext.Value `json:"-"`

	// Digest is the SHA-256 of the policy with which a gate started, of the request
	// for a halt, or of the base that an archive left.
	Digest string `json:"digest,omitzero"`
	// ApprovedBy and ConfirmedBy are on whose word a call was dispatched.
	ApprovedBy  core.Principal `json:"approved_by,omitzero"`
	ConfirmedBy core.Principal `json:"confirmed_by,omitzero"`
	// Token is the id of the token that was created or revoked.
	Token string `json:"token,omitzero"`
	// Rotation is the note in which the old key and the new sign a rotation.
	Rotation string `json:"rotation,omitzero"`
	// Kept is the number of events that a restored ledger still had. The ticks after those stand for what was lost.
	Kept int64 `json:"kept,omitzero"`
	// Erasure says what was erased.
	Erasure *Erasure `json:"erasure,omitzero"`
}

// line is an event as it is stored, hashed and exported.
type line struct {
	Seq         int64           `json:"seq"`
	Time        string          `json:"time"`
	Kind        core.Kind       `json:"kind"`
	Format      int             `json:"format,omitzero"` // absent in format 1
	Call        core.CallID     `json:"call,omitzero"`
	Policy      core.PolicyName `json:"policy,omitzero"`
	Run         core.RunID      `json:"run,omitzero"`
	Invocation  jsontext.Value  `json:"invocation,omitzero"`
	Principal   core.Principal  `json:"principal,omitzero"`
	Person      core.Principal  `json:"person,omitzero"`
	Tool        core.ToolID     `json:"tool,omitzero"`
	Case        string          `json:"case,omitzero"`
	Outcome     core.Outcome    `json:"outcome,omitzero"`
	Target      core.Target     `json:"target,omitzero"`
	Shadow      bool            `json:"shadow,omitzero"`
	Code        string          `json:"code,omitzero"`
	Reason      core.Reason     `json:"reason,omitzero"`
	Record      core.Record     `json:"fault,omitzero"`
	Related     core.CallID     `json:"related,omitzero"`
	Evidence    []core.Evidence `json:"evidence,omitempty"`
	Withheld    []core.Evidence `json:"withheld,omitempty"`
	Deadline    core.Time       `json:"deadline,omitzero"`
	By          core.Principal  `json:"by,omitzero"`
	Role        core.Role       `json:"role,omitzero"`
	Calls       []core.CallID   `json:"calls,omitempty"`
	Result      core.Result     `json:"result,omitzero"`
	Contradicts bool            `json:"contradicts,omitzero"`
	Detail      Detail          `json:",embed"`
	// Ahead and Input stand on the first event of each step.
	Ahead core.Span     `json:"ahead,omitzero"`
	Input *core.Command `json:"input,omitzero"`
}

func stamp(t core.Time) string {
	return time.UnixMilli(int64(t)).UTC().Format("2006-01-02T15:04:05.000Z")
}

func shadowed(e *core.Event) bool { return e.Kind == core.Dispatched && e.Reason != "" }

// draft is the steps of a transaction and their lines. One serves every commit of a ledger.
type draft struct {
	steps []Step
	lines bytes.Buffer
	line  line
	// entries are the contents of the steps that have any.
	entries []entry
}

// reset empties the draft. It keeps the memory, unless a large commit has swollen it.
func (d *draft) reset() {
	if d.lines.Cap() > 1<<20 {
		*d = draft{}
	}
	clear(d.steps)
	d.steps = d.steps[:0]
	d.lines.Reset()
	clear(d.entries)
	d.entries = d.entries[:0]
}

// add writes the step's lines. The detail that is to be signed goes on the command's own first
// event, not on the end of some other call that time brought about.
func (d *draft) add(step Step, detail Detail) error {
	d.steps = append(d.steps, step)
	s, l := &d.steps[len(d.steps)-1], &d.line
	when := stamp(s.Wall())
	for i := range s.Events {
		e := &s.Events[i]
		*l = line{
			Seq: s.Seq + int64(i), Time: when, Kind: e.Kind, Format: store.Format, Call: e.Call, Policy: e.Origin.Policy, Run: e.Origin.Run,
			Principal: e.Origin.Principal, Person: e.Origin.Person, Tool: e.Origin.Tool, Case: e.Origin.Case, Outcome: e.Outcome,
			Target: e.Target, Shadow: shadowed(e), Code: Code(*e), Reason: e.Reason, Record: e.Record, Related: e.Related,
			Evidence: e.Evidence, Withheld: e.Withheld, Deadline: e.Deadline, By: e.By, Role: e.Role, Calls: e.Calls,
			Result: e.Result, Contradicts: e.Contradicts,
		}
		if e.Origin.Invocation != "" {
			l.Invocation = jsontext.Value(e.Origin.Invocation)
		}
		if i == 0 {
			l.Input, l.Ahead = &s.Command, s.Ahead
		}
		if e.Call == s.Command.Call || i == len(s.Events)-1 {
			l.Detail, detail = detail, Detail{}
		}
		if err := json.MarshalWrite(&d.lines, l, jsontext.PreserveRawStrings(true)); err != nil {
			return err
		}
		d.lines.WriteByte('\n')
	}
	return nil
}

const notAsWritten = "the file was edited or reformatted, and only the gate's own bytes verify"

// assembler gathers lines into steps.
type assembler struct {
	step   Step
	when   string
	format int
	visit  func(Step) error
}

// read takes one event's line, as it is signed or as an export has it.
func (a *assembler) read(text []byte, seq int64) error {
	signed, opened, err := closeLine(text)
	if err != nil {
		return fmt.Errorf("event %d: %w", seq, err)
	}
	return a.add(signed, opened, seq)
}

// add takes one event's signed line, and what opens it. It hands over the step before it if the line starts a new one.
func (a *assembler) add(text []byte, opened Detail, seq int64) error {
	var l line
	if err := json.Unmarshal(text, &l, json.RejectUnknownMembers(true)); err != nil {
		return cmp.Or(checkLineFormat(text), fmt.Errorf("event %d is unreadable; %s: %w", seq, notAsWritten, err))
	} else if err := checkFormat(l.Format); err != nil {
		return err
	}
	if l.Input != nil {
		if err := a.flush(); err != nil {
			return err
		}
		a.step = Step{Seq: seq, Command: *l.Input, Ahead: l.Ahead}
		a.step.Command.Earlier = l.Format < 3
		a.when = stamp(a.step.Wall())
	}
	e := core.Event{
		Kind: l.Kind, Call: l.Call, Outcome: l.Outcome, Target: l.Target, Reason: l.Reason, Record: l.Record,
		Origin: core.Origin{
			Policy:     l.Policy,
			Run:        l.Run,
			Principal:  l.Principal,
			Person:     l.Person,
			Tool:       l.Tool,
			Case:       l.Case,
			Invocation: string(l.Invocation),
		},
		Related: l.Related, Evidence: l.Evidence, Withheld: l.Withheld, Deadline: l.Deadline, By: l.By, Role: l.Role,
		Calls: l.Calls, Result: l.Result, Contradicts: l.Contradicts,
	}
	switch {
	case l.Seq != seq:
		return fmt.Errorf("event %d stands where event %d belongs", l.Seq, seq)
	case a.step.Seq == 0:
		return fmt.Errorf("event %d belongs to no command", seq)
	case l.Format < a.format:
		return fmt.Errorf("event %d is in an older format than the one before it", seq)
	case l.Time != a.when || l.Code != Code(e) || l.Shadow != shadowed(&e):
		return fmt.Errorf("event %d has a time, code or shadow mark that its other fields do not give; %s", seq, notAsWritten)
	}
	if !reflect.ValueOf(&l.Detail).Elem().IsZero() {
		l.Detail.Names = a.step.Detail.Names
		a.step.Detail = l.Detail
	}
	a.step.Detail.take(opened)
	a.format = l.Format
	a.step.Events = append(a.step.Events, e)
	return nil
}

func (a *assembler) flush() error {
	step := a.step
	a.step = Step{}
	if step.Seq == 0 {
		return nil
	}
	return a.visit(step)
}

func countEvents(lines []byte) (n int64) {
	for text := range bytes.Lines(lines) {
		if !isCheckpoint(text) {
			n++
		}
	}
	return n
}
