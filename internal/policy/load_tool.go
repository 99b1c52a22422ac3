package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/value"
)

var (
	reserved   = []string{"args", "now", "result", "text", "failed", "item", "id", "true", "false", "null", "in"}
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	pinShape   = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

// Reserved reports whether expressions already use name, so that no record may take it.
func Reserved(name string) bool { return slices.Contains(reserved, name) }

// toolLoader compiles one operation, and notes the arguments that it reads.
type toolLoader struct {
	*loader
	t *Tool
	// layers is the tool's keys and then, for a case, its own.
	layers []fields
	// records is the names of its records, and used the expressions compiled so far.
	records []string
	used    []*expr.Expr
}

// tool reads one tool, with its cases if it has any.
func (l *loader) tool(entry pair) *Tool {
	name := core.ToolID(l.text(entry.key))
	own := l.fields(entry.value, "tool")
	if own["sql"] != nil {
		l.addSQLCases(name, own)
	}
	if own["cases"] == nil {
		t := l.operation(&Tool{Name: name, Line: entry.key.Line}, own)
		l.coherent(t, own)
		return t
	}
	t := &Tool{Name: name, Line: entry.key.Line, Cases: []*Tool{}, Nested: map[string][]string{}}
	for _, n := range l.list(own["cases"]) {
		f := l.fields(n, "case")
		c := l.operation(&Tool{Name: name, Case: l.text(f["name"]), Line: n.Line}, own, f)
		if slices.ContainsFunc(t.Cases, func(other *Tool) bool { return other.Case == c.Case }) {
			l.fault(placeOf(n), "two cases are named %q", c.Case)
		}
		l.coherent(c, f)
		t.share(c)
	}
	if len(t.Cases) == 0 {
		l.fault(placeOf(own["cases"]), "with no case, the tool could never run; add one, or remove the tool")
	}
	t.Irreversible = l.flag(own["irreversible"], false)
	for _, c := range t.Cases {
		t.Supplied = slices.DeleteFunc(t.Supplied, func(name string) bool { return !slices.Contains(c.Supplied, name) })
		for _, other := range t.Cases {
			if i := slices.IndexFunc(other.Supplied, c.When.Touches); i >= 0 {
				l.fault(place{c.Line, 1}, "the gate sets %q itself, so no case can depend on it", other.Supplied[i])
			}
		}
	}
	l.coherent(t, own)
	return t
}

// share adds a case to a tool. The tool takes over from it whatever must be known of a call before its case is chosen.
func (t *Tool) share(c *Tool) {
	t.Cases = append(t.Cases, c)
	t.Roles = c.Roles
	t.Pin, t.SQL = c.Pin, c.SQL
	t.Effect = t.Effect || c.Effect
	t.Supplied = append(t.Supplied, c.Supplied...) // of which only those of every case stay
	t.Redact = append(t.Redact, c.Redact...)
	t.Arguments = append(t.Arguments, c.Arguments...)
	for folded, names := range c.Nested {
		t.Nested[folded] = append(t.Nested[folded], names...)
	}
}

// operation reads the rules of a tool or of one case. A case has two layers of keys: the tool's, and then its own.
//
// If both layers may have a key, choose the merge that lets less through. Use each if all entries apply, either if
// one condition is enough, and once if two values would contradict each other.
func (l *loader) operation(t *Tool, layers ...fields) *Tool {
	tl := &toolLoader{loader: l, t: t, layers: layers}
	t.Nested = map[string][]string{}
	t.Pin = l.text(layers[0]["pin"])
	t.SQL = l.text(layers[0]["sql"])
	if t.SQL != "" {
		t.Arguments = []string{t.SQL}
	}
	t.Roles = texts[core.Role](&l.walker, layers[0]["roles"])
	for _, f := range layers {
		t.Irreversible = l.flag(f["irreversible"], false) || t.Irreversible
		t.Effect = t.Effect || f["writes"] != nil
		t.Redact = append(t.Redact, texts[string](&l.walker, f["redact"])...)
		if ceiling := l.duration(f["ceiling"], 0, time.Millisecond); ceiling > l.policy.Ceiling {
			l.fault(placeOf(f["ceiling"]), "a tool's ceiling cannot exceed the policy's, which is %s", l.policy.Ceiling)
		} else if ceiling > 0 {
			t.Ceiling = min(ceiling, cmp.Or(t.Ceiling, ceiling))
		}
		if allowed := texts[string](&l.walker, f["fields"]); t.Fields == nil {
			t.Fields = allowed
		} else if allowed != nil {
			t.Fields = slices.DeleteFunc(t.Fields, func(name string) bool { return !slices.Contains(allowed, name) })
		}
	}
	t.Idempotent = l.flag(tl.once("idempotent"), false)
	t.Repeatable = l.flag(tl.once("repeatable"), false)
	t.MaskAfter = l.count(tl.once("mask_after_empty"))
	t.ActsWithin = l.duration(tl.once("acts_within"), 0, time.Millisecond)
	tl.needs()
	if len(layers) > 1 {
		t.CaseRoles = texts[core.Role](&l.walker, layers[1]["roles"])
		t.When = tl.condition(layers[1]["when"], slices.DeleteFunc(tl.variables(), func(name string) bool { return name == "now" }))
	}
	for _, n := range tl.each("reads") {
		t.Reads = append(t.Reads, tl.read(n))
	}
	tl.bounds()
	tl.people()
	answer := tl.variables("result", "text", "failed")
	t.FailedIf = tl.either("failed_if", answer)
	t.StoppedIf = tl.either("stopped_if", answer)
	t.InDoubtIf = tl.either("in_doubt_if", answer)
	t.Undo = tl.invoke(tl.once("compensate"), "invoke", tl.withRecords("result", "text"))
	for _, n := range t.Needs {
		saved := t.AsksPeople() || t.Undo != nil || t.Idempotent // a person is shown it, or a later call is made from it
		n.Consulted = saved || n.IfMatch != "" || slices.ContainsFunc(tl.used, func(e *expr.Expr) bool { return e.Uses(n.Name) })
	}
	t.Arguments = slices.Concat(t.Arguments, t.Fields, t.Supplied)
	for _, path := range t.Redact {
		names := strings.Split(path, ".")
		tl.note(names[:1], names[1:])
	}
	slices.Sort(t.Arguments)
	t.Arguments = slices.Compact(t.Arguments)
	return t
}

// variables returns the names that every expression has, and the given ones. If a record has the name of one of the
// caller's variables, that name is left out, even where the record is out of sight.
func (l *toolLoader) variables(more ...string) []string {
	caller := slices.DeleteFunc([]string{"principal", "person", "claims"}, func(name string) bool {
		return slices.Contains(l.records, name)
	})
	if l.t.SQL != "" {
		caller = append(caller, "sql")
	}
	return slices.Concat([]string{"args", "now"}, caller, more)
}

func (l *toolLoader) withRecords(more ...string) []string {
	return l.variables(slices.Concat(l.records, more)...)
}

// each returns the items of a key that is a list, the tool's first.
func (l *toolLoader) each(key string) (items []*yaml.Node) {
	for _, f := range l.layers {
		items = append(items, l.list(f[key])...)
	}
	return items
}

// once returns the value of a key of which a call can have only one.
func (l *toolLoader) once(key string) (found *yaml.Node) {
	for _, f := range l.layers {
		if found != nil && f[key] != nil {
			l.fault(placeOf(f[key]), "the tool's own %q holds for every case; give it there or in the cases, not in both", key)
		}
		found = cmp.Or(found, f[key])
	}
	return found
}

// either compiles a condition that holds if the tool's or the case's does.
func (l *toolLoader) either(key string, variables []string) *expr.Expr {
	var nodes []*yaml.Node
	for _, f := range l.layers {
		if f[key] != nil {
			nodes = append(nodes, f[key])
		}
	}
	return l.anyOf(nodes, variables)
}

func (l *toolLoader) anyOf(nodes []*yaml.Node, variables []string) (e *expr.Expr) {
	for _, n := range nodes {
		next := l.condition(n, variables)
		if e != nil && next != nil { // the line ends close any comment
			next = l.compileText(n, fmt.Sprintf("(%s\n) || (%s\n)", e.Source, next.Source), true, variables)
		}
		e = next
	}
	return e
}

func (l *toolLoader) note(arguments, nested []string) {
	l.t.Arguments = append(l.t.Arguments, arguments...)
	for _, name := range nested {
		l.t.Nested[value.Fold(name)] = append(l.t.Nested[value.Fold(name)], name)
	}
}

func (l *toolLoader) noted(e *expr.Expr) *expr.Expr {
	if e != nil {
		l.used = append(l.used, e)
		l.note(e.Arguments, e.Nested)
	}
	return e
}

func (l *toolLoader) expr(n *yaml.Node, variables []string) *expr.Expr {
	return l.noted(l.compile(n, false, variables))
}

func (l *toolLoader) condition(n *yaml.Node, variables []string) *expr.Expr {
	return l.noted(l.compile(n, true, variables))
}

// recorded compiles an expression whose value goes in the ledger.
func (l *toolLoader) recorded(n *yaml.Node, variables []string) *expr.Expr {
	e := l.expr(n, variables)
	for _, path := range l.t.Redact {
		if e.Touches(path) {
			l.fault(placeOf(n), "%q is redacted, but the value of this expression goes in the ledger", path)
		}
	}
	return e
}

// coherent reports a fault for each of the keys that could have no effect as it stands.
func (l *loader) coherent(t *Tool, f fields) {
	for _, key := range []string{"stopped_if", "in_doubt_if", "acts_within", "idempotent", "repeatable", "compensate"} {
		if f[key] != nil && !t.Effect {
			l.fault(placeOf(f[key]), `%q applies to a write; add "writes", or "writes: []" for an effect on no record`, key)
		}
	}
	if f["mask_after_empty"] != nil && !t.GivesEvidence() {
		l.fault(placeOf(f["mask_after_empty"]), `"mask_after_empty" needs "reads", to tell an empty result`)
	}
	if f["roles"] != nil && len(l.list(f["roles"])) == 0 {
		l.fault(placeOf(f["roles"]), `an empty list is ambiguous: remove "roles" to allow anyone, or the tool to allow no one`)
	}
	if f["pin"] != nil && !pinShape.MatchString(t.Pin) {
		l.fault(placeOf(f["pin"]), `a pin is "sha256:" and 64 hex digits, as "interlock init" prints it`)
	}
	if t.TakesEvidence() && !l.policy.Receipts && slices.Contains(t.Arguments, l.policy.EvidenceArg) {
		l.fault(place{t.Line, 1}, `%s has an argument %q of its own; give the gate's another name with "evidence_arg"`,
			t.Name, l.policy.EvidenceArg)
	}
}
