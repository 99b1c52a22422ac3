package draft

import (
	"cmp"
	"slices"
)

// Runs bind by one rule: an argument names a record if, in most of its uses, the run had been shown a record with that id.

func most(part, whole int) bool { return 2*part > whole }

// learned is a binding that the runs show.
type learned struct {
	*binding
	source source
	link   link
}

// learn returns the record that an argument's values came from, or nil.
// A read that was asked for the record goes before a list that had it, and a list before a write's answer.
func (b binder) learn(key *argument) *learned {
	l := b.flows.of(b.o, key)
	if !most(l.read(), len(l)) {
		return nil
	}
	var candidates []*learned
	for _, s := range b.flows.sources {
		plausible := key.suffix != nil || s.argument != nil || s.field == key.name()
		if s.op == b.o || l.from(s) == 0 || !plausible || !l.trusts(s, key.noun) {
			continue
		}
		x := &binding{record: b.recordAt(s), key: key}
		complete := true
		for _, parent := range x.parents {
			own := cmp.Or(b.sameValue(l, s, parent, key), counterpart(b.o, parent, key))
			x.keys = append(x.keys, own)
			complete = complete && (own != nil || !parent.required)
		}
		if complete {
			candidates = append(candidates, &learned{x, s, l})
		}
	}
	slices.SortStableFunc(candidates, func(x, y *learned) int { return l.from(y.source) - l.from(x.source) })
	return first(narrow(candidates,
		func(x *learned) bool { return x.source.argument != nil },
		func(x *learned) bool { return x.source.op.effect.onlyReads() }))
}

// trusts reports whether a source really gave an argument's values, since records of any two kinds may both have
// the id 7. The source must have the same name, or have had most of the values, or have ids that are too long to
// meet by chance.
func (l link) trusts(s source, noun []string) bool {
	const unlikely = 5 // characters
	return s.noun == last(noun) || most(l.from(s), len(l)) && (len(noun) == 0 || s.argument != nil) ||
		!slices.ContainsFunc(l, func(u use) bool { return u.from[s] != nil && len(u.text) < unlikely })
}

// sameValue returns the write's argument that mostly had the value which the read had for a parent.
func (b binder) sameValue(l link, s source, parent, taken *argument) *argument {
	return b.o.find(func(a *argument) bool {
		same := where(l, func(u use) bool {
			return u.from[s] != nil && u.call.values(a) != nil && slices.Equal(u.call.values(a), u.from[s].values(parent))
		})
		return a != taken && a.plain() && most(len(same), l.from(s))
	})
}

// recordAt returns the kind of record that a source gives.
func (b binder) recordAt(s source) *record {
	for _, r := range slices.Concat(b.records, b.readable) {
		if r.reader == s.op && (r.own == s.argument && r.own != nil || r.listed && s.argument == nil && r.own.name() == s.field) {
			return r
		}
	}
	if b.flows.records[s] != nil {
		return b.flows.records[s]
	}
	r := &record{reader: s.op, subject: s.op.thing(), own: s.argument}
	r.parents = b.parentsOf(s.op, r.own, r.subject)
	if r.own == nil {
		r.listed = true
		r.own = (&argument{top: s.field}).parsed()
		r.subject = nonBlank([]string{s.noun})
		// An answer's id is taken to be unique, unless the write too says where it belongs.
		r.parents = slices.DeleteFunc(r.parents, func(p *argument) bool {
			return p.suffix == nil && !scopes.has(p.joined()) || counterpart(b.o, p, nil) == nil || p.top == s.field
		})
	}
	b.flows.records[s] = r
	return r
}

// allLearned returns what the runs show of each argument. Only a read can show a record again, so only reads count.
func (b binder) allLearned() (all []*learned) {
	for _, a := range b.o.arguments {
		if x := b.learn(a); x != nil && !a.target && x.source.op.effect.onlyReads() {
			all = append(all, x)
		}
	}
	return all
}

// likeliest returns the one that names the write's own record: required, read by its id, single, and named in the tool's name.
func (b binder) likeliest(all []*learned) *learned {
	return first(narrow(all,
		func(x *learned) bool { return x.key.required },
		func(x *learned) bool { return x.source.argument != nil },
		func(x *learned) bool { return !x.key.list },
		func(x *learned) bool { return len(x.parents) > 0 },
		func(x *learned) bool { return slices.Contains(b.o.subject, x.source.noun) }))
}

// changedInRuns returns the record that the write changes, given the one that names alone suggest.
func (b binder) changedInRuns(named *binding) *binding {
	if named != nil {
		return named
	}
	o, own := b.o, b.ownKey(b.o, b.o.subject)
	x := b.likeliest(where(b.allLearned(), func(x *learned) bool {
		// What is named and never read is not covered by reading its parent.
		unread := o.find(func(a *argument) bool {
			return a.required && a.isID() && !a.target && !x.uses(a) &&
				(o.effect == destroys || len(a.noun) == 0 || last(a.noun) == last(o.subject))
		})
		return x.key == own || own == nil && unread == nil
	}))
	if x == nil {
		return nil
	}
	return x.binding
}

// restOnRuns has a write that is bound to no record need the one that the runs read first.
func (b binder) restOnRuns() {
	x := b.likeliest(where(b.allLearned(), func(x *learned) bool { return x.source.argument != nil || !x.key.list }))
	if x != nil && len(b.o.needs) == 0 {
		b.bind(x.binding, need{}, "it rests on the %s that %s names, so that must have been read")
	}
}
