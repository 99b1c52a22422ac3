package shown

import (
	"fmt"
	"maps"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/interlock-gate/interlock/internal/value"
)

// Change is one difference between two trees. Old or New is nil for a member that one of them lacks.
type Change struct {
	// Path is empty for the tree as a whole.
	Path     string
	Old, New any
}

// Changes lists how one tree differs from another.
func Changes(before, after any) []Change { return changes("", before, after) }

// changes lists the differences below a path. A list that has grown is compared item by item, and one that has shrunk as a whole.
func changes(path string, before, after any) (all []Change) {
	if Equal(before, after) {
		return nil
	}
	oldMembers, wasObject := before.(map[string]any)
	newMembers, isObject := after.(map[string]any)
	oldItems, wasList := before.([]any)
	newItems, isList := after.([]any)
	switch {
	case wasObject && isObject:
		both := maps.Clone(oldMembers)
		maps.Copy(both, newMembers)
		for _, name := range sortedKeys(both) {
			all = append(all, changes(below(path, name), oldMembers[name], newMembers[name])...)
		}
	case wasList && isList && len(oldItems) <= len(newItems):
		for i, item := range newItems {
			var old any
			if i < len(oldItems) {
				old = oldItems[i]
			}
			all = append(all, changes(fmt.Sprintf("%s[%d]", path, i), old, item)...)
		}
	default:
		all = []Change{{path, before, after}}
	}
	return all
}

// mostDescribed is the length of the longest description.
const mostDescribed = 2000

// Describe puts changes into lines for an agent. complete is false if there were too many to show.
// A line starts with a space, so that a record's text cannot pose as a line of the gate's.
func Describe(all []Change) (text string, complete bool) {
	var lines []string
	size := 0
	for _, c := range all {
		for _, line := range c.lines() {
			size += len(line) + 1
			if size > mostDescribed {
				return strings.Join(append(lines, fmt.Sprintf("  %.200s …", line), "  (and more)"), "\n"), false
			}
			lines = append(lines, "  "+line)
		}
	}
	return strings.Join(lines, "\n"), true
}

// lines describes one change: as old and new value, or as a diff for text of several lines.
func (c Change) lines() []string {
	name := "the record"
	if c.Path != "" {
		name = value.Word(c.Path)
	}
	before, wasText := c.Old.(string)
	after, isText := c.New.(string)
	if !wasText || !isText || !strings.Contains(before+after, "\n") {
		return []string{value.Visible(fmt.Sprintf("%s: %s -> %s", name, value.Append(nil, c.Old), value.Append(nil, c.New)))}
	}
	const header = 3 // lines, which name the two files
	unified := strings.Split(strings.TrimSuffix(string(diff.Diff("", []byte(before), "", []byte(after))), "\n"), "\n")[header:]
	lines := []string{name + ":"}
	for _, line := range unified {
		lines = append(lines, value.Visible(strings.ReplaceAll(line, "\t", "    ")))
	}
	return lines
}

// List names members for an agent. Of many, it names the first.
func List(members []string) string {
	const most = 12
	var words []string
	for _, name := range members[:min(len(members), most)] {
		words = append(words, fmt.Sprintf("%.80s", value.Visible(strings.ReplaceAll(name, "\n", " "))))
	}
	if len(members) > most {
		words = append(words, "and more")
	}
	return strings.Join(words, ", ")
}
