package draft

import (
	"cmp"
	"slices"
)

// guardRead leaves a read free, unless it is told to save what it finds.
func (o *operation) guardRead() {
	if o.basis != "" {
		o.guess("%s it only reads", o.basis)
	}
	// "download_file(url, path)" saves to its path, and "download_file(path)" reads it.
	saves := func(a *argument) bool {
		hasSource := o.find(func(other *argument) bool {
			return other != a && other.required && other.suffix != nil && !other.isID()
		}) != nil
		return a.target || list("download export").has(o.verb) && len(a.noun) == 0 && hasSource
	}
	for _, a := range o.arguments {
		isFlag := a.kind() == "boolean" && a.inner == nil && list("mark delete remove acknowledge").has(first(a.words))
		switch {
		case o.basis == "" || o.choice != "":
		case isFlag:
			isSet := a.optional() + ".orValue(" + cmp.Or(a.standard(), "false") + ") != false"
			o.ask(isSet, "with %s it changes something, so a person confirms that", a)
		case a.joined() == "method" && a.plain() && o.tool.takes("url"):
			o.ask(a.optional()+`.orValue("GET") != "GET"`, "with another %s it can do anything, so a person confirms that", a)
		}
	}
	a := o.find(func(a *argument) bool { return a.isPath() && saves(a) && (o.choice == "" || a.required) })
	if a != nil && a.required {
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
	destination := o.find((*argument).isDestination)
	own := b.ownKey(o, o.subject)
	onto := o.find(func(a *argument) bool {
		return a.target && a.required && a.isID() && len(a.noun) > 0 && endsWith(o.thing(), a.noun)
	})
	files := o.find(func(a *argument) bool { return a.list && a.inner != nil && a.isPath() })
	switch {
	case o.statement() != nil:
		o.ask(always, "%s can say anything, so a person confirms each call", o.statement())
	case o.effect == unclear && !b.actsOnRecord():
		o.ask(always, "what it does is not clear, so a person confirms each call")
	case o.effect == creates && destination != nil && destination.isPath():
		b.overwrite(destination, "")
	case copyVerbs.has(o.verb) && destination != nil && (destination.isID() || b.file(destination) != nil):
		b.overwrite(destination, "")
	case copyVerbs.has(o.verb) && onto != nil:
		b.overwrite(onto, "")
	case o.effect == creates && own != nil && own.isPath() && b.file(own) != nil:
		b.overwrite(own, "")
	case o.effect == creates && files != nil && b.file(files) != nil:
		o.ask(always, "it may change the files that %s names, so a person confirms each call", files)
	case !b.makesNew(own):
		b.change(destination)
	case (o.effect == adds || b.extends(own)) && b.holder() != nil:
		b.bind(b.holder(), need{}, "it adds to the %s that %s names, so that must have been read")
	default:
		o.guess("%s it only makes something new", o.basis)
	}
	if o.statement() == nil {
		b.restOnRuns()
	}
	if o.effect == changes {
		b.askIfGiven(commandArguments, "%s can say anything, so a person confirms a call that has it")
	}
	if len(o.needs) == 0 || !o.needs[0].write {
		b.askIfGiven(overwriteArguments, "with %s it may replace what is there, so a person confirms that")
	} else if key := o.needs[0].key; key == nil || !key.required || !key.isID() && !slices.Contains(o.subject, last(key.noun)) {
		b.askIfGiven(selectorArguments, "with %s it may change other records too, so a person confirms that")
	}
	bound := slices.ContainsFunc(o.needs, func(n need) bool { return n.write })
	if b.hintsVary && hint(o.tool.definition, "destructiveHint") == 't' && o.choice == "" && !bound {
		o.ask(always, "the server calls it destructive, so a person confirms each call")
	}
}

// isDestination holds for "destination" or "new_path". A name that starts with "to" is more likely a recipient.
func (a *argument) isDestination() bool {
	isBare := a.inner == nil && (len(a.words) == 1 || len(a.words) == 2 && a.words[1] == "key")
	return a.target && (a.isPath() || isBare) && a.scalar() && !a.list && a.words[0] != "to"
}

// actsOnRecord holds for a verb that is not known, in a tool that is called after a record and requires its id.
func (b binder) actsOnRecord() bool {
	x := b.changed()
	return b.o.verb == "" && x != nil && x.key != nil && x.key.required && b.mentions(x.subject)
}

// makesNew reports whether the write only makes something new, as "add_comment(issue_id, text)" and
// "send_message(to, text)" do. The same verbs change something that exists in "add_label(issue_id, label_id)",
// "append_text(path, text)" and "send_draft(id)". own is the subject's key.
func (b binder) makesNew(own *argument) bool {
	o := b.o
	hasID := own != nil && own.required && own.isID()
	required := where(o.arguments, func(a *argument) bool { return a.required })
	switch {
	case b.joins() && o.container == nil && b.changed() != nil && b.mentions(b.changed().subject):
		return false
	case o.effect == creates && undoings.has(last(o.subject)) && b.changed() != nil:
		return false
	case o.effect == creates && sendVerbs.has(o.verb):
		return !hasID
	case o.effect == creates: // a list of ids makes something of existing ones
		return !hasID || !own.list || own.inner != nil
	case o.effect != adds || o.verb == "append" || o.verb == "prepend" || len(o.subject) == 0 && (o.container == nil || o.verb == "add"):
		return false
	}
	onlyIDs := len(required) > 1 && every(required, (*argument).isID)
	return (own == nil || !own.isID()) && !onlyIDs && !associations.has(last(o.subject))
}

// extends reports whether a create is given an existing record of the kind that it makes, as "create_composite_role(role_id)" is.
func (b binder) extends(own *argument) bool {
	return own != nil && own.required && own.isID() && len(own.noun) > 0 && len(own.noun) < len(b.o.subject)
}

// bind has the operation need a record, and notes the guess. why is a format that takes the record's kind, and the
// arguments that name it.
func (b binder) bind(x *binding, n need, why string) {
	b.adopt(x.record)
	n.binding = x
	for n.as = cmp.Or(n.as, x.kind); slices.ContainsFunc(b.o.needs, func(other need) bool { return other.as == n.as }); {
		n.as = "other_" + n.as
	}
	b.o.needs = append(b.o.needs, n)
	b.o.guess(why+"%s", x.kind, x, b.flows.of(b.o, x.key).counted())
}

// change guards a write that changes something: by the record that it names, or else by a person.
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
	if destination != nil && x.key != nil && (x.own.isPath() || destination.isID()) && !x.listed {
		b.overwrite(destination, "destination")
	}
	if mergeVerbs.has(o.verb) && x.key != nil {
		b.changeOthers(x)
	}
}

// changeOthers guards the other records of a merge or a swap, which change as much as the first one does.
// An id is one of those if it is called after the same thing, or after nothing that has a read of its own.
func (b binder) changeOthers(first *binding) {
	for _, a := range b.o.arguments {
		namesOtherKind := slices.ContainsFunc(b.readable, func(r *record) bool { return r.isCalled(a.noun) })
		sameKind := first.isCalled(a.noun) || endsWith(a.noun, first.subject) || !namesOtherKind && len(a.noun) > 0
		if !a.required || !a.isID() || !a.scalar() || first.uses(a) || !sameKind {
			continue
		}
		if other := b.withParents(first.record, a); other != nil {
			b.bind(other, need{write: true}, "it changes the %s that %s names too, so that must have been read")
		}
	}
}

// setsWhole reports whether the write stores a record under a name that the caller chooses, as "set(key, value)"
// and "set_secret(name, value)" do. "set_status(id)" only changes a part of one that must exist.
func (b binder) setsWhole(x *binding) bool {
	return b.o.verb == "set" && x.key != nil && !x.key.list &&
		slices.Equal(b.o.thing(), x.subject) && !slices.Contains(x.key.suffix, "id") &&
		len(words(cmp.Or(b.o.choice, "set"))) == 1
}

// overwrite guards a path that the write fills, whether or not something is there.
func (b binder) overwrite(path *argument, as string) {
	if x := b.file(path); x != nil && x.rechecksFor(b.o) {
		b.bind(x, need{write: true, mayCreate: true, as: as},
			"it may overwrite the %s that %s names, so that must have been read, or not exist")
	} else {
		b.o.ask(path.given(), "it may overwrite what %s names, so a person confirms that", path)
	}
}

// askIfGiven has a person confirm the calls that give an argument with one of the names.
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
