package policy

import (
	"crypto/sha256"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/internal/policy/preset"
)

// entry is one of the policy's tools. preset is set if the file says nothing of it.
type entry struct {
	pair
	preset string
}

// inherit returns the presets' tools and the file's. Of a tool in both, each key in the file
// takes the place of the preset's. It also gives f the presets' settings that the file lacks.
func (l *loader) inherit(f fields) (all []entry) {
	inherited := map[string]int{}
	for _, n := range l.list(f["preset"]) {
		given := l.preset(n)
		for key, setting := range given {
			if key != "name" && key != "tools" && f[key] == nil {
				f[key] = setting
			}
		}
		for _, tool := range l.entries(given["tools"]) {
			if i, twice := inherited[tool.key.Value]; twice {
				l.fault(placeOf(n), "the presets %s and %s both have a tool %s", all[i].preset, n.Value, tool.key.Value)
				break
			}
			inherited[tool.key.Value] = len(all)
			all = append(all, entry{tool, n.Value})
		}
	}
	for _, own := range l.entries(f["tools"]) {
		if i, found := inherited[own.key.Value]; !found {
			all = append(all, entry{pair: own})
		} else {
			merge := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!merge", Value: "<<"} // in which the first mapping wins
			both := &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{own.value, all[i].value}}
			all[i] = entry{pair: pair{own.key, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{merge, both}, Line: own.key.Line}}}
		}
	}
	return all
}

// preset returns a preset's keys, all placed on the line that names it.
func (l *loader) preset(name *yaml.Node) fields {
	text := l.presetText(l.text(name))
	root, err := document(text)
	if err != nil {
		l.fault(placeOf(name), "there is no preset %q; %s", name.Value, suggest(name.Value, preset.Names()))
		return nil
	}
	l.policy.Presets[name.Value] = string(text)
	l.policy.Digest = fmt.Sprintf("%x", sha256.Sum256(append([]byte(l.policy.Digest), text...)))
	placeOn(root, name.Line)
	return l.fields(root, "policy")
}

// placeOn moves YAML from elsewhere to a line of the file, where its faults are then reported.
func placeOn(n *yaml.Node, line int) {
	n.Line, n.Column = line, 0
	for _, inner := range n.Content {
		placeOn(inner, line)
	}
}
