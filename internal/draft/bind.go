package draft

import (
	"cmp"
	"slices"
	"strings"
)

// binding is a record that a write names.
type binding struct {
	*record
	// key is the write's argument for the record's own id, and keys those for its parents.
	// One of keys is nil where the parent is optional, and the write lacks it.
	key  *argument
	keys []*argument
}

func (b *binding) uses(a *argument) bool { return a == b.key || slices.Contains(b.keys, a) }

// String lists the arguments that name the record.
func (b *binding) String() string {
	var names []string
	for _, a := range append(slices.Clone(b.keys), b.key) {
		if a != nil {
			names = append(names, a.String())
		}
	}
	return cmp.Or(strings.Join(names, " + "), "the tool")
}

// binder binds one write.
type binder struct {
	*catalog
	o        *operation
	readable []*record
	// flows is what recorded runs show. It is empty without them.
	flows *flows
}

// A write is bound to a record by four rules:
//
//  1. The write has every argument that the record's read needs to name it.
//  2. An argument such as "issue_id" names its own thing, and a bare "id" the thing that the tool is called after.
//  3. A parent never stands in for its child: the write names nothing below the record, and a delete deletes that very record.
//  4. If records of different kinds still fit, the one that is named most fully is meant. If that leaves several, a person is asked.

// changed returns the record that the write changes, or nil.
func (b binder) changed() *binding {
	return b.best(where(b.candidates(), func(x *binding) bool { return !b.namesChild(x) && !b.deletesOther(x) }))
}

// candidates returns the records that the write can name, by rules 1 and 2.
func (b binder) candidates() (all []*binding) {
	for _, r := range b.readable {
		keys := []*argument{nil} // the parents alone may name it, as they do a project's settings
		if r.own != nil {
			keys = where(b.o.arguments, func(a *argument) bool { return a.couldBeKey() && b.names(a, r) })
		} else if len(r.subject) == 0 || !b.isAbout(r) || r.reader.verb == "list" && b.o.effect == upserts {
			continue
		}
		for _, key := range keys {
			if x := b.withParents(r, key); x != nil {
				all = append(all, x)
			}
		}
	}
	return all
}

// withParents binds a record by a key, and by the write's arguments for its parents. It returns nil if the write
// lacks a parent that the read requires.
func (b binder) withParents(r *record, key *argument) *binding {
	x := &binding{record: r, key: key}
	for _, parent := range r.parents {
		own := counterpart(b.o, parent, key)
		if own == nil && parent.required {
			return nil
		}
		x.keys = append(x.keys, own)
	}
	return x
}

// names reports whether an argument of the write is the record's own id.
func (b binder) names(a *argument, r *record) bool {
	switch {
	case !sameSuffix(r.own, a) || r.isNamesake(b.o.subject):
		return false
	case len(a.noun) > 0 && a.suffix == nil: // "table" may be a table's name, but "label" a label's text
		return a == b.ownKey(b.o, b.o.thing()) && r.isCalled(a.noun) || a.joined() == r.own.joined() && a.required
	case len(a.noun) > 0: // an optional id of something that the name does not mention is a new value
		return r.isCalled(a.noun) && (a.required || b.mentions(a.noun))
	case a != b.bareKey() && a.joined() != r.own.joined():
		return false
	case r.own.isPath() && (a.isPath() || a.suffix == nil) && !r.listed:
		return folders.inAny(r.subject) == folders.inAny(b.o.subject) && (a.required && r.own.required || b.isAbout(r))
	}
	return b.isAbout(r)
}

// bareKey returns the write's likeliest argument such as "id" or "name".
func (b binder) bareKey() *argument { return b.ownKey(b.o, nil) }

// mentions reports whether the tool's name has a thing's last word.
func (b binder) mentions(noun []string) bool {
	return slices.ContainsFunc(slices.Concat(b.o.subject, b.o.container), func(word string) bool { return alike(word, last(noun)) })
}

// isAbout reports whether the tool's name is about the record, or about a part of it that has no id of its own.
// The part is then a common attribute, as in "update_order_status", or has an argument for its new value.
func (b binder) isAbout(r *record) bool {
	isPart := func(word string) bool {
		return attributes.has(word) || b.o.find(func(a *argument) bool { return slices.Contains(a.words, word) }) != nil
	}
	isAny := slices.ContainsFunc(r.parents, func(p *argument) bool { return p.required && sorts.has(last(p.words)) })
	for _, phrase := range [][]string{b.o.thing(), b.o.container} {
		for end := len(phrase); end > 0; end-- {
			if r.isCalled(phrase[:end]) || len(r.subject) > 0 && endsWith(phrase[:end], r.subject) && b.isOnlyQualified(phrase[:end], r) {
				return true
			}
			if !isPart(phrase[end-1]) {
				break
			}
		}
	}
	// A read that takes any sort of record, or has no subject, is about whatever a write with its arguments is about.
	hasNoSubject := len(r.subject) == 0 && len(b.o.subject) == 0
	return r.own != nil && (hasNoSubject || isAny && (len(r.subject) == 0 || every(b.o.subject, isPart)))
}

// isOnlyQualified reports whether the words before a record's name only qualify it. In "set_default_address" they
// do. In "delete_issue_note" they name another thing, unless an issue is the note's parent.
func (b binder) isOnlyQualified(phrase []string, r *record) bool {
	before := phrase[:len(phrase)-len(r.subject)]
	return b.o.verb == "" || qualifiers.inAll(before) || every(before, func(word string) bool {
		return slices.ContainsFunc(r.parents, func(p *argument) bool { return slices.Contains(p.words, word) })
	})
}

// joins reports whether the write ties two things together or parts them, so that both go on existing.
func (b binder) joins() bool {
	o := b.o
	if o.verb != "remove" && o.verb != "add" && o.verb != "set" {
		return joinVerbs.has(o.verb)
	}
	if o.container != nil { // as in "add_label_to_card"
		return true
	}
	// As in "add_card_label", or in "remove_page_alias(alias)".
	takesValue := o.find(func(a *argument) bool { return a.suffix == nil && last(a.words) == last(o.subject) }) != nil
	return len(o.subject) > 1 && (associations.has(last(o.subject)) || takesValue && o.verb == "remove")
}

// namesChild reports whether the write has an id of its own subject, which the record does not account for.
func (b binder) namesChild(x *binding) bool {
	own := b.ownKey(b.o, b.o.thing())
	return b.o.find(func(a *argument) bool {
		if x.uses(a) || !a.couldBeKey() || !a.required && a != own {
			return false
		}
		if len(a.noun) == 0 { // a bare "id" is always the subject's, and a bare "name" may be a new value
			return a.required && (a.isID() || a == own && !x.isCalled(b.o.thing()) && !attributes.has(last(b.o.subject)))
		}
		if len(b.o.thing()) == 0 && b.o.container == nil { // with no subject, any id may be the one that it acts on
			return a.isID() && !a.list
		}
		namesRecord := x.key != nil && x.isCalled(a.noun)
		isAttribute := attributes.has(last(a.noun)) && a.suffix == nil
		namesSubject := alike(last(a.noun), last(b.o.thing()))
		if b.joins() || namesRecord || isAttribute || !namesSubject || a.list {
			return false
		}
		// In "update_default_branch(project_id, default_branch)" it can only be the new value.
		return a.suffix != nil || b.hasOtherValue(x, a)
	}) != nil
}

// hasOtherValue reports whether the write has another required argument that could be the new value, or needs none.
func (b binder) hasOtherValue(x *binding, than *argument) bool {
	return b.o.effect == destroys || b.o.find(func(a *argument) bool { return a.top != than.top && !x.uses(a) && a.required }) != nil
}

// deletesOther reports whether the write deletes something that is not the record.
func (b binder) deletesOther(x *binding) bool {
	thing := b.o.thing()
	if b.o.effect != destroys || b.joins() || len(thing) == 0 || len(x.subject) == 0 {
		return false
	}
	isFile := x.key != nil && x.key.isPath()
	hasOtherName := !alike(last(thing), last(x.subject)) && !isFile
	namesNothing := x.key == nil && x.keys == nil
	return x.view || hasOtherName || namesNothing
}

// best applies rule 4. Of several reads of one thing, it takes one that is asked by id and is not deprecated.
func (b binder) best(all []*binding) *binding {
	o := b.o
	all = where(all, func(x *binding) bool { // a record goes before its own parent
		return !slices.ContainsFunc(all, func(child *binding) bool {
			return x.key != nil && child.key != nil && slices.Contains(child.keys, x.key)
		})
	})
	calledAfter := func(phrase []string) func(*binding) bool {
		return func(x *binding) bool {
			return len(phrase) > 0 && len(x.subject) > 0 && alike(last(phrase), last(x.subject))
		}
	}
	if b.joins() { // "add_label_to_card" and "add_card_label" change the card
		all = narrow(all, calledAfter(o.container), calledAfter(o.subject[:min(1, len(o.subject))]))
	}
	all = narrow(all,
		func(x *binding) bool { return !x.listed },
		func(x *binding) bool { return slices.Equal(x.subject, o.thing()) && (x.key != nil || !b.joins()) },
		func(x *binding) bool { return x.key != nil },
		calledAfter(o.thing()),
		func(x *binding) bool { return b.mentions(x.subject) },
		func(x *binding) bool { return x.key == nil || x.key.required },
		func(x *binding) bool { return x.key == nil || x.key.isID() },
		func(x *binding) bool { return x.key == nil || x.key.inner == nil },
		func(x *binding) bool { return x.key == nil || slices.Equal(x.subject, x.key.noun) },
		func(x *binding) bool { return x.key == nil || x.key.joined() == x.own.joined() },
		func(x *binding) bool { return !x.reader.tool.deprecated() },
		func(x *binding) bool { return slices.Equal(x.subject, x.reader.subject) },
		func(x *binding) bool { return slices.Contains(b.records, x.record) },
		func(x *binding) bool { return x.own == nil || x.own.required },
		func(x *binding) bool { return !slices.Contains(x.keys, nil) })
	if slices.ContainsFunc(all, func(x *binding) bool { return !slices.Equal(x.subject, all[0].subject) || x.key != all[0].key }) {
		return nil
	}
	return first(all)
}

// holder returns the existing record that something new is added to.
func (b binder) holder() *binding {
	return b.best(where(b.candidates(), func(x *binding) bool {
		return x.key != nil && (len(b.o.subject) == 0 || !slices.Equal(x.subject, b.o.subject))
	}))
}

// file returns the record that a path names, whatever the argument is called.
func (b binder) file(path *argument) *binding {
	var all []*binding
	for _, r := range b.readable {
		if r.own != nil && r.own.isPath() && !r.listed && folders.inAny(r.subject) == folders.inAny(b.o.subject) {
			all = append(all, b.withParents(r, path))
		}
	}
	return b.best(where(all, func(x *binding) bool { return x != nil }))
}
