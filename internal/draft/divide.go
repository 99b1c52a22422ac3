package draft

import (
	"regexp"
	"slices"
	"strings"
)

// divide finds a tool's operations: one, or one for each value of an argument such as "action".
func (c *catalog) divide(t *tool) {
	whole := &operation{tool: t, arguments: t.arguments}
	c.parse(whole, t.words)
	spelled := wordPattern.FindAllString(t.name, -1)
	if whole.verb == last(t.words) && !strings.EqualFold(last(spelled), whole.verb) { // "deployment_logs" ends in a plural, and no verb
		whole.verb, whole.effect, whole.subject = "", 0, t.words
	}
	if c.divideBySort(t, whole) {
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
		t.operations = append(t.operations, c.operationFor(whole, choice))
	}
	hasDefault := slices.Contains(selector.choices(), selector.schema.String("default")) || slices.Contains(selector.choices(), "default")
	if !selector.required && !hasDefault {
		t.operations = append(t.operations, &operation{tool: t, choice: "default", when: "!(" + selector.given() + ")", effect: unclear})
	}
}

// selects reports whether an argument chooses what the tool does. It must have a name such as "action", and a verb among its values.
func (o *operation) selects(a *argument) bool {
	isVerb := func(choice string) bool {
		word := first(words(choice))
		// A read's "action" may be a filter, so there a word that is also a noun does not count.
		return isPlainVerb(word) || word == "list" || effectOf(word) != 0 && !o.effect.onlyReads()
	}
	return a.plain() && operationArguments.has(a.joined()) && len(a.choices()) > 1 && slices.ContainsFunc(a.choices(), isVerb)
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

// divideBySort gives "delete_entity(entity_type, id)" an operation for each type, where the types have tools of their own.
func (c *catalog) divideBySort(t *tool, whole *operation) bool {
	hasTool := func(subject []string) bool {
		return slices.ContainsFunc(c.tools, func(other *tool) bool {
			return other != t && len(other.words) == len(subject)+1 && endsWith(other.words, subject) && effectOf(other.words[0]) == fetches
		})
	}
	sort := whole.find(func(a *argument) bool {
		isSort := a.required && a.plain() && len(a.words) > 0 && sorts.has(last(a.words)) &&
			slices.Equal(a.words[:len(a.words)-1], whole.subject)
		return isSort && slices.ContainsFunc(a.choices(), func(choice string) bool { return hasTool(words(choice)) })
	})
	if sort == nil || whole.effect < changes || whole.effect == unclear || hasTool(whole.subject) {
		return false
	}
	t.selector = sort
	for _, choice := range sort.choices() {
		o := *whole
		o.choice = choice
		o.when = sort.code() + " == " + quote(choice)
		o.subject = words(choice)
		o.arguments = where(whole.arguments, func(a *argument) bool { return a != sort })
		t.operations = append(t.operations, &o)
	}
	return true
}

var usedFor = regexp.MustCompile(`(?i)\b(required|only|used|needed) (for|with|when|in|by)\b|\(for\b`)

// onlyForOthers reports whether an optional argument's description gives it to other operations alone.
func (t *tool) onlyForOthers(a *argument, choice string) bool {
	text := a.schema.String("description")
	said := vocabulary(words(text))
	mentions := func(choice string) bool { return said.inAll(words(choice)) }
	return !a.required && usedFor.MatchString(text) && !mentions(choice) && slices.ContainsFunc(t.selector.choices(), mentions)
}
