package draft

import (
	"slices"
	"strings"
)

// A record's own read is not the only answer that shows it: a create, an update, a batch or a list may hold it too.
// Which of them hold all of it cannot be known from a definition. So the draft has the gate look in each,
// and the write's recheck decides whether what was found is the whole record as it now is.

// mayShow reports whether an operation's answer is searched for records of a kind. That is so if the operation
// changes such a record, if its name is about that kind, or if its name is about no kind that the draft knows.
func (c *catalog) mayShow(o *operation, r *record) bool {
	if o == r.reader || r.own == nil || o.effect == destroys || o.effect == unclear {
		return false
	}
	if r.listed || !c.alwaysRechecked(r) { // the gate could not read the record to compare it
		return false
	}
	if r.own.isPath() { // a listing of files names them, and shows none
		return o.effect.onlyReads() && o.find(func(a *argument) bool { return a.list && a.required && a.isPath() }) != nil
	}
	about := func(r *record) bool { return len(r.subject) > 0 && last(o.thing()) == last(r.subject) }
	changesIt := slices.ContainsFunc(o.needs, func(n need) bool { return n.record == r && n.write })
	unnamed := len(o.thing()) == 0 && o.effect == browses || len(c.records) == 1 && len(o.needs) == 0
	return changesIt || about(r) || unnamed
}

// alwaysRechecked reports whether every write of the record can have the gate read it, with no read of the agent's to repeat.
func (c *catalog) alwaysRechecked(r *record) bool {
	return !slices.ContainsFunc(c.operations(), func(o *operation) bool {
		return slices.ContainsFunc(o.needs, func(n need) bool { return n.record == r && n.write && !n.rechecksFor(o) })
	})
}

// idNames lists the names that the record's id may have in an answer, the likeliest first.
func (r *record) idNames() (names []string) {
	if !slices.Contains(r.reader.arguments, r.own) { // it is a member of the answer
		return []string{r.own.name()}
	}
	suffix := first(r.own.suffix)
	for _, name := range []string{
		strings.Join(r.own.words, "_"), strings.Join(append(slices.Clone(r.subject), suffix), "_"), suffix, "id",
	} {
		same := func(other string) bool { return slices.Equal(words(other), words(name)) }
		if name != "" && !strings.HasSuffix(name, "_") && !slices.ContainsFunc(names, same) {
			names = append(names, name)
		}
	}
	if suffix == "" {
		names = append(names, "name")
	}
	return names
}

// parentsIn returns where another operation has the record's parents: in its arguments, or else in the record that it shows.
func (r *record) parentsIn(o *operation) (keys []*argument) {
	for _, n := range o.needs {
		if n.record == r && !slices.ContainsFunc(n.keys, func(a *argument) bool { return a != nil && a.list }) {
			return n.keys
		}
	}
	for _, parent := range r.parents {
		key := counterpart(o, parent, nil)
		if parent.required && (key == nil || !key.required) {
			inItem := &argument{top: parent.name(), of: "item", required: true}
			if key != nil && key.plain() {
				inItem.source = key.given() + " ? " + key.code() + " : " + inItem.code()
			}
			key = inItem
		}
		keys = append(keys, key)
	}
	return keys
}
