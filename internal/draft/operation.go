package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/sql"
	"github.com/interlock-gate/interlock/internal/value"
)

// tool is one of a server's tools, as it is understood.
type tool struct {
	definition value.Object
	name       string
	// words is its name, less what the names of all the server's tools start with.
	words      []string
	operations []*operation
	// selector is the argument that chooses among several operations.
	selector *argument
	// arguments are those of all its operations.
	arguments []*argument
	// preset says that a preset has its rules.
	preset bool
	// sql names its argument, if it runs statements on the catalog's database.
	sql string
}

// operation is a tool, or one of the things that it does.
type operation struct {
	tool *tool
	// choice is the selector's value, and when the condition for it. With a sort, choice ends in that too.
	choice, when string
	// sort names the argument that says which sort of record the operation is for, if there is one.
	sort   string
	effect effect
	verb   string
	// basis says what the effect was told from.
	basis string
	// subject is what the verb acts on, and container what follows a "to" or "from".
	subject, container []string
	arguments          []*argument
	rules
}

func (o *operation) id() string {
	if o.choice == "" {
		return o.tool.name
	}
	return o.tool.name + "." + o.choice
}

// isPlural reports whether the operation's name ends in a plural.
func (o *operation) isPlural() bool {
	name := cmp.Or(o.choice, o.tool.name)
	return last(spelled(name)) != last(words(name)) && last(words(name)) == last(o.subject)
}

func (o *operation) find(holds func(*argument) bool) *argument {
	if i := slices.IndexFunc(o.arguments, holds); i >= 0 {
		return o.arguments[i]
	}
	return nil
}

// catalog is all of a server's tools.
type catalog struct {
	tools []*tool
	// prefix is what their names start with.
	prefix []string
	// hintsVary is false where every tool has the same annotations, which are then some SDK's defaults.
	hintsVary bool
	// records are those that some write is bound to.
	records []*record
	// taken are the kinds that a preset has.
	taken []string
	// database is the one behind its SQL tools, as rowReader has shown it.
	database  *sql.Database
	rowReader *tool
}

// study reads a server's tool definitions, and finds each tool's operations.
func study(definitions []value.Object) *catalog {
	c := new(catalog)
	for _, definition := range definitions {
		name := definition.String("name")
		if strings.TrimSpace(name) != "" && c.tool(name) == nil {
			c.tools = append(c.tools, &tool{
				definition: definition, name: name, words: words(name), arguments: arguments(definition.Object("inputSchema")),
			})
			c.hintsVary = c.hintsVary || hint(definition, "readOnlyHint") != hint(definitions[0], "readOnlyHint") ||
				hint(definition, "destructiveHint") != hint(definitions[0], "destructiveHint")
		}
	}
	for c.dropPrefix() {
	}
	for _, t := range c.tools {
		c.divide(t)
	}
	return c
}

func (c *catalog) tool(name string) *tool {
	if i := slices.IndexFunc(c.tools, func(t *tool) bool { return t.name == name }); i >= 0 {
		return c.tools[i]
	}
	return nil
}

func (c *catalog) operations() (all []*operation) {
	for _, t := range c.tools {
		if !t.preset && t.sql == "" {
			all = append(all, t.operations...)
		}
	}
	return all
}

// hint returns 't' or 'f' for an annotation, or 0 without it.
func hint(definition value.Object, name string) byte {
	return byte(definition.Object("annotations").Get(name).Kind())
}

func (c *catalog) startingWith(word string) []*tool {
	return slices.DeleteFunc(slices.Clone(c.tools), func(t *tool) bool { return len(t.words) < 2 || t.words[0] != word })
}

// hasID reports whether some tool takes the id of a thing, which is then a record and no product.
func (c *catalog) hasID(thing string) bool {
	return slices.ContainsFunc(c.tools, func(t *tool) bool {
		return slices.ContainsFunc(t.arguments, func(a *argument) bool { return a.isID() && slices.Equal(a.noun, []string{thing}) })
	})
}

// dropPrefix removes a first word that half of the names have, such as the product's.
func (c *catalog) dropPrefix() bool {
	for _, t := range c.tools {
		if len(t.words) < 2 || effectOf(t.words[0]) != 0 || c.hasID(t.words[0]) {
			continue
		}
		word := t.words[0]
		if sharing := c.startingWith(word); len(sharing) > 1 && len(sharing)*2 > len(c.tools) {
			for _, other := range sharing {
				other.words = other.words[1:]
			}
			c.prefix = append(c.prefix, word)
			return true
		}
	}
	return false
}

// isOnlyVerb reports whether a word is a verb and no noun. A server's own names can make it a noun, as "update_pop" does "pop".
func (c *catalog) isOnlyVerb(word string) bool {
	return isPlainVerb(word) && !slices.ContainsFunc(c.tools, func(t *tool) bool {
		return len(t.words) > 1 && list("create update delete").has(t.words[0]) && t.words[1] == word
	})
}

// verbAt returns the place of a name's verb, or -1.
func (c *catalog) verbAt(name []string) int {
	if len(name) == 0 {
		return -1
	}
	// In "merge_request_get" and "post_list", the first word is the family's and no verb.
	inFamily := !isPlainVerb(name[0]) && slices.ContainsFunc(c.startingWith(name[0]), func(t *tool) bool {
		return !slices.Equal(t.words, name) && slices.ContainsFunc(t.words[1:], c.isOnlyVerb) && !conjunctions.inAny(t.words)
	})
	plain := slices.IndexFunc(name, isPlainVerb)
	switch {
	case effectOf(name[0]) != 0 && (!inFamily || plain < 0 && effectOf(last(name)) == 0):
		return 0
	case plain >= 0:
		return plain
	case inFamily && effectOf(last(name)) != 0:
		return len(name) - 1
	}
	// Of "sort_list" or "inbox_read", only the description can say that it reads.
	return slices.IndexFunc(name, func(word string) bool {
		return effectOf(word) != 0 && (!effectOf(word).onlyReads() || inFamily || len(c.startingWith(name[0])) > 1)
	})
}

// parse takes the verb, the subject and the container from a name.
func (c *catalog) parse(o *operation, name []string) {
	at := c.verbAt(name)
	o.subject, o.container = nil, nil
	if at >= 0 {
		o.verb = name[at]
		o.effect = effectOf(name[at])
		o.basis = "by its name"
		if o.verb == "check" && at+1 < len(name) && list("in out off").has(name[at+1]) {
			o.effect = changes
			name = slices.Delete(slices.Clone(name), at+1, at+2)
		}
		if o.verb == "reset" && attributes.has(last(name)) { // the part gets a new value, and nothing is gone
			o.effect = changes
		}
	}
	phrase := &o.subject
	for i, word := range name {
		// A second verb follows a conjunction, as in "create_or_update".
		isVerb := isPlainVerb(word) || effectOf(word) > browses && i-2 == at
		second := i > 0 && conjunctions.has(name[i-1]) && isVerb
		switch {
		case second && o.effect == creates && effectOf(word) == changes, second && o.effect == changes && effectOf(word) == creates:
			o.effect = upserts
		case second:
			o.effect = max(o.effect, effectOf(word))
			o.basis = "by its name"
		case word == "by" || word == "using":
			phrase = new([]string)
		case prepositions.has(word) && i > 0:
			phrase = &o.container
		case i != at && !fillers.has(word) && !conjunctions.has(word):
			*phrase = append(*phrase, word)
		}
	}
}

var (
	alsoDestroys = regexp.MustCompile(`(?i)\b(and|or|then) (then |permanently )?(delete|remove|drop|clear|purge|reset|consume)s?\b`)
	alsoChanges  = regexp.MustCompile(`(?i)\b((or|then) (set|change|update|edit|modif(y|ie))s?|` +
		`and (set|lock|mark|claim|update)s? (it|its|them|the|a|an))\b|overwrit`)
	overwrites   = regexp.MustCompile(`(?i)overwrit|replacing|\bor (update|replace)|upsert|\bimports?\b`)
	queryTongues = regexp.MustCompile(`(?i)\b(sql|sqlite|mysql|postgres\w*|graphql|cypher|statement|mutation)\b`)
	leadingTag   = regexp.MustCompile(`^\[[^\]]*\]`)
	sentenceEnd  = regexp.MustCompile(`[.!?]\s|\n`)
)

func (t *tool) takes(name string) bool {
	return slices.ContainsFunc(t.arguments, func(a *argument) bool { return a.top == name })
}

func (t *tool) deprecated() bool {
	return strings.Contains(strings.ToLower(t.definition.String("description")), "deprecated")
}

func (t *tool) summary() string {
	return sentenceEnd.Split(strings.TrimSpace(t.definition.String("description")), 2)[0]
}

// described returns the words of the description's first sentence, after any tag such as "[beta]".
func (t *tool) described() []string { return words(leadingTag.ReplaceAllString(t.summary(), "")) }

// startsWithVerb reports whether the description's first word is no noun. An article shows that of "Marks a user".
func (t *tool) startsWithVerb() bool {
	said := t.described()
	return isPlainVerb(said[0]) || len(said) > 1 && list("a an the").has(said[1])
}

// alsoWrites reports whether a read's description goes on to say that it changes something.
func (t *tool) alsoWrites() bool {
	return alsoDestroys.MatchString(t.summary()) || alsoChanges.MatchString(t.summary())
}

// statement returns the argument in which a call says, in some language, what to do.
func (o *operation) statement() *argument {
	return o.find(func(a *argument) bool {
		isSetting := !a.required && o.effect == changes && len(o.subject) > 0 // as the start command of what is updated
		isOfOtherChoice := !a.required && o.choice != "" && o.effect.onlyReads() && a.joined() == "command"
		if !a.scalar() || a.inner != nil || a.choices() != nil || isSetting || isOfOtherChoice {
			return false
		}
		tongue := queryTongues.MatchString(a.schema.String("description") + " " + o.tool.summary() + " " + strings.Join(o.tool.words, " "))
		isNoun := o.effect != unclear && len(o.subject) > 0 && o.subject[0] == first(o.tool.words) // as in "run_complete"
		runs := verbs[unclear].inAny(o.tool.words) && !isNoun || o.verb == "query"
		if a.joined() == "query" { // it may be mere words to search for
			return tongue && o.verb != "search" && o.verb != "list" || runs && len(o.subject) == 0
		}
		mayBeData := list("code expression pipeline").has(a.joined())
		return statementArguments.has(a.joined()) && (runs || o.effect == unclear || !mayBeData)
	})
}

// canUndo reports whether another tool undoes this one, as "unread_message" does "read_messages".
func (c *catalog) canUndo(t *tool) bool {
	return slices.ContainsFunc(c.tools, func(other *tool) bool { return strings.Join(other.words, "_") == "un"+strings.Join(t.words, "_") })
}

// writingVerb returns a verb anywhere in the name that changes something, as in "search_replace". A plural is no verb.
// One that is also a noun, as in "get_commit", counts only if the description says "and" or "then" before it.
func (c *catalog) writingVerb(o *operation) string {
	said := " " + strings.Join(words(o.tool.summary()), " ") + " "
	for _, word := range spelled(cmp.Or(o.choice, o.tool.name)) {
		if e := effectOf(word); e <= browses || e == unclear || !slices.Contains(slices.Concat(o.subject, o.container), word) {
			continue
		}
		if c.isOnlyVerb(word) || strings.Contains(said, " and "+word+" ") || strings.Contains(said, " then "+word+" ") {
			return word
		}
	}
	return ""
}

// judge weighs the name against the description, the arguments and the annotations.
// What is not known to be a read is none.
func (c *catalog) judge(o *operation) {
	t := o.tool
	var described effect
	if said := t.described(); len(said) > 0 && o.choice == "" {
		described = effectOf(said[0])
		if said[0] == "return" { // a tool that "returns" something is no return of goods
			described = browses
		}
	}
	if verb := c.writingVerb(o); verb != "" && (o.effect == 0 || o.effect.onlyReads()) {
		o.verb = verb
		o.effect = max(effectOf(verb), changes)
		o.basis = "by its name"
		o.subject = slices.DeleteFunc(o.subject, func(word string) bool { return word == verb })
		return
	}
	namedAWrite := o.effect > browses && o.effect != unclear && (isPlainVerb(o.verb) || o.verb == "set" || o.choice != "") ||
		o.effect == destroys || o.verb == "manage"
	describedAsWrite := !o.effect.onlyReads() && described != 0 && list("update edit modify delete").has(t.described()[0])
	switch readOnly := hint(t.definition, "readOnlyHint"); {
	case readOnly == 't' && !namedAWrite && !describedAsWrite:
		if !o.effect.onlyReads() {
			o.effect = cmp.Or(min(described, browses), browses)
		}
		o.basis = ""
		return
	case o.effect == 0 && described != 0:
		o.effect, o.basis = described, "by its description"
	case o.effect == 0 && viewNouns.has(last(o.subject)):
		o.effect, o.basis = fetches, "by its name"
	case o.effect.onlyReads() && described > browses && described != unclear && o.choice == "" && t.startsWithVerb(),
		o.effect == creates && described >= changes && described != unclear && isPlainVerb(t.described()[0]):
		o.effect, o.basis = described, "by its description"
	case o.effect.onlyReads() && described == unclear && t.described()[0] == "trigger": // as "verify_domain" may
		o.effect, o.basis = changes, "by its description"
	}
	saidToWrite := o.choice == "" && c.hintsVary &&
		(hint(t.definition, "readOnlyHint") == 'f' || hint(t.definition, "destructiveHint") == 't')
	switch {
	case o.effect == 0, o.statement() != nil, o.verb == "select" && o.choice == "",
		o.effect.onlyReads() && (saidToWrite || c.canUndo(t) || o.choice == "" && t.alsoWrites()):
		o.effect = unclear
	case (o.effect == creates || o.effect == adds) && o.choice == "" && overwrites.MatchString(t.summary()):
		o.effect = upserts
	}
}
