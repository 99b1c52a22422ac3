package draft

import "slices"

// This file has rule 3 of bind.go: a parent never stands in for its child.

// joins reports whether the write ties two things together or parts them, so that both go on existing.
func (b binder) joins() bool {
	o := b.o
	switch o.verb {
	case "create":
		return len(o.subject) > 1 && links.has(last(o.subject))
	case "delete":
		return len(o.subject) > 1 && (people.has(last(o.subject)) || links.has(last(o.subject)) || b.isAddedByID())
	case "remove", "add", "set":
	default:
		return joinVerbs.has(o.verb)
	}
	if o.container != nil { // as in "add_label_to_card"
		return true
	}
	// As in "add_card_label", or in "remove_page_alias(alias)".
	takesValue := o.find(func(a *argument) bool { return a.suffix == nil && last(a.words) == last(o.subject) }) != nil
	takesSeveral := o.find(func(a *argument) bool { return a.list && a.couldBeKey() && last(a.noun) == last(o.subject) }) != nil
	return len(o.subject) > 1 && (associations.has(last(o.subject)) || takesValue && o.verb == "remove" || takesSeveral || b.isAddedByID())
}

// isAddedByID reports whether the server has an "add" for the write's subject that is given the thing's id. The thing
// then exists by itself, so "delete_cycle_issue" takes an issue out of a cycle, as "add_cycle_issues" puts it in.
func (b binder) isAddedByID() bool {
	return slices.ContainsFunc(b.operations(), func(add *operation) bool {
		return add.verb == "add" && slices.Equal(add.subject, b.o.subject) && add.find(func(a *argument) bool {
			return last(a.noun) == last(add.subject) && a.couldBeKey() && a.inner == nil && (a.isID() || a.list)
		}) != nil
	})
}

// namesChild reports whether the write has an id of its own subject, which the record does not account for.
func (b binder) namesChild(x *binding) bool {
	own := b.ownKey(b.o, b.o.thing())
	return b.o.find(func(a *argument) bool {
		isCopy := a.inner != nil && !a.list && x.key != nil && x.key.plain() && len(a.noun) == 0 // as the id in a new "body"
		if x.uses(a) || !a.couldBeKey() || !a.required && a != own || isCopy {
			return false
		}
		if len(a.noun) == 0 { // a bare "id" is always the subject's, and a bare "name" may be a new value
			return a.required && (a.isID() || a == own && !x.isCalled(b.o.thing()) && !attributes.has(last(b.o.subject)))
		}
		if len(b.o.thing()) == 0 && b.o.container == nil { // with no subject, any id may be the one that it acts on
			return a.isID() && !a.list
		}
		return !b.isValue(x, a)
	}) != nil
}

// isValue reports whether an argument that names some other thing says what the record is to become, and not what is changed.
func (b binder) isValue(x *binding, a *argument) bool {
	o := b.o
	namesRecord := x.key != nil && x.isCalled(a.noun)
	isAttribute := attributes.has(last(a.noun)) && (a.suffix == nil || o.effect != destroys && !b.hasOtherValue(x, a))
	switch {
	case b.joins() && (b.mentions(x.subject) || x.key != nil && !b.mentions(a.noun) || associations.has(last(a.noun))):
		return true
	case namesRecord || isAttribute || a.list:
		return true
	case alike(last(a.noun), last(o.thing())):
		// In "update_default_branch(project_id, default_branch)" it can only be the new value.
		takesNothingElse := every(o.arguments, func(other *argument) bool { return other == a || x.uses(other) })
		return !b.hasOtherValue(x, a) && (a.suffix == nil || setVerbs.has(o.verb) && takesNothingElse)
	case !a.isID():
		return true
	}
	// In "update_pull_thread_status(pull_id, thread_id)" the thread is below the pull. In "undo(board_id, action_id)",
	// nothing says that the board is what changes.
	at := slices.Index(o.subject, last(a.noun))
	isBelow := at > slices.Index(o.subject, last(x.subject)) && every(o.subject[at+1:], b.isPart)
	if x.key == nil {
		return !isBelow && !b.hasRead(a.noun) || scopes.has(last(a.noun))
	}
	isNamed := b.mentions(x.subject) || len(x.key.noun) == 0 && x.key.describes(x.record)
	return !isBelow && (isNamed || associations.has(last(a.noun)))
}

// hasRead reports whether some read takes the id of a thing.
func (b binder) hasRead(noun []string) bool {
	return slices.ContainsFunc(b.readable, func(r *record) bool { return r.own != nil && r.isCalled(noun) })
}

// hasOtherValue reports whether the write has another required argument that could be the new value, or needs none.
func (b binder) hasOtherValue(x *binding, than *argument) bool {
	return b.o.effect == destroys || b.o.find(func(a *argument) bool { return a.top != than.top && !x.uses(a) && a.required }) != nil
}

// changesOthers reports whether the write is called after several things that have ids of their own, and are not the record.
func (b binder) changesOthers(x *binding) bool {
	thing := last(b.o.subject)
	hasNewValue := b.o.find(func(a *argument) bool { return a.inner == nil && a.joined() == thing }) != nil
	isPart := attributes.has(thing) || associations.has(thing) || hasNewValue || b.joins()
	return b.o.isPlural() && b.hasID(thing) && !isPart && !alike(thing, last(x.subject)) && len(x.subject) > 0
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
