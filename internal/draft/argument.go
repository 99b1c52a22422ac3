package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/value"
)

// argument is a value that a tool takes, or a field of what it returns.
type argument struct {
	// top is the member that holds it, and inner the way down from there, or from each item of it.
	top   string
	inner []string
	// list says that top is a list.
	list, required bool
	schema         value.Object
	// words is its name. noun is the thing that it names, and suffix by what: "issue" and "id".
	words, noun, suffix []string
	// target says that it names where something goes.
	target bool
	// of is the variable that holds it, if that is not "args". source, if set, is all of its CEL.
	of, source string
}

var identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

func isIdentifier(name string) bool {
	return identifier.MatchString(name) && !slices.Contains([]string{"in", "true", "false", "null"}, name)
}

// field returns the CEL that selects a member, by a path of names.
func field(of string, names ...string) string {
	for _, name := range names {
		if isIdentifier(name) {
			of += "." + name
		} else {
			of += "[" + quote(name) + "]"
		}
	}
	return of
}

func quote(text string) string { return string(value.Quote(text)) }

// code returns the CEL for the argument's value. For a list it is that of one item, which is called x.
func (a *argument) code() string {
	if a.list {
		return field("x", a.inner...)
	}
	return cmp.Or(a.source, field(field(cmp.Or(a.of, "args"), a.top), a.inner...))
}

// given returns the CEL that holds if a call has the argument.
func (a *argument) given() string {
	given := holds("args", a.top)
	switch {
	case a.inner == nil:
		return given
	case a.list:
		return given + " && " + field("args", a.top) + ".all(x, " + holds("x", a.name()) + ")"
	}
	return given + " && " + holds(field("args", a.top), a.name())
}

// holds returns the CEL that holds if an object has a member.
func holds(object, name string) string {
	if isIdentifier(name) {
		return "has(" + object + "." + name + ")"
	}
	return quote(name) + " in " + object
}

// optional returns the CEL for the argument as an optional value.
func (a *argument) optional() string {
	if isIdentifier(a.top) {
		return "args.?" + a.top
	}
	return "args[?" + quote(a.top) + "]"
}

func (a *argument) String() string { return strings.Join(append([]string{a.top}, a.inner...), ".") }
func (a *argument) name() string   { return cmp.Or(last(a.inner), a.top) }
func (a *argument) joined() string { return strings.Join(a.words, "_") }
func (a *argument) plain() bool    { return !a.list && a.inner == nil }
func (a *argument) isID() bool     { return idWords.inAny(a.suffix) && !a.secret() }
func (a *argument) isPath() bool   { return pathWords.inAny(a.suffix) }
func (a *argument) secret() bool   { return secretName.MatchString(a.joined()) }

func (a *argument) couldBeKey() bool {
	return a.scalar() && !a.target && !a.secret() && a.choices() == nil
}

// isSort reports whether the argument is a required choice among sorts of record.
func (a *argument) isSort() bool {
	return a.required && a.plain() && sorts.has(last(a.words)) && a.choices() != nil
}

func (a *argument) kind() string { return a.schema.String("type") }

// scalar reports whether the argument is a string or a number, and so could be an id.
func (a *argument) scalar() bool {
	return slices.Contains([]string{"", "string", "integer", "number"}, a.kind()) && a.schema.Get("properties") == nil
}

func (a *argument) choices() (all []string) {
	for _, item := range value.Items(a.schema.Get("enum")) {
		if item.Kind() == '"' && strings.TrimSpace(value.String(item)) != "" && !slices.Contains(all, value.String(item)) {
			all = append(all, value.String(item))
		}
	}
	return all
}

// parsed splits the argument's name into a noun and a suffix, as "issue" and "id". A bare "id" in a list of records
// names one of those.
func (a *argument) parsed() *argument {
	a.words = words(a.name())
	a.noun = a.words
	if len(a.noun) > 0 && (targets.has(a.noun[0]) || origins.has(a.noun[0])) {
		a.target, a.noun = targets.has(a.noun[0]), a.noun[1:]
	}
	for word := last(a.noun); idWords.has(word) || nameWords.has(word) || word == "or"; word = last(a.noun) {
		a.noun = a.noun[:len(a.noun)-1]
		a.suffix = append(a.suffix, word)
		if !slices.Contains(a.noun, "or") { // as in "issueIdOrKey"
			if word != "or" {
				break
			}
		}
	}
	if a.suffix != nil && len(a.noun) > 1 && idAdjectives.has(last(a.noun)) { // as in "storyPublicId"
		a.noun = a.noun[:len(a.noun)-1]
	}
	holder := words(a.top)
	if len(a.noun) == 0 && a.list && a.inner != nil && !list("item update change edit input request operation entry").inAll(holder) {
		a.noun = holder
	}
	return a
}

// resolved follows a reference, and takes a union of one type with null for that type.
func resolved(root, schema value.Object) value.Object {
	for range 8 {
		inner := proxy.Resolve(root, schema.String("$ref"))
		for _, option := range slices.Concat(value.Items(schema.Get("anyOf")),
			value.Items(schema.Get("oneOf")), value.Items(schema.Get("allOf"))) {
			if o := value.Members(option); inner == nil && o.String("type") != "null" && o.Get("not") == nil {
				inner = o
			}
		}
		if inner == nil || schema.Get("properties") != nil {
			break
		}
		outer := schema.Without("$ref").Without("anyOf").Without("oneOf").Without("allOf")
		schema = slices.Concat(inner, outer)
	}
	for _, kind := range value.Items(schema.Get("type")) {
		if value.String(kind) != "null" {
			return schema.With("type", kind)
		}
	}
	return schema
}

// properties lists the members of an object's schema. If the schema is a choice of shapes, it lists the members of
// all, and a member is required only if every shape requires it.
func properties(root, schema value.Object) (all []*argument) {
	shapes := []value.Object{resolved(root, schema)}
	options := slices.Concat(value.Items(schema.Get("oneOf")), value.Items(schema.Get("anyOf")))
	if schema.Get("properties") == nil && len(options) > 1 {
		shapes = nil
		for _, option := range options {
			shapes = append(shapes, resolved(root, value.Members(option)))
		}
	}
	for _, shape := range shapes {
		for _, m := range shape.Object("properties") {
			own := resolved(root, value.Members(m.Value))
			if only := own.Get("const"); only != nil {
				own = own.With("enum", value.List(only))
			}
			if i := slices.IndexFunc(all, func(a *argument) bool { return a.top == m.Name }); i < 0 {
				required := !slices.ContainsFunc(shapes, func(s value.Object) bool {
					return !slices.ContainsFunc(value.Items(s.Get("required")), func(name value.Raw) bool {
						return value.String(name) == m.Name
					})
				})
				all = append(all, (&argument{top: m.Name, schema: own, required: required}).parsed())
			} else if more := value.Items(own.Get("enum")); more != nil {
				all[i].schema = all[i].schema.With("enum", value.List(append(value.Items(all[i].schema.Get("enum")), more...)...))
			}
		}
	}
	return all
}

// arguments lists a schema's members, the items of its lists, and the fields of those items and of its objects.
// An object such as "params" counts as required if it requires a field. Other optional objects are left out.
func arguments(root value.Object) (all []*argument) {
	for _, a := range properties(root, root) {
		holder := a.schema
		a.required = a.required || holderArguments.has(a.joined()) && holder.Get("required") != nil
		a.list = a.kind() == "array" || a.schema.Get("items") != nil
		if a.list {
			holder = resolved(root, a.schema.Object("items"))
			a.schema = holder.With("description", value.Quote(a.schema.String("description")))
		}
		all = append(all, a)
		for _, f := range properties(root, holder) {
			if (a.list || a.required) && f.scalar() {
				all = append(all,
					(&argument{
						top: a.top, inner: []string{f.top}, list: a.list, required: a.required && f.required, schema: f.schema,
					}).parsed())
			}
		}
	}
	return all
}
