package runs

import (
	"bytes"
	"errors"
	"regexp"
	"slices"

	"github.com/interlock-gate/interlock/internal/value"
)

var errUnread = errors.New(
	"this holds a tool call in a form that is not known, so the call was not graded; see the formats in `interlock grade --help`")

// These are the words that logs use for a call, its tool and its arguments.
var (
	callType = regexp.MustCompile(`(?i)(tool|function)[._-]?(use|call|invocation|request|execution)$|_call$|^tool$`)
	callKey  = regexp.MustCompile(`(?i)^(tool|function)_?(use|call|invocation|request)s?$`)
	toolKeys = []string{"name", "tool", "toolName", "tool_name", "function", "function_name"}
	argsKeys = []string{"arguments", "args", "input", "toolArgs", "tool_args", "tool_input"}
)

// skip passes over an object that no format reads. It returns an error if the object may hold a call.
func (r *reader) skip(o value.Object) error {
	if holdsCall(o.Raw(), true) {
		return errUnread
	}
	r.sink.Skipped()
	return nil
}

// unread is an error if a member other than those that were read holds a call.
func unread(o value.Object, read ...string) error {
	for _, m := range o {
		kind := m.Value.Kind()
		if (kind == '{' || kind == '[') && !slices.Contains(read, m.Name) && holdsCall(value.Object{m}.Raw(), false) {
			return errUnread
		}
	}
	return nil
}

// holdsCall looks at any depth for something that is named a call. With byShape,
// a name beside arguments is enough. A tool's definition has neither. What cannot
// be parsed may hold a call.
func holdsCall(raw value.Raw, byShape bool) bool {
	if !byShape && !bytes.Contains(raw, []byte("ool")) && !bytes.Contains(raw, []byte("all")) {
		return false
	}
	parsed, err := value.Parse(raw)
	if err != nil {
		return true
	}
	for rest := []any{parsed}; len(rest) > 0; {
		last := rest[len(rest)-1]
		items, _ := last.([]any)
		object, _ := last.(map[string]any)
		rest = append(rest[:len(rest)-1], items...)
		if isCall(object, byShape) {
			return true
		}
		for name, member := range object {
			if name != "properties" || object["type"] != "object" { // a schema's properties may have any names
				rest = append(rest, member)
			}
		}
	}
	return false
}

// isCall reports whether an object is a tool call, or has a member that holds some.
func isCall(o map[string]any, byShape bool) bool {
	has := func(key string) bool { return o[key] != nil }
	kind, _ := o["type"].(string)
	namedACall := callType.MatchString(kind) && (kind != "tool" || has("tool"))
	shapedLikeACall := slices.ContainsFunc(toolKeys, has) && slices.ContainsFunc(argsKeys, has)
	if namedACall || byShape && shapedLikeACall {
		return true
	}
	for key, member := range o {
		items, _ := member.([]any)
		object, _ := member.(map[string]any)
		if len(items)+len(object) > 0 && callKey.MatchString(key) {
			return true
		}
	}
	return false
}
