package draft

import (
	"regexp"
	"slices"
)

// divide finds a tool's operations: one, or one for each value of an argument such as "action".
func (c *catalog) divide(t *tool) {
	whole := &operation{tool: t, arguments: t.arguments}
	c.parse(whole, t.words)
	if whole.verb == last(t.words) && last(spelled(t.name)) != whole.verb { // "deployment_logs" ends in a plural, and no verb
		whole.verb, whole.effect, whole.subject = "", 0, t.words
	}
	if sorted := c.bySort(whole); len(sorted) > 1 {
		t.operations = sorted
		return
	}

	if batch := batchOf(whole); batch != nil {
		t.operations = batch
		return
	}

	selector := whole.find(whole.selects)
	if selector == nil || whole.effect.onlyReads() && hint(t.definition, "readOnlyHint") == 't' {
		c.judge(whole)
		t.operations = []*operation{whole}
		return
	}
	t.selector = selector
	for _, choice := range selector.choices() {
		t.operations = append(t.operations, c.bySort(c.operationFor(whole, choice))...)
	}
	hasDefault := slices.Contains(selector.choices(), selector.schema.String("default")) || slices.Contains(selector.choices(), "default")
	if !selector.required && !hasDefault {
		t.operations = append(t.operations, &operation{tool: t, choice: "default", when: "!(" + selector.given() + ")", effect: unclear})
	}
}

// batchOf divides a tool that takes a list of operations, as in {"actions": [{"get_styles": {}}, {"update_style": {}}]}.
// A call that has only reads is a read, and any other is unclear. It returns nil for another tool.
func batchOf(whole *operation) []*operation {
	actions := whole.find(func(a *argument) bool {
		return a.list && a.inner == nil && a.required && operationArguments.has(a.joined())
	})
	if actions == nil || whole.effect != 0 && whole.effect != unclear {
		return nil
	}
	var reads []string
	for _, member := range actions.schema.Object("properties") {
		o := &operation{tool: whole.tool, choice: member.Name}
		new(catalog).parse(o, words(member.Name))
		new(catalog).judge(o)
		if o.effect.onlyReads() && len(o.subject) > 0 {
			reads = append(reads, member.Name)
		}
	}
	if reads == nil {
		return nil
	}
	onlyReads := field("args", actions.top) + ".all(x, x.all(name, name in [" + flow(reads, quote) + "]))"
	return []*operation{
		{tool: whole.tool, choice: "only_reads", when: onlyReads, effect: browses, basis: "by its name"},
		{tool: whole.tool, choice: "other", when: "!" + onlyReads, effect: unclear},
	}
}

// selects reports whether an argument chooses what the tool does. It must have a name such as "action", and a verb among its values.
func (o *operation) selects(a *argument) bool {
	isVerb := func(choice string) bool {
		word := first(words(choice))
		// A read's "action" may be a filter, so there a word that is also a noun does not count.
		return isPlainVerb(word) || word == "list" || effectOf(word) != 0 && !o.effect.onlyReads()
	}
	// What "create_request" makes may have an HTTP method of its own.
	isStored := slices.Contains(a.choices(), "GET") && (o.verb == "create" || o.verb == "update") && len(o.subject) > 0
	return !isStored && a.plain() && operationArguments.has(a.joined()) && len(a.choices()) > 1 && slices.ContainsFunc(a.choices(), isVerb)
}

// operationFor returns what a tool does for one value of its selector. whole is the tool as its name alone describes it.
func (c *catalog) operationFor(whole *operation, choice string) *operation {
	t, selector := whole.tool, whole.tool.selector
	o := &operation{tool: t, choice: choice, when: selector.code() + " == " + quote(choice)}
	if !selector.required {
		o.when = selector.optional() + ".orValue(" + quote(selector.schema.String("default")) + ") == " + quote(choice)
	}
	o.arguments = where(whole.arguments, func(a *argument) bool { return a != selector && !t.onlyForOthers(a, choice) })
	new(catalog).parse(o, words(choice))

	// A value such as "get" or "set_status" leaves its subject to the tool's name.
	if len(o.subject) == 0 || aspects.inAll(o.subject) || attributes.inAll(o.subject) {
		nouns := where(t.words, func(word string) bool {
			return !fillers.has(word) && !isPlainVerb(word) && word != whole.verb && !list("read write operation action").has(word)
		})
		o.subject = append(nouns, o.subject...)
	}
	// "delete_rows" with the mode "select" may still delete.
	if o.effect.onlyReads() && whole.effect > browses && whole.effect != unclear && isPlainVerb(whole.verb) {
		o.effect = unclear
	}
	// Whatever the operation of "edit_documents", it is the documents that change.
	if own := c.ownKey(whole, whole.subject); whole.effect == changes && own != nil && own.required && !o.effect.onlyReads() {
		o.subject, o.container = whole.subject, nil
		if o.effect != destroys {
			o.effect = changes
		}
	}
	c.judge(o)
	return o
}

// bySort gives "delete_entity(entity_type, id)" an operation for each type, where at least half of the types have reads
// of their own. It returns any other operation as it is.
func (c *catalog) bySort(o *operation) (all []*operation) {
	hasRead := func(subject []string) bool {
		return slices.ContainsFunc(c.tools, func(other *tool) bool {
			return other != o.tool && len(other.words) == len(subject)+1 && endsWith(other.words, subject) &&
				effectOf(other.words[0]) == fetches
		})
	}
	sort := o.find(func(a *argument) bool {
		isSort := a.isSort() && (len(a.words) == 1 || slices.Equal(a.words[:len(a.words)-1], o.subject))
		return isSort && len(where(a.choices(), func(choice string) bool { return hasRead(words(choice)) }))*2 >= len(a.choices())
	})
	// In "tags(action, resource, id)" the subject is the tags, whatever they belong to.
	hasOwnSubject := sort != nil && len(sort.words) == 1 && len(o.subject) > 0 && !slices.Equal(o.subject, sort.words) &&
		(o.choice == "" || last(spelled(o.tool.name)) != last(o.subject))
	if sort == nil || o.effect < changes || o.effect == unclear || hasRead(o.subject) || hasOwnSubject {
		return []*operation{o}
	}
	for _, choice := range sort.choices() {
		sorted := *o
		sorted.choice = joined("_", o.choice, choice)
		sorted.when = joined(" && ", o.when, sort.code()+" == "+quote(choice))
		sorted.sort = sort.top
		sorted.subject = words(choice)
		sorted.arguments = where(o.arguments, func(a *argument) bool { return a != sort })
		all = append(all, &sorted)
	}
	return all
}

var usedFor = regexp.MustCompile(`(?i)\b(required|only|used|needed) (for|with|when|in|by)\b|\(for\b`)

// onlyForOthers reports whether an optional argument's description gives it to other operations alone.
func (t *tool) onlyForOthers(a *argument, choice string) bool {
	text := a.schema.String("description")
	said := vocabulary(words(text))
	mentions := func(choice string) bool { return said.inAll(words(choice)) }
	return !a.required && usedFor.MatchString(text) && !mentions(choice) && slices.ContainsFunc(t.selector.choices(), mentions)
}
