package shown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// Reach is how much of a record a write destroys.
type Reach int

// The reaches.
const (
	// Edits destroys only what the call itself quotes.
	Edits Reach = iota
	// Sets gives new values to the members that the arguments name.
	Sets
	// Replaces puts something else in the record's place.
	Replaces
	// Deletes takes the record away.
	Deletes
)

var (
	editVerbs    = set("append prepend insert add comment")
	replaceVerbs = set("write put save overwrite replace upsert upload")
	deleteVerbs  = set("delete del remove rm drop destroy purge erase clear")
	patchNames   = set("edits patch diff")
	contentWords = set("content contents text body value data markdown html document source code payload blocks json yaml")
)

// ReachOf guesses the reach of a write from its tool's name and its arguments. It is used where the policy has no "replaces".
func ReachOf(tool string, args map[string]any) Reach {
	_, _, patches := patchNames.member(args)
	switch {
	case patches || EditsIn(args) != nil:
		return Edits
	case deleteVerbs.hasWordOf(tool):
		return Deletes
	case replaceVerbs.hasWordOf(tool):
		return Replaces
	case editVerbs.hasWordOf(tool):
		return Edits
	}
	return Sets
}

// isContent holds for a name such as "body" or "new_content".
func isContent(name string) bool {
	name = snake(name)
	return contentWords[name[strings.LastIndexByte(name, '_')+1:]]
}

// Write is a call that changes a record.
type Write struct {
	Reach Reach
	Args  map[string]any
	// Keys are the arguments that name the record, and so set nothing.
	Keys []string
}

// sets reports whether an argument, at any depth, has the member's name.
func (w Write) sets(member string) bool { return hasMember(w.Args, snake(member)) }

func hasMember(tree any, name string) bool {
	object, _ := tree.(map[string]any)
	items, _ := tree.([]any)
	for key, member := range object {
		if strings.TrimPrefix(snake(key), "new_") == name || hasMember(member, name) {
			return true
		}
	}
	return slices.ContainsFunc(items, func(item any) bool { return hasMember(item, name) })
}

// setsOtherThan reports whether the write gives a value to a member that a tree lacks.
func (w Write) setsOtherThan(tree any) bool {
	for name, given := range w.Args {
		fields, isObject := given.(map[string]any)
		switch {
		case slices.Contains(w.Keys, name) || hasMember(tree, strings.TrimPrefix(snake(name), "new_")) && !isObject:
		case !isObject || (Write{Args: fields}).setsOtherThan(tree):
			return true
		}
	}
	return false
}

func (w Write) setsContent() bool { return slices.ContainsFunc(sortedKeys(w.Args), isContent) }

// NeedsWhole reports whether the write would destroy what a part leaves out. tree is what the part showed.
func (w Write) NeedsWhole(p Part, tree any) bool {
	if w.Reach != Sets {
		return w.Reach != Edits
	}
	if _, isProse := tree.(string); p.Asked && p.From == Unknown && !isProse && w.setsOtherThan(tree) {
		return true // the read chose some fields, and the write sets another
	}
	contentIsCut := !p.Only || slices.ContainsFunc(p.Members, isContent)
	return contentIsCut && w.setsContent() || slices.ContainsFunc(p.Members, w.sets)
}

// Loses says which masked value the write would destroy: by storing its placeholder, or by leaving it out.
// It is empty if there is none. A write that gives the value anew loses nothing.
func (w Write) Loses(masks []Mask) string {
	if w.Reach == Deletes || len(masks) == 0 {
		return ""
	}
	sent := string(value.Append(nil, w.Args))
	stored := Masks(w.Args)
	for _, m := range masks {
		name := "the value"
		if m.Name != "" {
			name = "the value of " + value.Word(m.Name)
		}
		if slices.ContainsFunc(stored, func(other Mask) bool { return other.Text == m.Text }) {
			return fmt.Sprintf("%s, for which the call would store the placeholder %q", name, m.Text)
		}
		holderIsSet := m.Holder != "" && w.sets(m.Holder) || isContent(m.Holder) && w.setsContent()
		if (w.Reach == Replaces || w.Reach == Sets && holderIsSet) && !strings.Contains(sent, m.Name) {
			return fmt.Sprintf("%s, which was shown as %q, and which the call leaves out", name, m.Text)
		}
	}
	return ""
}
