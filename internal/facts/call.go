package facts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/sql"
	"github.com/interlock-gate/interlock/internal/value"
)

// MaxRecords is the most records that one call may rest on, or cite. It counts the ids of all its needs, repeats too.
const MaxRecords = 1000

var errTooMany = fmt.Errorf("a call may name at most %d records", MaxRecords)

// Request is a call as a transport received it.
type Request struct {
	// Origin needs no Policy or Case, and has the tool's name as the caller wrote it.
	Origin core.Origin
	// Claims are those of the caller's token, as a JSON object, if it had any.
	Args, Claims value.Raw
	// Identity, if set, takes the place of the arguments in the call's fingerprint. Consent is then bound to it.
	Identity value.Raw
	// Fault and Flaw say why the transport found the request unfit to send.
	Fault core.Reason
	Flaw  string
	// Reported says that the caller runs the tool itself, and reports its answer.
	Reported bool
	// Retry marks the repeat of a call whose target asked for input.
	Retry bool
	// Input is what the caller has answered to the target's questions, if that adds anything to the arguments.
	Input value.Raw
	// Impatient has the call answered at once, in place of waiting for a confirmation.
	Impatient bool
	// SharedRun says that the call came with neither a session nor a run's name, so that other chats may be in its run.
	SharedRun bool
	// Probe marks a read that the gate makes to learn about the server. No agent sees its answer, so it is evidence for nothing.
	Probe bool
	// Parent is the call from which the gate derived this one, whose secrets are this one's too.
	Parent *Call

	// rules, if set, take the place of the policy's.
	rules *policy.Tool
}

// Keys is what facts need of the gate's key. A handle.MAC is one.
type Keys interface {
	Digest([]byte) core.Digest
	Open(token string) (core.Handle, bool)
	// Conceal returns the id by which core knows the record of a name.
	Conceal(core.RecordKind, core.RecordID) core.RecordID
}

// Call is a request as one version of a policy reads it. It does not change.
type Call struct {
	Request Request
	Policy  *policy.Policy
	// Tool is the rules of the operation, or of the tool if no case applies.
	Tool   *policy.Tool
	Listed bool
	// Origin is as the ledger has it.
	Origin core.Origin
	// Fingerprint covers the policy's name, the tool and the arguments, without
	// those that belong to the gate. It is stored format.
	Fingerprint core.Digest
	// Statement is what the call of a tool that runs SQL would do.
	Statement *sql.Statement
	// Offered lists the authentic handles that came with the call.
	Offered []core.Handle

	keys    Keys
	members value.Object // the arguments as sent, without the evidence
	args    map[string]any
	forged  bool
	// foreign says that the argument for handles holds a text that is none, and so may be meant for the tool.
	foreign bool
	// fault says why the call cannot be sent at all, and objection why no case applies.
	fault, objection Remark

	redaction redaction
}

// Parse reads a request. What is wrong with it becomes a fact, so that the call
// is recorded and refused like any other.
func Parse(p *policy.Policy, r Request, keys Keys) *Call {
	c := &Call{Request: r, Policy: p, Origin: r.Origin, keys: keys}
	c.Tool, c.Listed = p.Tool(r.Origin.Tool)
	if r.rules != nil {
		c.Tool, c.Listed = r.rules, true
	}
	if err := c.parse(r.Args); err != nil {
		c.args = nil
		c.fault = Remark{Reason: core.ReasonBadArguments, Text: err.Error() + "."}
		if errors.Is(err, value.ErrTooDeep) || errors.Is(err, value.ErrTooMany) || errors.Is(err, errTooMany) {
			c.fault.Reason = core.ReasonTooLarge
		}
	} else if c.Tool.Cases != nil {
		if c.Tool.SQL != "" {
			c.parseStatement()
		}
		c.Tool, c.objection = c.chooseCase()
	}
	if r.Fault != "" {
		c.fault = Remark{Reason: r.Fault, Text: r.Flaw + "."}
	}
	for _, name := range c.Tool.Supplied {
		delete(c.args, name)
	}
	c.Origin.Policy = p.Name
	c.Origin.Tool = core.ToolID(handle.Label(string(r.Origin.Tool)))
	c.Origin.Case = c.Tool.Case
	identity := any(c.args)
	if r.Identity != nil {
		identity = string(r.Identity)
	}
	c.Fingerprint = keys.Digest(value.Append(nil, []any{string(p.Name), string(c.Origin.Tool), identity}))
	return c
}

// Receipts reports whether the call's evidence is looked up in its run, and not passed as handles.
func (c *Call) Receipts() bool { return c.Policy.UsesReceipts(c.Request.SharedRun) }

// Args returns the arguments, without those that belong to the gate. The caller must not change them.
func (c *Call) Args() map[string]any { return c.args }

// parse reads the arguments, and takes the handles out of them. It refuses any that a target might read otherwise
// than the policy does.
func (c *Call) parse(raw value.Raw) error {
	if len(raw) == 0 || raw.Kind() == 'n' {
		raw = value.Raw("{}")
	}
	if raw.Kind() != '{' {
		return errors.New("the arguments must be a JSON object")
	}
	if value.TooMany(raw) {
		return fmt.Errorf("the arguments are too large: %w", value.ErrTooMany)
	}
	var err error
	c.members, err = value.ParseObject(raw)
	if err != nil {
		return fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	known := c.Tool.Arguments
	evidenceArg := c.Policy.EvidenceArg
	takes := c.Tool.TakesEvidence() && !c.Receipts()
	if takes {
		known = append(slices.Clip(known), evidenceArg)
	}
	if err := c.members.Ambiguity(known...); err != nil {
		return err
	}
	parsed, err := value.ParseStrict(raw)
	if err != nil {
		return err
	}
	c.args = parsed.(map[string]any)
	if takes {
		if err := c.cite(c.args[evidenceArg]); err != nil {
			return err
		}
	}
	// Handles sent to a tool that needs none are the gate's business too.
	if takes || handle.Appears(string(c.members.Get(evidenceArg))) {
		c.members = c.members.Without(evidenceArg)
		delete(c.args, evidenceArg)
	}
	for _, v := range c.args {
		if err := c.checkNested(v); err != nil {
			return err
		}
	}
	return nil
}

// checkNested refuses a key that a case-blind target would take for one that
// the policy reads, while the policy does not see it.
func (c *Call) checkNested(v any) error {
	items, _ := v.([]any)
	object, _ := v.(map[string]any)
	for key, item := range object {
		if names := c.Tool.Nested[value.Fold(key)]; names != nil && !slices.Contains(names, key) {
			return fmt.Errorf("the key %q differs from %q only in case", key, names[0])
		}
		items = append(items, item)
	}
	for _, item := range items {
		if err := c.checkNested(item); err != nil {
			return err
		}
	}
	return nil
}

var word = regexp.MustCompile(`[^\s,;\[\]"'\\]+`)

// cite reads an array of handles, or a string that holds one or more.
func (c *Call) cite(evidence any) error {
	items, isList := evidence.([]any)
	if !isList && evidence != nil {
		items = []any{evidence}
	}
	var tokens []string
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return fmt.Errorf("%q must be an array of handles, each a string", c.Policy.EvidenceArg)
		}
		c.foreign = c.foreign || word.MatchString(text) && !handle.Resembles(text)
		tokens = append(tokens, word.FindAllString(text, MaxRecords+1)...)
		if len(tokens) > MaxRecords {
			return errTooMany
		}
	}
	for _, token := range tokens {
		if h, authentic := c.keys.Open(token); authentic {
			c.Offered = append(c.Offered, h)
		} else {
			c.forged = true
		}
	}
	return nil
}

// chooseCase returns the first case that holds. One that cannot be evaluated
// ends the search, since it might have been the one.
func (c *Call) chooseCase() (*policy.Tool, Remark) {
	s := c.newScope(0, expr.Work)
	for _, op := range c.Tool.Cases {
		if holds, err := op.When.Holds(&s.Scope, false); err != nil {
			return c.Tool, unevaluable(core.ReasonBadArguments, op.When, err)
		} else if holds {
			return op, Remark{}
		}
	}
	return c.Tool, Remark{Reason: core.ReasonOperationUnlisted}
}
