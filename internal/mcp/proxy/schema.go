package proxy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// An extension adds one property to an object's JSON Schema, which then accepts
// what it did before, with or without that property. It adds no allOf, anyOf or
// oneOf at the top, since some providers of models refuse a tool that has one.
type extension struct {
	name     string
	schema   value.Raw
	required bool
	// removed lists the properties that the gate fills in itself.
	removed []string

	// root is the original, and copies the definitions that are added to it.
	root, copies value.Object
}

// deepest ends references that go round in a circle.
const deepest = 8

// original names the unchanged copy of a schema that refers to itself.
const original = "interlock_original"

// apply returns the schema with the new property.
func (x extension) apply(schema value.Object) value.Object {
	// What refers to the root, or to one of its branches, means it without the new property.
	if redirected, changed := redirect(schema.Raw()); changed {
		schema = value.Members(redirected)
		plain := schema.Without("$defs").Without("definitions").Without("$schema").Without("$id")
		schema = schema.With("$defs", schema.Object("$defs").With(original, plain.Raw()).Raw())
	}
	x.root = schema
	schema = x.widen(Inline(schema), 0)
	if x.required {
		schema = schema.With("required", value.List(append(value.Items(schema.Get("required")), value.Quote(x.name))...))
	}
	if x.copies != nil {
		schema = schema.With("$defs", append(schema.Object("$defs"), x.copies...).Raw())
	}
	return schema
}

var toRoot = regexp.MustCompile(`^#($|/(allOf|anyOf|oneOf|not|if|then|else|dependentSchemas|dependencies)(/|$))`)

// redirect points each reference to the schema's root at the copy of it that lacks the new property.
func redirect(v value.Raw) (_ value.Raw, changed bool) {
	if !strings.Contains(string(v), `"#`) {
		return v, false
	}
	items, members := value.Items(v), value.Members(v)
	for i, item := range items {
		var below bool
		items[i], below = redirect(item)
		changed = changed || below
	}
	for i, m := range members {
		below := m.Name == "$ref" && toRoot.MatchString(value.String(m.Value))
		if below {
			members[i].Value = value.Quote("#/$defs/" + original + value.String(m.Value)[1:])
		} else if !slices.Contains([]string{"const", "enum", "default", "examples"}, m.Name) {
			members[i].Value, below = redirect(m.Value)
		}
		changed = changed || below
	}
	switch {
	case !changed:
		return v, false
	case members != nil:
		return members.Raw(), true
	}
	return value.List(items...), true
}

// Resolve returns the schema that a local reference names, or nil.
func Resolve(root value.Object, ref string) value.Object {
	path, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	target := root.Raw()
	for step := range strings.SplitSeq(path, "/") {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(value.Items(target)) {
			target = value.Items(target)[i]
		} else {
			target = value.Members(target).Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	return value.Members(target)
}

// Inline replaces a root that is only a reference by what that refers to, which is where a model looks.
func Inline(root value.Object) value.Object {
	harmless := []string{"$ref", "$schema", "$id", "$defs", "definitions", "title", "description"}
	schema := root
	for range deepest {
		target := Resolve(root, schema.String("$ref"))
		if target == nil || slices.ContainsFunc(schema, func(m value.Member) bool {
			return !slices.Contains(harmless, m.Name) &&
				(m.Name != "type" || target.Get("type") != nil && target.String("type") != value.String(m.Value))
		}) || slices.ContainsFunc(target, func(m value.Member) bool {
			return slices.Contains([]string{"allOf", "anyOf", "oneOf", "$id"}, m.Name)
		}) {
			break
		}
		schema = schema.Without("$ref")
		for _, m := range target {
			if schema.Get(m.Name) == nil {
				schema = schema.With(m.Name, m.Value)
			}
		}
	}
	return schema
}

// widen extends a schema, and every other that applies to the same object.
func (x *extension) widen(schema value.Object, depth int) value.Object {
	if kind := schema.String("type"); kind != "" && kind != "object" || depth > deepest {
		return schema
	}
	below := func(v value.Raw) value.Raw {
		if v.Kind() != '{' {
			return v
		}
		return x.widen(value.Members(v), depth+1).Raw()
	}
	// A copy, since other places may refer to it too.
	if target := Resolve(x.root, schema.String("$ref")); target != nil && len(x.copies) < 64 {
		widened := below(target.Raw())
		name := fmt.Sprint("interlock_", len(x.copies)+1)
		x.copies = x.copies.With(name, widened)
		schema = schema.With("$ref", value.Quote("#/$defs/"+name))
	}
	for _, m := range schema {
		switch m.Name {
		case "not", "if", "then", "else":
			schema = schema.With(m.Name, below(m.Value))
		case "allOf", "anyOf", "oneOf":
			branches := value.Items(m.Value)
			for i, branch := range branches {
				branches[i] = below(branch)
			}
			schema = schema.With(m.Name, value.List(branches...))
		case "dependentSchemas", "dependencies":
			dependants := value.Members(m.Value)
			for i, d := range dependants {
				dependants[i].Value = below(d.Value)
			}
			schema = schema.With(m.Name, dependants.Raw())
		}
	}
	properties := schema.Object("properties")
	for _, name := range x.removed {
		properties = properties.Without(name)
		if required := value.Items(schema.Get("required")); required != nil {
			schema = schema.With("required",
				value.List(slices.DeleteFunc(required, func(v value.Raw) bool { return value.String(v) == name })...))
		}
	}
	if properties.Get(x.name) == nil {
		properties = properties.With(x.name, x.schema)
	}
	return x.exempt(schema.With("properties", properties.Raw()))
}

// exempt keeps the keywords that apply to every property from applying to the new one.
func (x *extension) exempt(schema value.Object) value.Object {
	name := value.Quote(x.name)
	if names := schema.Get("propertyNames"); names != nil {
		schema = schema.With("propertyNames", fmt.Appendf(nil, `{"anyOf":[{"const":%s},%s]}`, []byte(name), []byte(names)))
	}
	if patterns := schema.Object("patternProperties"); patterns != nil {
		for i, p := range patterns {
			if matches, _ := regexp.MatchString(p.Name, x.name); matches {
				patterns[i].Name = `^(?!` + regexp.QuoteMeta(x.name) + `$)[\s\S]*?(?:` + p.Name + `)`
			}
		}
		schema = schema.With("patternProperties", patterns.Raw())
	}
	var with, without value.Object
	for _, keyword := range []string{"minProperties", "maxProperties"} {
		if n, counts := value.Number(string(schema.Get(keyword))).(int64); counts {
			with = with.With(keyword, value.Append(nil, n+1))
			without = without.With(keyword, schema.Get(keyword))
			schema = schema.Without(keyword)
		}
	}
	if with == nil {
		return schema
	}
	for _, keyword := range []string{"if", "then", "else"} { // the schema's own condition goes inside the new one
		if v := schema.Get(keyword); v != nil {
			with = with.With(keyword, v)
			without = without.With(keyword, v)
			schema = schema.Without(keyword)
		}
	}
	return schema.With("if", fmt.Appendf(nil, `{"required":[%s]}`, []byte(name))).With("then", with.Raw()).With("else", without.Raw())
}
