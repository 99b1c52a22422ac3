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
	if spelled := wordPattern.FindAllString(t.name, -1); whole.verb == last(t.words) && !strings.EqualFold(last(spelled), whole.verb) {
		whole.verb = ""
		whole.effect = 0
		whole.subject = t.words // "deployment_logs" ends in a plural, and no verb
	}
	if c.divideBySort(t, whole) {
		return
	}
	t.selector = whole.find(func(a *argument) bool {
		return a.plain() && operationArguments.has(a.joined()) && len(a.choices()) > 1 &&
			slices.ContainsFunc(a.choices(), func(choice string) bool {
				// A read's "action" may be a filter, which "deleted" or "created" would show.
				first, _, _ := strings.Cut(strings.Join(words(choice), " "), " ")
				return isPlainVerb(first) || first == "list" || effectOf(first) != 0 && !whole.effect.onlyReads()
			})
	})
	if t.selector == nil || whole.effect.onlyReads() && hint(t.definition, "readOnlyHint") == 't' {
		c.judge(whole)
		t.selector, t.operations = nil, []*operation{whole}
		return
	}
	for _, choice := range t.selector.choices() {
		o := &operation{tool: t, choice: choice, when: t.selector.code() + " == " + quote(choice)}
		if !t.selector.required {
			o.when = t.selector.optional() + ".orValue(" + quote(t.selector.schema.String("default")) + ") == " + quote(choice)
		}
		o.arguments = slices.DeleteFunc(slices.Clone(whole.arguments), func(a *argument) bool {
			return a == t.selector || t.onlyForOthers(a, choice)
		})
		new(catalog).parse(o, words(choice))
		if nouns := slices.DeleteFunc(slices.Clone(t.words), func(word string) bool {
			return fillers.has(word) || isPlainVerb(word) || word == whole.verb || list("read write operation action").has(word)
		}); len(o.subject) == 0 || aspects.inAll(o.subject) || attributes.inAll(o.subject) {
			o.subject = append(nouns, o.subject...)
		}
		if o.effect.onlyReads() && whole.effect > browses && whole.effect != unclear && isPlainVerb(whole.verb) {
			o.effect = unclear // "delete_rows", with the mode "select"
		}
		// Whatever the operation of "edit_documents", it is the documents that change.
		if own := c.ownKey(whole, whole.subject); whole.effect == changes && own != nil && own.required && !o.effect.onlyReads() {
			o.subject = whole.subject
			o.container = nil
			o.effect = map[bool]effect{true: destroys, false: changes}[o.effect == destroys]
		}
		c.judge(o)
		t.operations = append(t.operations, o)
	}
	if !t.selector.required && !slices.Contains(t.selector.choices(), t.selector.schema.String("default")) &&
		!slices.Contains(t.selector.choices(), "default") {
		t.operations = append(t.operations, &operation{tool: t, choice: "default", when: "!(" + t.selector.given() + ")", effect: unclear})
	}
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
