// Package draft writes a first policy from a server's tools and from recorded
// runs, and says how well any policy covers those tools.
//
// A tool's name, description and schema tell what it does (operation.go). Reads
// give records (record.go), and each write is bound to the one that it changes
// (bind.go), or else asks a person. Runs add what names do not tell (flow.go).
package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Sources is what a policy is drafted from.
type Sources struct {
	Name string
	// Server is nil where there are only runs, or function tools.
	Server      *policy.Server
	Definitions []value.Object
	// Environment holds the variables that are set, by name.
	Environment map[string]string
	// Preset names the preset for this server, if there is one.
	Preset string
	// Probe is nil unless reads may be tried.
	Probe Caller
	// Query is nil unless a database may be asked for its tables.
	Query Caller
	Runs  *Runs
	Pin   bool
	// Receipts asks for that mode.
	Receipts bool
	// Shadow asks for a policy that is not enforced.
	Shadow bool
	// Wrapped says that the server stays in a client's configuration, and out of the policy.
	Wrapped bool
}

// Policy drafts a policy that loads as it is. The notes are for its user.
func Policy(from Sources) (text string, notes []string) {
	definitions := from.Definitions
	if from.Server == nil && definitions == nil {
		definitions = from.Runs.definitions()
	}
	c := study(definitions)
	if from.Preset != "" {
		if misfit := c.leaveTo(from.Preset, definitions); misfit != "" {
			notes = append(notes, fmt.Sprintf("the preset %s was not used: %s", from.Preset, misfit))
			from.Preset = ""
		}
	}
	notes = append(notes, c.findDatabase(from.Query)...)
	flows, strangers := c.follow(from.Runs)
	if strangers != nil {
		notes = append(notes, "the runs call tools that the server lacks: "+strings.Join(strangers, ", "))
	}
	readable := c.readable()
	for _, o := range c.operations() {
		if o.effect.onlyReads() {
			o.guardRead()
		} else {
			binder{c, o, readable, flows}.guard()
		}
	}
	for _, r := range c.records {
		if from.Probe != nil && !r.listed && r.own != nil && r.own.plain() {
			notes = append(notes, r.preview(from.Probe))
		}
	}
	for _, t := range c.tools {
		t.separateUnnamed()
	}
	w := &writer{catalog: c, secrets: secrets{names: map[string]string{}, environment: from.Environment}}
	w.policy(from)
	for i, note := range notes {
		notes[i] = w.scrub(note)
	}
	if unset := w.unset(); unset != nil && !from.Wrapped {
		notes = append(notes, "secrets were left out of the draft; before you use it, set "+strings.Join(unset, ", "))
	}
	return w.String(), notes
}

// leaveTo marks the tools that a preset has. It returns why not, if the preset does not fit this version of the server.
func (c *catalog) leaveTo(preset string, definitions []value.Object) (misfit string) {
	p, err := policy.Parse("preset", []byte("version: 1\nname: preset\npreset: "+preset))
	if err != nil {
		return err.Error()
	}
	if faults, _ := Compare(p, definitions); faults != nil {
		return faults[0]
	}
	for _, t := range c.tools {
		rules, _ := p.Tool(toolID(t))
		t.preset = rules.Preset != ""
	}
	if !slices.ContainsFunc(c.tools, func(t *tool) bool { return t.preset }) {
		return "the server has none of its tools"
	}
	for _, o := range p.Operations() {
		for _, r := range o.Reads {
			c.taken = append(c.taken, string(r.Kind))
		}
	}
	return ""
}

// NameFor makes a policy's name of a server's, or of a file's.
func NameFor(name string) string {
	return cmp.Or(strings.Join(strings.Fields(value.Visible(fmt.Sprintf("%.60s", name))), "-"), "drafted")
}
