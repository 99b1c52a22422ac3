package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/interlock-gate/interlock/internal/value"
)

// Schema is a function tool as OpenAI, Anthropic or MCP describe one.
type Schema struct{ tool value.Object }

var parameterKeys = []string{"inputSchema", "input_schema", "parameters"}

// ParseSchemas reads a list of tools, or an object that has one under "tools".
func ParseSchemas(text []byte) (schemas []Schema, err error) {
	if _, err := value.Parse(text); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	list := value.Raw(text)
	for _, key := range []string{"result", "tools", "functions"} {
		if inner := value.Members(list).Get(key); inner != nil {
			list = inner
		}
	}
	if list.Kind() != '[' {
		return nil, errors.New(`it is neither a list of tools, nor an object with one under "tools"`)
	}
	for i, item := range value.Items(list) {
		s := Schema{value.Members(item)}
		name := s.function().String("name")
		if name == "" || slices.ContainsFunc(schemas, func(other Schema) bool { return other.function().String("name") == name }) {
			return nil, fmt.Errorf(`tool %d has no "name" of its own; give only the functions that you run yourself`, i+1)
		}
		schemas = append(schemas, s)
	}
	return schemas, nil
}

// function is the tool itself, which OpenAI's chat API puts one level down.
func (s Schema) function() value.Object {
	if inner := s.tool.Object("function"); inner != nil {
		return inner
	}
	return s.tool
}

func (s Schema) parameterKey() string {
	i := slices.IndexFunc(parameterKeys, func(key string) bool { return s.function().Get(key) != nil })
	return parameterKeys[(i+len(parameterKeys))%len(parameterKeys)] // one with none is OpenAI's
}

// Definition returns the tool in MCP's form.
func (s Schema) Definition() value.Object {
	f, key := s.function(), s.parameterKey()
	if f.Get(key).Kind() != '{' {
		return f.With("inputSchema", value.Raw(`{"type":"object"}`))
	}
	return f.Without(key).With("inputSchema", f.Get(key))
}

// With returns the tool in its own form, with the parameters of a definition.
func (s Schema) With(definition value.Object) value.Raw {
	f, parameters := s.function(), definition.Object("inputSchema")
	if f.Get("strict").Kind() == 't' { // which has every property required
		var names []value.Raw
		for _, property := range parameters.Object("properties") {
			names = append(names, value.Quote(property.Name))
		}
		parameters = parameters.With("required", value.List(names...))
	}
	f = f.With(s.parameterKey(), parameters.Raw())
	if s.tool.Object("function") != nil {
		return s.tool.With("function", f.Raw()).Raw()
	}
	return f.Raw()
}
