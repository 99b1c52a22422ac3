package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-gate/interlock/internal/shown"
)

// standard returns the CEL for an optional argument's default, or "" if it has none.
func (a *argument) standard() string {
	if v := a.schema.Get("default"); v != nil && strings.ContainsRune(`"0tf`, rune(v.Kind())) {
		return string(v)
	}
	return ""
}

// id returns the CEL for the record's id. own is the CEL for its own part, and keys are the arguments for its parents.
func (r *record) id(own string, keys []*argument) string {
	var parts []string
	for i, parent := range r.parents {
		switch a, otherwise := keys[i], cmp.Or(parent.standard(), `""`); {
		case a == nil:
			parts = append(parts, otherwise)
		case a.required || parent.required || !a.plain():
			parts = append(parts, a.code())
		default:
			parts = append(parts, a.optional()+".orValue("+otherwise+")")
		}
	}
	switch {
	case r.own == nil: // the kind ends the id, since every parent may be blank
		own = quote(r.kind)
	case r.own.isPath() && r.own.kind() == "string":
		own = "cleanPath(" + own + ")"
	}
	if parts == nil {
		return own
	}
	return "joinID([" + strings.Join(append(parts, own), ", ") + "])"
}

// one returns the CEL for the id of the record. For a list it is that of the item x.
func (b *binding) one() string {
	if b.key == nil {
		return b.id("", b.keys)
	}
	return b.id(b.key.code(), b.keys)
}

// ids returns the CEL for the ids of all the records that the call names.
func (b *binding) ids() string {
	if b.key == nil || !b.key.list {
		return b.one()
	}
	if b.one() == "x" {
		return field("args", b.key.top)
	}
	return field("args", b.key.top) + ".map(x, " + b.one() + ")"
}

// setting is one key of a policy, with a value that is already YAML.
type setting struct{ key, value string }

// recheck returns the arguments with which the gate reads the record again, if the write has all that they need.
func (b *binding) recheck(write *operation) (args []setting, ok bool) {
	if b.listed {
		return nil, false
	}
	for _, a := range b.reader.arguments {
		from := b.source(a, write)
		holdsKey := func(key *argument) bool { return key != nil && key.inner != nil && !key.list && key.top == a.top }
		switch {
		case from != nil && a.plain():
			args = append(args, setting{a.top, b.pass(from, a)})
		case a.inner != nil && holdsKey(b.key): // its object goes whole
		case holdsKey(b.key):
			args = append(args, setting{a.top, field("args", a.top)})
		case from == nil && a.required && a.plain() && a.choices() != nil:
			args = append(args, setting{a.top, quote(first(a.wholeChoices()))})
		case from != nil, a.required:
			return nil, false
		}
	}
	if t := b.reader.tool; t.selector != nil {
		args = append(args, setting{t.selector.top, quote(b.reader.choice)})
	}
	return args, true
}

// source returns the write's argument that has the value for one of the read's, or nil.
func (b *binding) source(a *argument, write *operation) *argument {
	if i := slices.Index(b.parents, a); i >= 0 {
		return b.keys[i]
	}
	if a == b.own {
		return b.key
	}
	return write.find(func(other *argument) bool { return a.secret() && other.plain() && other.top == a.top })
}

// wholeChoices returns those of a read's formats whose names promise all of the record. If none does, all count.
func (a *argument) wholeChoices() []string {
	return narrow(a.choices(), func(choice string) bool { return wholeFormats.inAny(words(choice)) })
}

// formats returns the reader's required choices that are no part of the id.
func (r *record) formats() []*argument {
	return where(r.reader.arguments, func(a *argument) bool {
		return a.required && a.plain() && a.choices() != nil && !slices.Contains(r.parents, a) && !r.listed
	})
}

func (b *binding) rechecksFor(write *operation) bool {
	_, ok := b.recheck(write)
	return ok
}

// pass returns the CEL that hands a write's argument on to the read's, as the type that the read takes.
func (b *binding) pass(from, to *argument) string {
	code := from.code()
	switch {
	case from == b.key && b.parents == nil && !b.own.isPath(): // a path goes as it was given, not as it was cleaned
		code = "id"
	case from.list:
		code = field("args", from.top) + ".filter(x, " + b.one() + " == id).map(x, " + code + ")[0]"
	case !from.required && !to.required && from != b.key && from.plain():
		return from.optional()
	}
	numbers := list("integer number")
	switch {
	case to.kind() == "string" && numbers.has(from.kind()):
		return "string(" + code + ")"
	case from.kind() == "string" && numbers.has(to.kind()):
		return "int(" + code + ")"
	}
	return code
}

// options returns the reader's optional arguments that are no part of the id.
func (r *record) options() []*argument {
	return where(r.reader.arguments, func(a *argument) bool {
		return !a.required && a.inner == nil && !a.secret() && a != r.own && !slices.Contains(r.parents, a) && !r.listed
	})
}

// adds holds for an option that asks for more, such as "include_comments".
func (a *argument) adds() bool { return len(a.words) > 0 && addingWords.has(a.words[0]) }

// varies reports whether the read can show all of the record in several ways, so that a recheck must ask as the agent did.
func (r *record) varies() bool {
	return r.formats() != nil || slices.ContainsFunc(r.options(), (*argument).adds)
}

// usual returns the CEL that holds if a call leaves the argument out, or gives it its default.
func (a *argument) usual() string {
	if a.standard() != "" {
		return a.optional() + ".orValue(" + a.standard() + ") == " + a.standard()
	}
	return "!(" + a.given() + ")"
}

// unusual returns the opposite of usual.
func (a *argument) unusual() string {
	if a.standard() != "" {
		return a.optional() + ".orValue(" + a.standard() + ") != " + a.standard()
	}
	return a.given()
}

// current returns the condition that a read names the record, and asks for no earlier state of it.
func (r *record) current() string {
	var conditions []string
	if r.own != nil && !r.own.required && !r.listed {
		conditions = append(conditions, r.own.given())
	}
	for _, a := range r.options() {
		if historyArguments.has(a.joined()) {
			conditions = append(conditions, a.usual())
		}
	}
	return joined(" && ", conditions...)
}

// partial returns the condition that a read shows less than the record, or "" if the gate's default will do. The
// gate knows the usual arguments for paging. Any other option may leave something out too, unless its name says
// that it adds.
func (r *record) partial() string {
	conditions := []string{"cut"}
	for _, a := range r.options() {
		switch {
		case historyArguments.has(a.joined()), shown.ChoosesPart(a.top):
		case !a.adds():
			conditions = append(conditions, a.unusual())
		case a.kind() == "boolean" && a.standard() != "false":
			conditions = append(conditions, a.optional()+".orValue(true) == false")
		}
	}
	for _, a := range r.formats() {
		if whole := a.wholeChoices(); len(whole) < len(a.choices()) {
			conditions = append(conditions, "!("+a.code()+" in ["+flow(whole, quote)+"])")
		}
	}
	if len(conditions) == 1 {
		return ""
	}
	return joined(" || ", conditions...)
}

var statedDefault = regexp.MustCompile(`(?i)\bdefault(?:s to| is|:| =)? ?(\d+)\b`)

// defaultLimit returns the YAML for the limit that the read applies if a call gives none, or "" if its definition states none.
func (r *record) defaultLimit() string {
	for _, a := range r.options() {
		limit := a.standard()
		if stated := statedDefault.FindStringSubmatch(a.schema.String("description")); limit == "" && stated != nil {
			limit = stated[1]
		}
		if n, _ := strconv.Atoi(limit); n > 0 && shown.SetsLimit(a.top) {
			return fmt.Sprintf("{%s: %d}", scalar(a.top), n)
		}
	}
	return ""
}
