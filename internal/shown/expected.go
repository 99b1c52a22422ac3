package shown

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/internal/value"
)

// Outcome is what an agent knows of a write that it has made.
type Outcome struct {
	Args map[string]any
	// Answer is the tree of the write's answer.
	Answer any
	// Before is the record just before the write. It is nil if that is not known, and Nothing if there was none.
	Before any
	// Text is the same as a string, if it was shown as one. Edits apply to that.
	Text any
	// Others are the call's other records as they were, such as the source of a move.
	Others []any
}

// Nothing stands for a record that did not exist.
var Nothing = map[string]any{}

// Surprises returns how a record, as it was read just after the write, differs from what the write should have left.
func (o Outcome) Surprises(after any, noise Noise) []Change {
	expected := o.texts()
	isAfter := func(candidate any) bool { return Equal(candidate, after) }
	if slices.ContainsFunc(expected, isAfter) || slices.ContainsFunc(o.Others, isAfter) || answered(o.Answer, after, noise) {
		return nil
	}
	if _, isText := after.(string); isText && expected != nil {
		return Changes(expected[0], after)
	}
	after = noise.Strip(after)
	if o.Before == nil {
		return []Change{{New: after}}
	}
	before := noise.Strip(o.Before)
	return append(slices.DeleteFunc(Changes(before, after), o.explains), o.undone(before, after)...)
}

// texts returns the texts that the write may have left, the likeliest first: the old one with its edits, or its content.
func (o Outcome) texts() (all []any) {
	edits := EditsIn(o.Args)
	if before, isText := o.Text.(string); isText && edits != nil {
		if edited, applies := Apply(before, edits); applies {
			return []any{Tree(edited)}
		}
	}
	for _, name := range sortedKeys(o.Args) {
		if edits != nil || !isContent(name) {
			continue
		}
		all = append(all, Tree(o.Args[name]))
		if text, isText := o.Args[name].(string); isText && len(text) <= mostSearched {
			if parsed, err := value.Parse([]byte(text)); err == nil { // an answer of "6" is read as a number
				all = append(all, parsed)
			}
		}
	}
	return all
}

// answered reports whether the write's own answer holds the whole record.
func answered(answer, record any, noise Noise) bool {
	holds := func(inner any) bool { return answered(inner, record, noise) }
	switch answer := answer.(type) {
	case []any:
		return slices.ContainsFunc(answer, holds)
	case map[string]any:
		for _, member := range answer {
			if holds(member) {
				return true
			}
		}
		return Compare(answer, record, noise).None()
	}
	return false
}

var (
	versionWords = set("version revision rev")
	updateWords  = set("updated modified edited changed mtime")
)

// explains holds for a member that got the value of the argument of its name, and for the bookkeeping of one write.
func (o Outcome) explains(c Change) bool {
	name := c.Path[strings.LastIndexByte(c.Path, '.')+1:]
	before, wasCount := c.Old.(int64)
	after, isCount := c.New.(int64)
	stamp, _ := c.New.(string)
	_, err := time.Parse(time.RFC3339, stamp)
	isNextVersion := versionWords.hasWordOf(name) && wasCount && isCount && after == before+1
	isUpdateTime := updateWords.hasWordOf(name) && err == nil
	if isNextVersion || isUpdateTime {
		return true
	}
	// The record may lie within its answer, so the argument may stand for any tail of the path.
	for path := strings.FieldsFunc(c.Path, isPathMark); len(path) > 0; path = path[1:] {
		if given, found := valueAt(o.Args, path); found && Equal(given, c.New) {
			return true
		}
	}
	return false
}

func isPathMark(r rune) bool { return r == '.' || r == '[' || r == ']' }

// valueAt follows a path from the argument that its first step names. What that argument leaves out is nil.
func valueAt(args map[string]any, path []string) (v any, found bool) {
	_, v, found = names{snake(path[0]): true}.member(args)
	for _, step := range path[1:] {
		object, _ := v.(map[string]any)
		items, _ := v.([]any)
		v = object[step]
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(items) {
			v = items[i]
		}
	}
	return v, found
}

// undone returns the members that the write gave a value, and that have their old one all the same.
func (o Outcome) undone(before, after any) (all []Change) {
	oldMembers, _ := before.(map[string]any)
	newMembers, _ := after.(map[string]any)
	for _, name := range sortedKeys(newMembers) {
		given, isScalar := value.Text(o.Args[name])
		found, _ := value.Text(newMembers[name])
		if isScalar && given != found && Equal(oldMembers[name], newMembers[name]) {
			all = append(all, Change{name, o.Args[name], newMembers[name]})
		}
	}
	return all
}

// Edit replaces one text by another.
type Edit struct {
	Old, New string
	// All says that every occurrence is replaced, and not only the first.
	All bool
}

var (
	oldNames = set("old old_text old_string old_str old_content find search")
	newNames = set("new new_text new_string new_str new_content replace replacement")
	allNames = set("replace_all all allow_multiple")
)

// EditsIn returns the edits in a call's arguments: the arguments themselves, or the items of a list among them.
func EditsIn(args map[string]any) (all []Edit) {
	_, old, _ := oldNames.member(args)
	_, replacement, _ := newNames.member(args)
	_, everywhere, _ := allNames.member(args)
	before, hasOld := old.(string)
	after, hasNew := replacement.(string)
	if hasOld && hasNew {
		return []Edit{{before, after, everywhere == true}}
	}
	for _, name := range sortedKeys(args) {
		items, _ := args[name].([]any)
		for _, item := range items {
			inner, _ := item.(map[string]any)
			all = append(all, EditsIn(inner)...)
		}
	}
	return all
}

// Apply makes the edits in order. It fails if the old text of one is not there.
func Apply(text string, edits []Edit) (edited string, applies bool) {
	for _, e := range edits {
		switch {
		case !strings.Contains(text, e.Old):
			return "", false
		case e.All && e.Old != "":
			text = strings.ReplaceAll(text, e.Old, e.New)
		default:
			text = strings.Replace(text, e.Old, e.New, 1)
		}
	}
	return text, true
}
