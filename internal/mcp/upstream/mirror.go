package upstream

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// MirrorsArguments reports whether requests must repeat arguments in headers,
// as the stateless revision over HTTP has it.
func (s *Server) MirrorsArguments() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Spec.URL != "" && s.session.initialize.Object == nil
}

// Mirrored returns the headers that a tool's schema asks for with "x-mcp-header".
func Mirrored(definition value.Object, args value.Raw) http.Header {
	header := http.Header{}
	var walk func(schema value.Object, v value.Raw, depth int)
	walk = func(schema value.Object, v value.Raw, depth int) {
		if name := schema.String("x-mcp-header"); name != "" && v != nil && v.Kind() != 'n' {
			parsed, _ := value.Parse(v)
			text, ok := value.Text(parsed)
			if !ok {
				text = string(v)
			}
			header.Set(wire.HeaderParam+name, wire.EncodeHeader(text))
		}
		if members := value.Members(v); depth < value.MaxDepth && members != nil {
			for _, property := range schema.Object("properties") {
				walk(value.Members(property.Value), members.Get(property.Name), depth+1)
			}
		}
	}
	walk(definition.Object("inputSchema"), args, 0)
	return header
}

// HeaderFault says why a tool's "x-mcp-header" cannot be sent, or returns "". The protocol has such a tool left out.
func HeaderFault(definition value.Object) (fault string) {
	seen := map[string]bool{}
	var walk func(schema value.Object, depth int)
	walk = func(schema value.Object, depth int) {
		if mark := schema.Get("x-mcp-header"); mark != nil {
			name := strings.ToLower(value.String(mark))
			if !httpguts.ValidHeaderFieldName(name) || seen[name] {
				fault = fmt.Sprintf("its x-mcp-header %.60s is no header's name, or is there twice", string(mark))
			}
			seen[name] = true
		}
		for _, property := range schema.Object("properties") {
			if depth < value.MaxDepth {
				walk(value.Members(property.Value), depth+1)
			}
		}
	}
	if bytes.Contains(definition.Get("inputSchema"), []byte("x-mcp-header")) {
		walk(definition.Object("inputSchema"), 0)
	}
	return fault
}
