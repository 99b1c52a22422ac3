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

// best returns the record that fits, and whose parents the write can name. Where several reads fit, it prefers one that
// takes the id, is not deprecated, and is called after the write's own subject. If those are of different things, it is nil.
func (b binder) best(key *argument, fits func(*record) bool) *binding {
	var candidates []*binding
	for _, r := range where(b.readable, fits) {
		x, complete := &binding{record: r, key: key}, true
		for _, parent := range r.parents {
			own := counterpart(b.o, parent, key)
			x.keys, complete = append(x.keys, own), complete && (own != nil || !parent.required)
		}
		if complete {
			candidates = append(candidates, x)
		}
	}
	candidates = narrow(candidates,
		func(x *binding) bool { return !x.listed },
		func(x *binding) bool { return !x.reader.tool.deprecated() },
		func(x *binding) bool { return slices.Equal(x.subject, b.o.subject) },
		func(x *binding) bool { return slices.Equal(x.subject, x.reader.subject) },
		func(x *binding) bool { return key != nil && slices.Equal(x.subject, key.noun) },
		func(x *binding) bool { return slices.Contains(b.records, x.record) },
		func(x *binding) bool { return x.own == nil || x.own.required },
		func(x *binding) bool { return !slices.Contains(x.keys, nil) })
	if slices.ContainsFunc(candidates, func(x *binding) bool { return !slices.Equal(x.subject, candidates[0].subject) }) {
		return nil
	}
	return first(candidates)
}

// named returns the record that an argument names.
func (b binder) named(key *argument, subject []string) *binding {
	if key == nil {
		return nil
	}
	return b.best(key, func(r *record) bool { return r.isNamedBy(key, subject) })
}

// leftOver returns an id that the write requires, and that x does not account for.
func (b binder) leftOver(x *binding) *argument {
	return b.o.find(func(a *argument) bool { return a.required && a.isID() && !a.target && !a.list && !x.uses(a) })
}

// changed returns the very record that the write changes. It is nil where that
// is not clear, or no read gives it: a parent never stands in for it.
func (b binder) changed() *binding {
	o := b.o
	if o.container != nil {
		if x := b.inContainer(); x != nil || o.effect == destroys {
			return x
		}
	}
	subject := o.subject
	own := b.ownKey(o, subject)
	joins := (joinVerbs.has(o.verb) || o.verb == "set") && associations.has(last(subject)) && len(subject) > 1
	if own != nil && !joins {
		x := b.named(own, subject)
		for ; x == nil && len(own.noun) == 0 && o.effect != destroys && attributes.has(last(subject)); x = b.named(own, subject) {
			subject = subject[:len(subject)-1]
		}
		// In "update_default_branch(project_id, default_branch)" it can only be the new value.
		if parent := b.byEveryID(nil, false); x == nil && parent != nil && o.effect == changes && list("update set change").has(o.verb) && own.suffix == nil &&
			o.find(func(a *argument) bool { return a != own && !parent.uses(a) }) == nil {
			return parent
		}
		if x != nil || !own.list || own.inner == nil || slices.Contains(own.suffix, "id") {
			return x
		}
	}
	// No argument names it, as with a project's settings, so its parents must.
	if x := b.best(nil, func(r *record) bool { return r.own == nil && len(subject) > 0 && slices.Equal(r.subject, subject) }); x != nil && own == nil &&
		b.o.find(func(a *argument) bool { return a.required && a.scalar() && a.suffix != nil && !x.uses(a) }) == nil && (o.effect != destroys || x.keys != nil) {
		return x
	}
	if o.effect == destroys && !joins && len(subject) > 0 {
		return nil
	}
	// What is left is a part of a record: "update_order_address", or "refund".
	for end := len(subject); end >= 0; end-- {
		if x := b.named(b.ownKey(o, subject[:end]), subject[:end]); x != nil && end < len(subject) && (joins || b.leftOver(x) == nil || own != nil) {
			return x
		}
		hasNoID := own == nil && end == len(subject) && end > 1 // as the members in "update_room_members"
		if end > 0 && !joins && !hasNoID && !attributes.has(subject[end-1]) && o.find(func(a *argument) bool { return slices.Contains(a.words, subject[end-1]) }) == nil {
			return b.byEveryID(o.find(func(a *argument) bool {
				return a.required && a.isID() && !slices.Contains(subject, last(a.noun)) && len(subject) > 1
			}), true)
		}
	}
	return b.byEveryID(nil, false)
}

// byEveryID returns the record whose id takes in every id that the write requires.
// If the name is about something else, only an id that no other record has will do.
func (b binder) byEveryID(other *argument, aboutOther bool) *binding {
	for _, a := range slices.Backward(b.o.arguments) {
		if x := b.named(a, nil); x != nil && a.required && a.suffix != nil && !a.target && b.leftOver(x) == nil &&
			(!aboutOther || other != nil && !slices.Contains(b.o.subject, last(a.noun)) && slices.ContainsFunc(x.keys, b.inSubject)) {
			return x
		}
	}
	return nil
}

func (b binder) inSubject(a *argument) bool {
	return a != nil && slices.Contains(b.o.subject, last(a.noun))
}

// inContainer binds "add_label_to_card" and "remove_label_from_card" to the card, and "move_card_to_list" to the card too.
func (b binder) inContainer() *binding {
	o := b.o
	own, holder := b.ownKey(o, o.subject), b.ownKey(o, o.container)
	inner := b.named(own, o.subject)
	outer := b.named(holder, o.container)
	switch {
	case inner != nil && (inner.uses(holder) || holder == own):
		return inner
	case inner != nil && outer != nil && joinVerbs.has(o.verb):
		return outer
	case inner != nil && !associations.has(last(o.subject)):
		return inner
	case associations.has(last(o.subject)) || o.effect != destroys && (own == nil || own == holder):
		return outer
	}
	return nil
}

// holder returns the existing record that something is added to.
func (b binder) holder() *binding {
	if b.o.container != nil {
		return b.named(b.ownKey(b.o, b.o.container), b.o.container)
	}
	if x := b.changed(); x != nil && !slices.Equal(x.subject, b.o.subject) || len(b.o.subject) == 0 {
		return x
	}
	return b.byEveryID(nil, false)
}

// guardRead leaves a read free, unless it is told to save what it finds.
func (o *operation) guardRead() {
	if o.basis != "" {
		o.guess("%s it only reads", o.basis)
	}
	if a := o.find(func(a *argument) bool { return a.target && a.isPath() && (o.choice == "" || a.required) }); a != nil && a.required {
		o.writes = true
		o.ask(always, "it may overwrite what %s names, so a person confirms each call", a)
	} else if a != nil {
		o.ask(a.given(), "it may overwrite what %s names, so a person confirms that", a)
	}
}

// guard decides the rules of one operation that is no read.
func (b binder) guard() {
	o := b.o
	o.writes = true
	destination := o.find(func(a *argument) bool {
		return a.target && (a.isPath() || len(a.words) == 1) && a.scalar() && !a.list && a.words[0] != "to"
	})
	own := b.ownKey(o, o.subject)
	switch {
	case o.statement() != nil:
		o.ask(always, "%s can say anything, so a person confirms each call", o.statement())
	case o.effect == unclear:
		o.ask(always, "what it does is not clear, so a person confirms each call")
	case o.effect == creates && destination != nil && destination.isPath():
		b.overwrite(destination, "")
	case o.effect == creates && own != nil && own.isPath() && b.named(own, o.subject) != nil:
		b.overwrite(own, "")
	case o.effect == adds && list("append prepend").has(o.verb) && b.holder() != nil && own == nil:
		b.bind(b.holder(), need{write: true}, "it changes the %s that %s names, so that must have been read")
	case o.effect == adds && o.container != nil && !associations.has(last(o.subject)) && (own == nil || !own.isID()),
		o.effect == adds && o.verb == "add" && len(o.subject) > 0 && !associations.has(last(o.subject)) && (own == nil || !own.isID()),
		o.effect == adds && o.verb != "add" && len(o.subject) > 0 && !list("append prepend").has(o.verb) && own == nil:
		if x := b.holder(); x != nil {
			b.bind(x, need{}, "it adds to the %s that %s names, so that must have been read")
		} else {
			o.guess("%s it only makes something new", o.basis)
		}
	case o.effect == creates && (own == nil || !own.list || own.inner != nil || !own.isID() || !own.required): // else it makes something of existing ones
		o.guess("%s it only makes something new", o.basis)
	default:
		b.change(destination)
	}
	if o.statement() == nil {
		b.restOnRuns()
	}
	if len(o.needs) == 0 || !o.needs[0].write {
		b.askIfGiven(overwriteArguments, "with %s it may replace what is there, so a person confirms that")
	} else if key := o.needs[0].key; key == nil || !key.required || !key.isID() && !slices.Contains(o.subject, last(key.noun)) {
		b.askIfGiven(selectorArguments, "with %s it may change other records too, so a person confirms that")
	}
	if b.hintsVary && hint(o.tool.definition, "destructiveHint") == 't' && o.choice == "" && !slices.ContainsFunc(o.needs, func(n need) bool { return n.write }) {
		o.ask(always, "the server calls it destructive, so a person confirms each call")
	}
}

// bind has the operation need a record. why takes its kind, and what names it.
func (b binder) bind(x *binding, n need, why string) {
	b.adopt(x.record)
	n.binding = x
	for n.as = cmp.Or(n.as, x.kind); slices.ContainsFunc(b.o.needs, func(other need) bool { return other.as == n.as }); {
		n.as = "other_" + n.as
	}
	b.o.needs = append(b.o.needs, n)
	b.o.guess(why+"%s", x.kind, x, b.flows.of(b.o, x.key).counted())
}

func (b binder) change(destination *argument) {
	o, x := b.o, b.changedInRuns(b.changed())
	if x == nil || x.named() != "" && list("clear prune purge flush wipe reset").has(o.verb) {
		o.ask(always, "it may change or delete something that no read is known to show, so a person confirms each call")
		return
	}
	seesAbsence := x.rechecksFor(o)
	// "create_or_update_commit_status" makes a status, and the commit must exist.
	isOwn := len(o.thing()) == 0 || len(x.subject) == 0 || last(o.thing()) == last(x.subject) || x.key != nil && x.key.isPath()
	if o.effect == upserts && isOwn && !seesAbsence {
		o.ask(always, "it may overwrite something, and no read shows when there is nothing, so a person confirms each call")
		return
	}
	stores := o.effect == upserts || b.setsWhole(x) || o.verb == "push" && x.key != nil && x.key.isPath()
	b.bind(x, need{write: true, mayCreate: seesAbsence && stores && isOwn}, "it changes the %s that %s names, so that must have been read")
	if destination != nil && x.key != nil && x.own.isPath() && !x.listed {
		b.overwrite(destination, "destination")
	}
}

// setsWhole tells "set(key, value)" and "set_secret(name, value)", which store a record under a name that the caller
// chooses, from "set_status(id)", which changes a part of one that must exist.
func (b binder) setsWhole(x *binding) bool {
	return b.o.verb == "set" && x.key != nil && !x.key.list && slices.Equal(b.o.thing(), x.subject) && !slices.Contains(x.key.suffix, "id") &&
		len(words(cmp.Or(b.o.choice, "set"))) == 1
}

// overwrite guards a path that the write fills, whether or not something is there.
func (b binder) overwrite(path *argument, as string) {
	bare := *path
	bare.noun, bare.suffix = nil, []string{"path"}
	if x := b.named(&bare, b.o.subject); x != nil && x.rechecksFor(b.o) {
		x.key = path
		b.bind(x, need{write: true, mayCreate: true, as: as}, "it may overwrite the %s that %s names, so that must have been read, or not exist")
	} else {
		b.o.ask(path.given(), "it may overwrite what %s names, so a person confirms that", path)
	}
}

func (b binder) askIfGiven(names vocabulary, why string) {
	for _, a := range b.o.arguments {
		switch {
		case a.inner != nil || !names.has(a.joined()):
		case a.kind() == "boolean":
			b.o.ask(a.optional()+".orValue(false) != false", why, a)
		default:
			b.o.ask(a.given(), why, a)
		}
	}
}
