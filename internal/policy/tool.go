package policy

import (
	"slices"
	"strconv"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
)

// Tool is the rules for one operation: a tool, or one of its cases with the tool's own keys merged in.
//
// A tool that has cases holds them in Cases. Its own fields are then only those that are needed before a case is chosen.
type Tool struct {
	Name core.ToolID
	Case string
	// When selects a case. Cases is empty in a case.
	When  *expr.Expr
	Cases []*Tool
	Line  int `json:"-"`
	// Preset names the preset that it comes from, unless the file says anything of it.
	Preset string

	Roles, CaseRoles []core.Role
	Irreversible     bool
	// Pin is the digest that the tool's definition must have.
	Pin string
	// SQL names the argument that holds a statement for the policy's Database.
	SQL string
	// Effect says that the key "writes" is there, or in some case.
	Effect bool

	Reads []*Read
	Needs []*Need // each after those that its id depends on
	// Supplied lists the arguments that the gate sets itself.
	Supplied []string
	// Fields and Allow are nil where the policy sets no bound.
	Fields, Allow        []string
	Destination          *expr.Expr
	Require              []Requirement
	Limits               []Limit
	Confirm, ApproveWhen *expr.Expr
	ApproveBy            core.Role
	Steps                []core.Edge
	// NotAfter lists the operations that it never follows, by a proved claim. Precedent says that it is in another's list.
	NotAfter  []core.ToolID
	Precedent bool

	FailedIf, StoppedIf, InDoubtIf *expr.Expr
	ActsWithin, Ceiling            time.Duration
	// Idempotent says that the target drops duplicates.
	Idempotent bool
	// Repeatable says that a retry may have the effect a second time.
	Repeatable bool
	// Undo is how a call is compensated.
	Undo      *Invoke
	MaskAfter int
	Redact    []string

	// Arguments and Nested hold the argument names that the policy reads, at
	// the top and, by their folded form, below it.
	Arguments []string
	Nested    map[string][]string
}

// Read is one entry of "reads".
type Read struct {
	Kind                                                       core.RecordKind
	When, Each, ID, Version, EmptyIf, UnsureIf, Amend, Aliases *expr.Expr
	// Find names the members by which objects anywhere in the answer are known.
	Find []string
	Part Part
	// Repeated says that some recheck makes this read again with the agent's own arguments, which must then be kept.
	Repeated bool
	at       place
}

// Part says when an answer shows only a part of its record, and which. What is left out is taken from the answer itself.
type Part struct {
	When, From, To *expr.Expr
	// Defaults gives the paging arguments that the target assumes where a call leaves them out.
	Defaults *expr.Expr
}

// Listed reports whether an answer may hold several records.
func (r *Read) Listed() bool { return r.Each != nil || r.Find != nil }

// TrustsArguments reports whether the policy has no way to tell a record from a remark that there is none. That is
// so if the id does not come from the answer, and there is no "empty_if".
func (r *Read) TrustsArguments() bool {
	fromAnswer := func(name string) bool { return r.ID.Uses(name) || r.ID.Uses("item") && r.Each.Uses(name) }
	return r.EmptyIf == nil && r.Find == nil && !fromAnswer("result") && !fromAnswer("text")
}

// Need is one entry of "writes" or "needs".
type Need struct {
	Kind     core.RecordKind
	Name     string // in expressions
	Write    bool
	When, ID *expr.Expr
	// Replaces holds for a write that needs all of the record to have been seen.
	Replaces *expr.Expr
	Recheck  *Invoke
	IfMatch  string
	// Some says that of its ids, those with evidence are enough.
	MayCreate, Renew, Some bool
	// Consulted says that the record's content is needed, and not only its handle.
	Consulted bool
	at        place
}

// Invoke is a call that the gate makes itself.
type Invoke struct {
	Tool core.ToolID
	Args map[string]*expr.Expr
	// Reader is the operation that a recheck must turn out to be.
	Reader *Tool
	// Repeat says that a recheck takes the arguments of the read that the call cites.
	Repeat bool
	// Else is what the agent is told if a recheck fails.
	Else string
	at   place
}

// Requirement is one entry of "require".
type Requirement struct {
	Rule    *expr.Expr
	Message string
}

// Limit is one entry of "limits".
type Limit struct {
	// Key tells it from the tool's other limits. The ledger holds it, so a change to its form would reset users' counts.
	Key string
	// Words describes it for an agent.
	Words string
	// Sum is nil for a limit that counts calls.
	Sum *expr.Expr
	// Max is in millionths, so one call is a Unit.
	Max    core.Amount
	PerRun bool
	Window time.Duration
}

// ID is the tool's name, and for a case "tool.case".
func (t *Tool) ID() core.ToolID {
	if t.Case == "" {
		return t.Name
	}
	return t.Name + "." + core.ToolID(t.Case)
}

// Operations returns the tool's cases, or else the tool itself.
func (t *Tool) Operations() []*Tool {
	if t.Cases != nil {
		return t.Cases
	}
	return []*Tool{t}
}

func (t *Tool) inAny(holds func(*Tool) bool) bool {
	return holds(t) || slices.ContainsFunc(t.Cases, holds)
}

// Deciding lists the expressions that decide a call of the operation. Those that the policy left out are nil.
func (t *Tool) Deciding() []*expr.Expr {
	all := []*expr.Expr{t.When, t.Destination, t.Confirm, t.ApproveWhen}
	for _, n := range t.Needs {
		all = append(all, n.When, n.ID)
	}
	for _, r := range t.Reads {
		all = append(all, r.When)
	}
	for _, r := range t.Require {
		all = append(all, r.Rule)
	}
	for _, l := range t.Limits {
		all = append(all, l.Sum)
	}
	return all
}

// TakesEvidence reports whether some call rests on records.
func (t *Tool) TakesEvidence() bool { return t.inAny(func(op *Tool) bool { return len(op.Needs) > 0 }) }

// RequiresEvidence reports whether no call can do without a handle.
func (t *Tool) RequiresEvidence() bool {
	return !slices.ContainsFunc(t.Operations(), func(op *Tool) bool {
		return !slices.ContainsFunc(op.Needs, func(n *Need) bool { return n.When == nil && !n.MayCreate })
	})
}

// GivesEvidence reports whether results can carry handles.
func (t *Tool) GivesEvidence() bool { return t.inAny(func(op *Tool) bool { return len(op.Reads) > 0 }) }

// AsksPeople reports whether the policy has a call confirmed or approved.
func (t *Tool) AsksPeople() bool { return t.Confirm != nil || t.ApproveBy != "" }

// Asking returns the rules of a tool of the gate's own, which only asks people.
func Asking(name core.ToolID, confirm bool, approvers core.Role) *Tool {
	t := &Tool{Name: name, ApproveBy: approvers}
	t.Confirm, _ = new(expr.Compiler).Compile(strconv.FormatBool(confirm), true, nil) // a constant compiles
	return t
}

// MayConfirm reports whether a call can need a confirmation: by the policy, or where the gate is unsure of its evidence.
func (t *Tool) MayConfirm() bool {
	return t.inAny(func(op *Tool) bool { return op.Confirm != nil || len(op.Needs) > 0 })
}

// Inert reports whether a call, admitted or not, has no bearing on any other. The grader skips such calls, so a new
// key that keeps state between calls must be listed here.
func (t *Tool) Inert() bool {
	return !t.Effect && !t.Irreversible && len(t.Cases)+len(t.Reads)+len(t.Needs)+len(t.Steps)+len(t.Limits) == 0 && !t.Precedent
}

// Accepts reports whether a definition with this digest is one that the policy allows.
func (t *Tool) Accepts(digest string) bool { return t.Pin == "" || t.Pin == digest }

// ReadOf returns the first entry of "reads" for a kind of record, or nil.
func (t *Tool) ReadOf(kind core.RecordKind) *Read {
	for _, r := range t.Reads {
		if r.Kind == kind {
			return r
		}
	}
	return nil
}

// Source returns the source of the versions that the operation gives for a kind that it reads.
func (t *Tool) Source(kind core.RecordKind) core.ToolID {
	if t.ReadOf(kind).Version != nil {
		return ""
	}
	return t.ID()
}
