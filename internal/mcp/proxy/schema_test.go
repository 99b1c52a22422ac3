package proxy

import (
	"bytes"
	"maps"
	"testing"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/interlock-gate/interlock/internal/value"
)

// ecma is a pattern in JSON Schema's own dialect, which has the lookahead that Go's lacks.
type ecma struct{ *regexp2.Regexp }

func (e ecma) MatchString(text string) bool {
	matches, _ := e.Regexp.MatchString(text)
	return matches
}

func compile(t *testing.T, text []byte) *jsonschema.Schema {
	t.Helper()
	c := jsonschema.NewCompiler()
	c.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript)
		return ecma{compiled}, err
	})
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil {
		err = c.AddResource("schema.json", document)
	}
	schema, compileErr := c.Compile("schema.json")
	if err != nil || compileErr != nil {
		t.Fatalf("%s: %v, %v", text, err, compileErr)
	}
	return schema
}

func TestAnExtendedSchemaAcceptsWhatItDidAndTheNewField(t *testing.T) {
	const closed = `{"type":"object","properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}`
	const other = `{"properties":{"b":{}},"required":["b"],"additionalProperties":false}`
	var instances []map[string]any
	for _, a := range []any{nil, "x", 1.0} {
		for _, b := range []any{nil, "x", map[string]any{"a": "x"}, map[string]any{"a": "x", "evidence": []any{}}} {
			for _, c := range []any{nil, "x"} {
				instance := map[string]any{"a": a, "b": b, "c": c}
				maps.DeleteFunc(instance, func(_ string, v any) bool { return v == nil })
				instances = append(instances, instance)
			}
		}
	}
	for _, text := range []string{
		closed,
		`{"type":"object","$ref":"#/$defs/A","$defs":{"A":` + closed + `}}`,
		`{"$schema":"http://json-schema.org/draft-07/schema#","$ref":"#/definitions/B","definitions":{"B":{"$ref":"#/definitions/A"},"A":` +
			closed + `}}`,
		`{"$ref":"#/$defs/A","required":["a"],"properties":{"c":{"type":"number"}},"$defs":{"A":` + closed + `}}`,
		`{"$ref":"#/$defs/U","$defs":{"U":{"oneOf":[{"$ref":"#/$defs/A"},` + other + `]},"A":` + closed + `}}`,
		`{"$ref":"#/$defs/N","$defs":{"N":{"properties":{"a":{},"b":{"$ref":"#/$defs/N"}},"additionalProperties":false}}}`,
		`{"type":"object","properties":{"a":{},"b":{"$ref":"#"}},"additionalProperties":false}`,
		`{"anyOf":[` + closed + `,{"properties":{"b":{"$ref":"#/anyOf/0"}},"required":["b"]}]}`,
		`{"allOf":[{"properties":{"a":{}}}],"unevaluatedProperties":false}`,
		`{"if":` + closed + `,"then":true,"else":` + other + `}`,
		`{"not":` + closed + `}`,
		`{"dependentSchemas":{"a":` + closed + `}}`,
		`{"additionalProperties":{"type":"string"},"propertyNames":{"maxLength":1,"not":{"const":"c"}}}`,
		`{"patternProperties":{"^[a-z]":{"type":"string"}}}`,
		`{"minProperties":1,"maxProperties":2,"if":{"required":["a"]},"then":{"required":["b"]}}`,
	} {
		for _, required := range []bool{false, true} {
			extended := extension{
				name: "evidence", required: required, schema: value.Raw(`{"type":"array"}`),
			}.apply(value.Members([]byte(text)))
			before, after, accepted := compile(t, []byte(text)), compile(t, extended.Raw()), 0
			for _, instance := range instances {
				valid := before.Validate(instance) == nil
				with, wrong := maps.Clone(instance), maps.Clone(instance)
				with["evidence"], wrong["evidence"] = []any{"ev"}, 7.0
				if (after.Validate(with) == nil) != valid ||
					(after.Validate(instance) == nil) != (valid && !required) || after.Validate(wrong) == nil {
					t.Errorf("%s\nbecame %s, which differs on %v", text, extended.Raw(), instance)
				}
				if valid {
					accepted++
				}
			}
			for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
				if extended.Get(keyword) != nil && value.Members([]byte(text)).Get(keyword) == nil {
					t.Errorf("%s has gained %s", text, keyword)
				}
			}
			if accepted == 0 || accepted == len(instances) {
				t.Errorf("%s tells no instances apart", text)
			}
		}
	}
}
