package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/shown"
)

// record is a kind of record, as one read identifies it.
type record struct {
	kind   string
	reader *operation
	// subject is what it is, in words.
	subject []string
	// own is its id: an argument of the reader, or a field of the items of a listing.
	// It is nil where the parents alone say which record is meant.
	own *argument
	// parents are the reader's arguments within which own is unique.
	parents []*argument
	// listed says that the id is in the reader's answer, and not among its arguments.
	listed bool
	// view says that the read may show only one side of the record, which is not enough to delete it.
	view bool
}

// ownKey returns the argument that names the thing which a phrase ends in. That is one called after the thing, as "issue_id"
// and "table" are, or a bare "id" or "name". Of several, an id goes before a name, and a required one before an optional one.
func (c *catalog) ownKey(o *operation, phrase []string) *argument {
	qualified := func(a *argument) bool { // "parent_page_id" is another page's
		isInPhrase := len(a.noun) == 1 || vocabulary(phrase).inAll(a.noun)
		isOwn := isInPhrase || a.required && !relatives.inAny(a.noun)
		return len(a.noun) > 0 && alike(last(a.noun), last(phrase)) && a.suffix != nil && isOwn
	}
	bare := func(a *argument) bool {
		if len(a.noun) > 0 || a.suffix == nil && len(a.words) != 1 {
			return false
		}
		isWorkspace := a.isPath() && c.everywhere(a)
		return a.required || (a.plain() || a.list && a.isID()) && !isWorkspace
	}
	namesake := func(a *argument) bool { // "table" alone names a table, but "comment" is the text of one
		return len(a.noun) > 0 && endsWith(phrase, a.noun) && (len(a.noun) > 1 || !attributes.has(last(a.noun))) && !texts.has(last(a.noun))
	}
	candidates := where(o.arguments, func(a *argument) bool {
		return a.couldBeKey() && (qualified(a) || bare(a) || namesake(a))
	})
	required := func(a *argument) bool { return a.required }
	isToolsOwn := func(a *argument) bool { return len(words(o.choice)) == 1 && bare(a) && a.isID() } // in "apps(action, id?, app_id?)"
	return first(narrow(candidates, func(a *argument) bool { return a.required && a.isID() }, isToolsOwn,
		func(a *argument) bool { return qualified(a) && a.isID() }, required, (*argument).isID, qualified, bare, (*argument).plain))
}

// everywhere reports whether most tools take an argument, as they do a repository's path.
func (c *catalog) everywhere(a *argument) bool {
	const few = 4 // tools, among which any argument is common
	return len(c.tools) > few && most(len(where(c.tools, func(t *tool) bool { return t.takes(a.top) })), len(c.tools))
}

func choosesPart(a *argument) bool { return shown.ChoosesPart(a.name()) || a.joined() == "field" }

// parentsOf returns the arguments of a read that say where to look.
func (c *catalog) parentsOf(o *operation, own *argument, subject []string) []*argument {
	return where(o.arguments, func(a *argument) bool {
		if a == own || !a.scalar() || a.list || a.secret() || choosesPart(a) {
			return false
		}
		// Whatever is required counts, unless it is a choice of format.
		if a.required && (a.choices() == nil || sorts.has(last(a.words))) {
			return true
		}
		namesOther := len(a.noun) > 0 && last(a.noun) != last(subject) && a.suffix != nil && !a.target && !origins.has(a.words[0])
		if o.choice != "" && !a.isID() { // a name or a URL is more likely a value that another operation sets
			namesOther = namesOther && scopes.has(last(a.noun))
		}
		namesSort := len(a.words) == 2 && sorts.has(a.words[1]) && a.choices() != nil && o.choice != ""
		isScope := scopes.has(a.joined()) || a.suffix != nil && c.everywhere(a)
		return a.plain() && (namesOther || namesSort || isScope)
	})
}

// readable lists every way in which some read gives a record.
func (c *catalog) readable() (all []*record) {
	for _, o := range c.operations() {
		saves := o.find(func(a *argument) bool { return a.required && a.target && a.isPath() }) != nil
		if !o.effect.onlyReads() || saves {
			continue
		}
		if r := c.recordOf(o); r != nil {
			all = append(all, r)
		}
		all = append(all, c.listings(o)...)
		all = append(all, c.filtered(o)...)
	}
	return append(all, c.views(all)...)
}

// recordOf returns the record that a read is asked for by its arguments, or nil.
func (c *catalog) recordOf(o *operation) *record {
	subject, own := c.keyOfRead(o)
	isPart := o.find(func(a *argument) bool { return a.required && a != own && choosesPart(a) }) != nil ||
		own != nil && own.isPath() && len(subject) != len(o.subject)
	ofSeveral := own == nil && o.find(func(a *argument) bool { return a.required && a.list }) != nil
	// A search or a list counts if it can be asked for one id, and so does a list that is all of something that a parent has.
	byID := false
	if own != nil && own.isID() && own.plain() {
		findsOne := own.required && (o.verb == "find" || o.verb == "")
		filtersByID := lookUpVerbs.has(o.verb) && len(own.noun) > 0 && len(subject) > 0
		byID = findsOne || filtersByID
	}
	ofParent := o.verb == "list" && own == nil && o.find(func(a *argument) bool { return a.required && a.isID() }) != nil
	if isPart || ofSeveral || o.effect != fetches && !ofParent && !byID {
		return nil
	}
	return &record{reader: o, subject: subject, own: own, parents: c.parentsOf(o, own, subject), listed: own != nil && own.list}
}

// sameFile returns the record as another read gives it, or nil. A path names one file, so "read_text_file" shows what "read_file" does.
func (c *catalog) sameFile(o *operation, r *record) *record {
	isFile := func(r *record) bool { return r != nil && r.own != nil && r.own.isPath() && r.parents == nil }
	if o.effect != fetches || !isFile(r) || len(r.subject) == 0 || !endsWith(o.subject, r.subject) {
		return nil
	}
	if other := c.recordOf(o); isFile(other) && !other.listed {
		return other
	}
	return nil
}

// keyOfRead returns what a read is about, and the argument that names it.
func (c *catalog) keyOfRead(o *operation) (subject []string, own *argument) {
	subject = o.thing()
	own = c.ownKey(o, subject)
	required := where(o.arguments, func(a *argument) bool { return a.required && a.couldBeKey() })
	switch {
	case own != nil && own.plain() && own.required && o.isPlural() && len(own.noun) > 0 && len(subject) > len(own.noun) &&
		!slices.ContainsFunc(subject[:len(subject)-len(own.noun)], c.hasID):
		return subject, nil // "get_child_pages(page_id)" gives other pages
	case own == nil && len(required) == 1 && len(subject) == 1 && viewNouns.has(subject[0]) && len(required[0].noun) > 0: // "stats(queue)"
		return required[0].noun, required[0]
	case own == nil && len(subject) == 0:
		own = lastOf(required, func(a *argument) bool { return a.suffix != nil })
	}
	if own == nil && o.choice != "" && o.effect == fetches && !o.isPlural() { // "backups(action: get_schedule, backup_id)"
		if named := c.ownKey(o, o.tool.words); named != nil && len(named.noun) > 0 {
			return o.tool.words, named
		}
	}
	if (own == nil || own.suffix == nil) && len(subject) < len(o.subject) && o.choice != "" { // as in a tool's "get_info"
		if named := o.find(func(a *argument) bool { return a.plain() && a.suffix != nil && len(a.noun) > 0 }); named != nil {
			return named.noun, named
		}
	}
	return subject, own
}

// views returns records for things whose only read has a longer name, as "get_pipeline_run(pipeline_id)" is a pipeline's.
// A read in the plural gives the thing's children, and does not count.
func (c *catalog) views(readable []*record) (all []*record) {
	viewOf := func(r *record) *argument {
		singular := !r.reader.isPlural() || ownFields.has(last(r.subject))
		if r.own != nil || r.reader.effect != fetches || len(r.subject) < 2 || !singular {
			return nil
		}
		return lastOf(r.parents, func(a *argument) bool {
			return a.required && (a.isID() || a.suffix == nil) && slices.Equal(a.noun, r.subject[:len(r.subject)-1])
		})
	}
	for _, r := range readable {
		own := viewOf(r)
		rivals := where(readable, func(other *record) bool {
			return own != nil &&
				(other.own != nil && other.isCalled(own.noun) || viewOf(other) != nil && slices.Equal(viewOf(other).noun, own.noun))
		})
		if len(rivals) == 1 {
			all = append(all, &record{
				reader: r.reader, subject: own.noun, own: own, parents: c.parentsOf(r.reader, own, own.noun),
				view: !ownFields.has(last(r.subject)),
			})
		}
	}
	return all
}

// thing is what an operation is about: "user" for "get_user_info".
func (o *operation) thing() []string {
	if aspects.has(last(o.subject)) {
		return o.subject[:len(o.subject)-1]
	}
	return o.subject
}

func lastOf(all []*argument, holds func(*argument) bool) *argument {
	for _, a := range slices.Backward(all) {
		if holds(a) {
			return a
		}
	}
	return nil
}

// filtered returns the records that a list or a search can be narrowed to by their ids, as in "list_board_items(item_ids?)".
func (c *catalog) filtered(o *operation) (all []*record) {
	for _, a := range o.arguments {
		noun := a.noun
		if len(noun) == 0 {
			noun = o.subject
		}
		isIDs := a.isID() && len(noun) > 0 && vocabulary(o.subject).inAll(noun) || len(noun) > 0 && slices.Equal(a.words, o.subject)
		if a.list && a.inner == nil && !a.required && a.couldBeKey() && isIDs {
			parents := where(c.parentsOf(o, a, noun), func(parent *argument) bool { return parent.required })
			all = append(all, &record{reader: o, subject: noun, own: a, parents: parents, listed: true})
		}
	}
	return all
}

// listings returns the records of which a read's result, by its schema, holds a list.
func (c *catalog) listings(o *operation) (all []*record) {
	for _, f := range arguments(o.tool.definition.Object("outputSchema")) {
		subject := words(f.top)
		if list("item result data value entry").inAll(subject) {
			subject = o.subject
		}
		ofItem := slices.Equal(f.noun, words(f.top)) || len(f.noun) == 0 || last(f.noun) == last(subject)
		if f.list && f.inner != nil && f.suffix != nil && ofItem && len(subject) > 0 &&
			(o.choice == "" || last(subject) == last(o.subject)) {
			f.noun = subject
			parents := slices.DeleteFunc(c.parentsOf(o, nil, subject), func(a *argument) bool {
				return a.suffix == nil && !scopes.has(a.joined()) && !a.required
			})
			parents = slices.DeleteFunc(parents, func(a *argument) bool {
				return selectorArguments.has(a.joined()) || list("search term text q").inAny(a.words)
			})
			// A bare "id" of the read is another thing's, and a write's bare "id" would be taken for it.
			if !slices.ContainsFunc(parents, func(a *argument) bool { return a.isID() && len(a.noun) == 0 }) {
				all = append(all, &record{reader: o, subject: subject, own: f, parents: parents, listed: true})
			}
		}
	}
	return all
}

// sameSuffix reports whether two arguments name a thing by the same sort of name.
func sameSuffix(a, b *argument) bool {
	return a.suffix == nil || b.suffix == nil || vocabulary(a.suffix).inAny(b.suffix) || a.isPath() && b.isPath() ||
		plainIDs.inAny(a.suffix) && plainIDs.inAny(b.suffix)
}

// isCalled reports whether a noun is the record's name, or that of its id.
func (r *record) isCalled(noun []string) bool {
	ownNoun := r.own != nil && len(noun) > 0 && slices.Equal(noun, r.own.noun)
	return ownNoun || len(noun) > 0 && len(noun) <= len(r.subject) && slices.EqualFunc(r.subject[len(r.subject)-len(noun):], noun, alike)
}

// isNamesake holds for a subject that only ends in the same word: a "deleted account" is no "manual account".
func (r *record) isNamesake(subject []string) bool {
	if len(r.subject) < 2 || len(subject) < 2 || last(subject) != last(r.subject) {
		return false
	}
	return !vocabulary(subject[:len(subject)-1]).inAny(r.subject[:len(r.subject)-1])
}

// counterpart returns a write's argument for one of a record's parents, or nil. taken is its argument for the record's own id.
func counterpart(o *operation, parent *argument, taken *argument) *argument {
	revision := list("ref branch")
	return o.find(func(a *argument) bool {
		besideKey := a.inner != nil && taken != nil && a.top == taken.top // both are fields of one list's items
		sameName := a.joined() == parent.joined() || revision.has(a.joined()) && revision.has(parent.joined())
		return a != taken && a.scalar() && (!a.list || besideKey) && sameName
	})
}

// celNames are the names of CEL's own types, which no variable can take.
var celNames = list("bool byte double int list map string type uint optional_type")

// adopt returns the catalog's one copy of a record, with a kind of its own.
func (c *catalog) adopt(r *record) *record {
	if slices.Contains(c.records, r) {
		return r
	}
	name := r.subject
	if len(name) == 0 && r.own != nil {
		name = r.own.noun
	}
	if len(name) == 0 && r.own != nil && r.own.isPath() {
		name = []string{"file"}
	}
	r.kind = cmp.Or(strings.Join(name, "_"), strings.Join(c.prefix, "_"), "record")
	for policy.Reserved(r.kind) || celNames.has(r.kind) || slices.Contains(c.taken, r.kind) ||
		slices.ContainsFunc(c.records, func(other *record) bool { return other.kind == r.kind }) {
		r.kind += "_record"
	}
	c.records = append(c.records, r)
	return r
}
