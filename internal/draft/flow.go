package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/probe"
	"github.com/interlock-gate/interlock/internal/value"
)

// source is where a run can have got a record: a read that was asked for it by
// argument, or else an object in an answer. An id that is merely mentioned is no source.
type source struct {
	op       *operation
	argument *argument
	// noun is what the record is called there, and field its id.
	noun, field string
}

// use is one value that a write was given, with the earlier calls of its run that showed that record.
type use struct {
	call *call
	text string
	from map[source]*call
}

// link is every use of one argument.
type link []use

type argumentOf struct {
	op       *operation
	argument *argument
}

// flows is what the runs show.
type flows struct {
	links map[argumentOf]link
	// sources is in the order in which they were first seen.
	sources []source
	// records are those that were made from a source.
	records map[source]*record
}

func (f *flows) of(o *operation, a *argument) link { return f.links[argumentOf{o, a}] }

func (l link) from(s source) int { return len(where(l, func(u use) bool { return u.from[s] != nil })) }

func (l link) read() int { return len(where(l, func(u use) bool { return len(u.from) > 0 })) }

// counted returns the end of a guess: how often the runs bear it out.
func (l link) counted() string {
	if l == nil {
		return ""
	}
	return fmt.Sprintf(" (in the runs it was, %d of %d times)", l.read(), len(l))
}

// operationOf returns the operation that a recorded call was, or nil.
func (t *tool) operationOf(c *call) *operation {
	for _, o := range t.operations {
		var choice string
		if t.selector != nil {
			choice = cmp.Or(c.args.String(t.selector.top), t.selector.schema.String("default"))
		}
		if o.sort != "" {
			choice = joined("_", choice, c.args.String(o.sort))
		}
		if o.choice == choice || o.choice == "other" && t.selector == nil && o.sort == "" {
			return o
		}
	}
	return nil
}

// values returns what a call gave for an argument.
func (c *call) values(a *argument) (all []string) {
	holders := []value.Raw{c.args.Get(a.top)}
	if a.list {
		holders = value.Items(holders[0])
	}
	for _, v := range holders {
		for _, name := range a.inner {
			v = value.Members(v).Get(name)
		}
		if text := textOf(v); text != "[redacted]" {
			all = append(all, text)
		}
	}
	return nonBlank(all)
}

// follow traces each argument of each write back through its run. It also
// returns the names of the tools that the catalog lacks.
func (c *catalog) follow(r *Runs) (f *flows, strangers []string) {
	f = &flows{links: map[argumentOf]link{}, records: map[source]*record{}}
	if r == nil {
		return f, nil
	}
	operations := map[*call]*operation{}
	for _, run := range r.all {
		for _, made := range *run {
			if t := c.tool(made.tool); t == nil && !slices.Contains(strangers, value.Word(made.tool)) {
				strangers = append(strangers, value.Word(made.tool))
			} else if t != nil && !t.preset && t.operationOf(made) != nil {
				operations[made] = t.operationOf(made)
				operations[made].noteError(made)
			}
		}
	}
	for _, run := range r.all {
		shown := map[string]map[source]*call{}
		for _, made := range *run {
			if o := operations[made]; o != nil {
				f.trace(o, made, shown)
				c.sightings(o, made, func(s source, id string) {
					if !slices.Contains(f.sources, s) {
						f.sources = append(f.sources, s)
					}
					if shown[id] == nil {
						shown[id] = map[source]*call{}
					}
					shown[id][s] = made
				})
			}
		}
	}
	return f, strangers
}

// noteError keeps the first few different errors of a write. Only a person can say which of them prove that nothing happened.
func (o *operation) noteError(made *call) {
	const few = 3
	if made.answer == nil || made.succeeded || o.effect.onlyReads() || made.answer.Text == "" {
		return
	}
	text := made.answer.Text
	if len(o.errors) < few && !slices.Contains(o.errors, text) {
		o.errors = append(o.errors, text)
	}
	if label, _, found := strings.Cut(text, ":"); found && !made.answer.Failed && o.errorLabel == "" && probe.LooksLikeError(label+":") {
		o.errorLabel = label + ":"
		o.guess("an answer that starts with %q is an error, though the server does not flag it", o.errorLabel)
	}
}

func (f *flows) trace(o *operation, made *call, shown map[string]map[source]*call) {
	for _, a := range o.arguments {
		if o.effect.onlyReads() || !a.scalar() || a.secret() || a.choices() != nil {
			continue
		}
		for _, text := range made.values(a) {
			f.links[argumentOf{o, a}] = append(f.of(o, a), use{made, text, maps.Clone(shown[text])})
		}
	}
}

// sightings calls show for each record that a call showed.
func (c *catalog) sightings(o *operation, made *call, show func(source, string)) {
	if !made.succeeded {
		return
	}
	data := made.body()
	var asked []string
	own := c.ownKey(o, o.thing())
	for _, a := range o.arguments {
		ids := made.values(a)
		if !a.plain() || !a.scalar() || a.secret() || ids == nil || a != own && (own != nil || !a.required) {
			continue
		}
		asked = append(asked, ids[0])
		// "get_user_orders" is asked for a user, and shows none.
		aboutOther := a != own && (a.suffix != nil && slices.Contains(o.subject, last(a.noun)) || data.Kind() == '[')
		if o.effect.onlyReads() && !aboutOther && (o.effect == fetches || fieldWith(value.Members(data), ids[0]) != "") {
			show(source{op: o, argument: a, noun: last(o.thing()), field: a.top}, ids[0])
		}
	}
	finder{o, asked, show}.look(data, nil, o.thing())
}

// fieldWith returns the name of the first member that holds an id, or "".
func fieldWith(o value.Object, id string) string {
	if i := slices.IndexFunc(o, func(m value.Member) bool { return textOf(m.Value) == id }); i >= 0 {
		return o[i].Name
	}
	return ""
}

// finder finds the records in one answer.
type finder struct {
	op *operation
	// asked holds the ids that the call was given.
	asked []string
	show  func(source, string)
}

var wrappers = list("item result data value entry record row node response payload hit match")

// look reports the ids in one value of an answer, and looks inside the lists and wrappers that it has. noun is what
// the value is taken to be.
func (f finder) look(v value.Raw, path, noun []string) {
	for _, item := range value.Items(v) {
		record := value.Members(item)
		for _, name := range identities(record, noun, nil) {
			f.show(source{op: f.op, noun: last(noun), field: name}, textOf(record.Get(name)))
		}
	}
	members := value.Members(v)
	for _, name := range identities(members, noun, f.asked) {
		f.show(source{op: f.op, noun: last(noun), field: name}, textOf(members.Get(name)))
	}
	for _, m := range members {
		// An object within a record is a reference to another, unless the answer only wraps it.
		wraps := wrappers.inAll(words(m.Name))
		isOwn := wraps || slices.Contains(f.op.subject, last(words(m.Name))) || len(members) == 1
		inner := words(m.Name)
		if wraps {
			inner = noun
		}
		if len(path) < 2 && (m.Value.Kind() == '[' || m.Value.Kind() == '{' && isOwn) {
			f.look(m.Value, append(slices.Clone(path), m.Name), inner)
		}
	}
}

// identities returns the members by which an object is known, and not those that refer to other records.
func identities(o value.Object, noun, asked []string) (own []string) {
	var echoed, firstID, first string
	hasID := false
	for _, m := range o {
		a := (&argument{top: m.Name}).parsed()
		if len(o) < 2 || nonBlank([]string{textOf(m.Value)}) == nil || a.secret() {
			continue
		}
		first = cmp.Or(first, m.Name)
		if slices.Contains(asked, textOf(m.Value)) {
			echoed = cmp.Or(echoed, m.Name)
		}
		if a.isID() {
			firstID = cmp.Or(firstID, m.Name)
		}
		if a.suffix != nil && (len(a.noun) == 0 || last(a.noun) == last(noun)) {
			own, hasID = append(own, m.Name), hasID || a.isID()
		}
	}
	// A first member such as "serial" may be the id, even where a later one such as "site_id" looks more like it.
	for _, likely := range []string{cmp.Or(echoed, firstID, first), first} {
		if !hasID && likely != "" && !slices.Contains(own, likely) && (likely != first || echoed == "" || echoed == first) {
			own = append(own, likely)
		}
	}
	return own
}
