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
//  2. An argument such as "issue_id" names its own thing. A bare "id" names the thing that the tool is called after, or that
//     the id is described as naming.
//  3. A parent never stands in for its child: the write names nothing below the record, and a delete deletes that very record.
//  4. If records of different kinds still fit, the one that is named most fully is meant. If that leaves several, a person is asked.

// changed returns the record that the write changes, or nil.
func (b binder) changed() *binding {
	return b.best(where(b.candidates(), func(x *binding) bool { return !b.namesChild(x) && !b.changesOthers(x) && !b.deletesOther(x) }))
}

// candidates returns the records that the write can name, by rules 1 and 2.
func (b binder) candidates() (all []*binding) {
	for _, r := range b.readable {
		keys := []*argument{nil} // the parents alone may name it, as they do a project's settings
		if r.own != nil {
			keys = where(b.o.arguments, func(a *argument) bool { return a.couldBeKey() && b.names(a, r) })
		} else if len(r.subject) == 0 || !b.isAbout(r) || b.isAboutParent(r) || r.reader.verb == "list" && b.o.effect == upserts {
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
		own := cmp.Or(counterpart(b.o, parent, key), b.sortFor(parent))
		if own == nil && parent.required {
			return nil
		}
		x.keys = append(x.keys, own)
	}
	return x
}

// sortFor returns the sort of record that the tool is called after, as a constant. That is what "update_contact(id)" has
// for the type of "get_record(type, id)". It returns nil for any other parent.
func (b binder) sortFor(parent *argument) *argument {
	for _, choice := range parent.choices() {
		if parent.isSort() && slices.Equal(words(choice), b.o.thing()) {
			return &argument{top: parent.top, required: true, source: quote(choice)}
		}
	}
	return nil
}

// names reports whether an argument of the write is the record's own id.
func (b binder) names(a *argument, r *record) bool {
	isOfItsSort := anyThing.inAll(r.subject) && slices.ContainsFunc(r.parents, func(p *argument) bool { return b.sortFor(p) != nil })
	switch {
	case !sameSuffix(r.own, a), a.inner != nil && !a.required && len(a.noun) > 0 && !slices.Equal(a.noun, b.o.thing()):
		return false
	case isOfItsSort:
		return a == b.ownKey(b.o, b.o.thing()) || a.joined() == r.own.joined()
	case r.isNamesake(b.o.subject):
		return false
	case a.required && a.isID() && vocabulary(r.subject).inAll(a.noun) && a.describes(r) && !b.hasIDCalled(r, a):
		return true
	case len(a.noun) > 0 && a.suffix == nil: // "table" may be a table's name, but "label" a label's text
		isSameArgument := a.joined() == r.own.joined() && a.required && (b.mentions(a.noun) || len(b.o.subject) <= 1)
		return a == b.ownKey(b.o, b.o.thing()) && r.isCalled(a.noun) || isSameArgument
	case len(a.noun) > 0: // an optional id of something that the name does not mention is a new value
		return r.isCalled(a.noun) && (a.required || b.mentions(a.noun))
	case a != b.bareKey() && a.joined() != r.own.joined():
		return false
	case a.isID() && !a.required && a != b.ownKey(b.o, b.o.thing()) && b.hasIDCalled(r, a):
		return false
	case r.own.isPath() && (a.isPath() || a.suffix == nil) && !r.listed:
		return folders.inAny(r.subject) == folders.inAny(b.o.subject) && (a.required && r.own.required || b.isAbout(r))
	}
	return b.isAbout(r)
}

// hasIDCalled reports whether the write has an id that is called after the record, other than the one given.
func (b binder) hasIDCalled(r *record, than *argument) bool {
	return b.o.find(func(a *argument) bool {
		return a != than && a.isID() && !a.target && a.inner == nil && r.isCalled(a.noun) && sameSuffix(than, a)
	}) != nil
}

// bareKey returns the write's likeliest argument such as "id" or "name".
func (b binder) bareKey() *argument { return b.ownKey(b.o, nil) }

// mentions reports whether the tool's name has a thing's last word.
func (b binder) mentions(noun []string) bool {
	return slices.ContainsFunc(slices.Concat(b.o.subject, b.o.container), func(word string) bool { return alike(word, last(noun)) })
}

// isAbout reports whether the tool's name is about the record, or about a part of it that has no id of its own.
func (b binder) isAbout(r *record) bool {
	isAny := anyThing.inAll(r.subject) &&
		slices.ContainsFunc(r.parents, func(p *argument) bool { return p.required && sorts.has(last(p.words)) })
	for _, phrase := range [][]string{b.o.thing(), b.o.container, slices.Concat(b.o.container, b.o.subject)} {
		for end := len(phrase); end > 0; end-- {
			if r.isCalled(phrase[:end]) || len(r.subject) > 0 && endsWith(phrase[:end], r.subject) && b.isOnlyQualified(phrase[:end], r) {
				return true
			}
			if !b.isPart(phrase[end-1]) {
				break
			}
		}
	}
	// A read that takes any sort of record, or has no subject, is about whatever a write with its arguments is about.
	hasNoSubject := len(r.subject) == 0 && len(b.o.subject) == 0
	return r.own != nil && (hasNoSubject || isAny && (len(r.subject) == 0 || every(b.o.subject, b.isPart)))
}

// isAboutParent reports whether the tool is called after a parent of the record. "update_group" is about no subgroups.
func (b binder) isAboutParent(r *record) bool {
	return !slices.Equal(r.subject, b.o.thing()) && slices.ContainsFunc(r.parents, func(p *argument) bool {
		return p.isID() && endsWith(r.subject, p.noun) && (slices.Equal(p.noun, b.o.thing()) || slices.Equal(p.noun, b.o.container))
	})
}

// isPart reports whether a word of the tool's name is a common attribute, or has an argument for its new value.
func (b binder) isPart(word string) bool {
	return attributes.has(word) || b.o.find(func(a *argument) bool { return slices.Contains(a.words, word) }) != nil
}

// isOnlyQualified reports whether the words before a record's name only qualify it. In "set_default_address" they
// do. In "delete_issue_note" they name another thing, unless an issue is the note's parent.
func (b binder) isOnlyQualified(phrase []string, r *record) bool {
	before := phrase[:len(phrase)-len(r.subject)]
	return b.o.verb == "" || qualifiers.inAll(before) || every(before, func(word string) bool {
		return slices.ContainsFunc(r.parents, func(p *argument) bool { return slices.Contains(p.words, word) })
	})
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
		isHolder := func(x *binding) bool { return !associations.has(last(x.subject)) }
		isLinks := func(x *binding) bool {
			return o.container != nil && slices.Equal(x.subject, slices.Concat(o.container, o.subject))
		}
		all = narrow(all, func(x *binding) bool { return x.key != nil && !x.key.list || isLinks(x) }, calledAfter(o.container), isHolder,
			calledAfter(o.subject[:min(1, len(o.subject))]))
	}
	all = narrow(all,
		func(x *binding) bool { return x.key == nil || x.key.required || x.key.inner == nil },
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

// file returns the record that a path names, whatever the argument is called. An id names one that has such an id.
func (b binder) file(path *argument) *binding {
	var all []*binding
	for _, r := range b.readable {
		if r.own == nil || r.listed {
			continue
		}
		fits := r.own.isPath() && folders.inAny(r.subject) == folders.inAny(b.o.subject)
		if path.isID() {
			fits = r.own.isID() && sameSuffix(r.own, path) && (r.isCalled(path.noun) || len(path.noun)+len(r.own.noun) == 0)
		}
		if fits {
			all = append(all, b.withParents(r, path))
		}
	}
	return b.best(where(all, func(x *binding) bool { return x != nil }))
}
