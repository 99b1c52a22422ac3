package proxy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/refusal"
	"github.com/interlock-gate/interlock/internal/value"
)

// offer rewrites one page of the list of tools for a run.
func (s *Session) offer(r *request, m wire.Message) wire.Message {
	page := m.Result()
	if page == nil {
		return m
	}
	var definitions []value.Object
	var names []core.ToolID
	for _, item := range value.Items(page.Get("tools")) {
		definition := value.Members(item)
		definitions = append(definitions, definition)
		names = append(names, core.ToolID(definition.String("name")))
	}
	e := s.hub.Engine
	offered, err := e.Offers(s.who.Principal, s.runOf(r), names)
	if err != nil {
		return wire.Error(wire.Null, wire.CodeInternal, "unavailable: the gate cannot read its ledger")
	}
	p := e.Policy()
	var items []value.Raw
	for i, definition := range definitions {
		t, _ := p.Tool(names[i])
		if !offered[names[i]] {
			continue
		}
		if t.Pin != "" && !t.Accepts(upstream.Pin(definition)) && !p.Shadow {
			e.Log.Warn("a tool's definition is not the pinned one, so it is left out of the list",
				"tool", names[i], "pin", upstream.Pin(definition))
			continue
		}
		if NeedsTasks(definition) {
			e.Log.Warn("a tool runs only as a background task, whose end the gate would not see, so it is left out of the list",
				"tool", names[i])
			continue
		}
		fault := upstream.HeaderFault(definition)
		if fault != "" && slices.ContainsFunc(s.ready(r.ctx), (*upstream.Server).MirrorsArguments) {
			e.Log.Warn("a tool is left out of the list", "tool", names[i], "why", fault)
			continue
		}
		described, err := Describe(p, definition, s.sharesRun(r))
		if err != nil {
			e.Log.Error("a tool is left out of the list", "error", err)
			continue
		}
		items = append(items, described.Raw())
	}
	page = page.With("tools", value.List(items...))
	if page.Get("cacheScope") != nil {
		page = uncached(page) // the list now depends on who asks, and when
	}
	return m.WithResult(page)
}

// NeedsTasks reports a tool that cannot be called through the gate, which withholds tasks.
func NeedsTasks(definition value.Object) bool {
	return definition.Object("execution").String("taskSupport") == "required"
}

// OwnEvidence reports a tool with an argument that the gate would take for its own.
func OwnEvidence(p *policy.Policy, definition value.Object) error {
	name := definition.String("name")
	t, _ := p.Tool(core.ToolID(name))
	if schema := definition.Object("inputSchema"); t.TakesEvidence() && declares(schema, schema, p.EvidenceArg, deepest) {
		return fmt.Errorf(`the tool %s has an argument %q of its own; give the gate's another name with "evidence_arg" in the policy`,
			value.Word(name), p.EvidenceArg)
	}
	return nil
}

// declares reports whether a schema, or one that applies to the same object, has a property.
func declares(root, schema value.Object, name string, depth int) bool {
	if schema == nil || depth == 0 {
		return false
	}
	others := []value.Object{Resolve(root, schema.String("$ref")), schema.Object("then"), schema.Object("else")}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		for _, branch := range value.Items(schema.Get(keyword)) {
			others = append(others, value.Members(branch))
		}
	}
	return schema.Object("properties").Get(name) != nil ||
		slices.ContainsFunc(others, func(other value.Object) bool { return declares(root, other, name, depth-1) })
}

// Describe returns a tool's definition as an agent must see it.
func Describe(p *policy.Policy, definition value.Object, sharedRun bool) (value.Object, error) {
	if p.UsesReceipts(sharedRun) {
		return definition, nil
	}
	t, _ := p.Tool(core.ToolID(definition.String("name")))
	return describe(p, t, definition), OwnEvidence(p, definition)
}

// describe adds to a tool's schemas what the gate adds to its calls.
func describe(p *policy.Policy, t *policy.Tool, definition value.Object) value.Object {
	takes := t.TakesEvidence()
	always := t.RequiresEvidence()
	if takes {
		var sources []string
		for _, op := range t.Operations() {
			for _, n := range op.Needs {
				source := fmt.Sprintf("the %s (from %s)", n.Kind, refusal.HowToRead(p.Readers(n.Kind), n.Kind))
				if !slices.Contains(sources, source) {
					sources = append(sources, source)
				}
			}
		}
		advice := "The handles (ev_...) from your latest read of " + strings.Join(sources, " and ") + ". A write uses its handle up."
		if !always {
			advice += " Leave it out where there is nothing to read."
		}
		x := extension{
			name:     p.EvidenceArg,
			required: always,
			schema:   value.Raw(`{"type":"array","items":{"type":"string"},"description":` + string(value.Quote(advice)) + `}`),
		}
		if !p.Shadow {
			x.removed = t.Supplied
		}
		input := x.apply(definition.Object("inputSchema"))
		definition = definition.With("inputSchema", input.Raw())
	}
	if output := definition.Object("outputSchema"); output != nil && (takes || t.GivesEvidence()) {
		x := extension{
			name: wire.StructuredKey,
			schema: value.Raw(
				`{"type":"object","description":"From the gate: handles for what was read, and the records that a write matched."}`),
		}
		definition = definition.With("outputSchema", x.apply(output).Raw())
	}
	return definition
}
