package draft

import (
	"fmt"
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Compare returns what a policy names and the server lacks, and notes on the
// tools that the policy leaves out.
func Compare(p *policy.Policy, definitions []value.Object) (faults, notes []string) {
	offered := map[core.ToolID]value.Object{}
	for _, definition := range definitions {
		name := core.ToolID(definition.String("name"))
		offered[name] = definition
		if p.Tools[name] == nil {
			fate := "is hidden and refused"
			if p.PassUnlisted {
				fate = "passes with no rule"
			}
			notes = append(notes, fmt.Sprintf("note: the server's tool %s is not in the policy, so it %s", value.Word(name), fate))
		}
	}
	arguments := p.Arguments()
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		definition := offered[name]
		if t, _ := p.Tool(name); definition == nil && t.Preset != "" && !isRecheck(p, name, offered) {
			continue // a server may be run with only some of its tools
		}
		if definition == nil {
			faults = append(faults, fmt.Sprintf("the server has no tool %s", value.Word(name)))
			continue
		}
		// A schema that lists no properties says nothing of what it takes.
		schema := definition.Object("inputSchema")
		taken := properties(schema, schema)
		for _, named := range arguments[name] {
			if taken != nil && !slices.ContainsFunc(taken, func(a *argument) bool { return a.top == named }) {
				faults = append(faults, fmt.Sprintf("the server's %s has no argument %s", value.Word(name), value.Word(named)))
			}
		}
		if err := proxy.OwnEvidence(p, definition); err != nil && !p.Receipts {
			faults = append(faults, err.Error())
		}
		if t, _ := p.Tool(name); !t.Accepts(upstream.Pin(definition)) {
			faults = append(faults,
				fmt.Sprintf("the definition of %s is not the pinned one; it is now %s", value.Word(name), upstream.Pin(definition)))
		}
	}
	return faults, notes
}

// isRecheck reports whether one of the offered tools has the gate call this one.
func isRecheck(p *policy.Policy, name core.ToolID, offered map[core.ToolID]value.Object) bool {
	return slices.ContainsFunc(p.Operations(), func(t *policy.Tool) bool {
		return offered[t.Name] != nil &&
			slices.ContainsFunc(t.Needs, func(n *policy.Need) bool { return n.Recheck != nil && n.Recheck.Tool == name })
	})
}
