package runs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/value"
)

// This file reads OpenAI chat messages, OpenAI Responses items and Anthropic
// messages, which can be told apart one by one.

// listKeys are the members under which a run object keeps its messages. The
// first that it has counts; "output" follows it.
var listKeys = []string{"traj", "messages", "input", "items", "output"}

func isRun(o value.Object) bool {
	return o.Get("role") == nil && o.Get("call_id") == nil &&
		slices.ContainsFunc(listKeys, func(key string) bool { return o.Get(key).Kind() == '[' })
}

func isMessage(o value.Object) bool {
	return o.Get("role").Kind() == '"' || o.Get("type").Kind() == '"'
}

// wholeTranscript reads a run object.
func (r *reader) wholeTranscript(it item, at Position) error {
	o := it.Object
	t := r.transcript(runOf(o, at))
	t.time = timeOf(o)
	t.say("system", first(o, "system", "instructions"))
	if input := o.Get("input"); input.Kind() == '"' {
		t.say("user", input)
	}
	key := listKeys[slices.IndexFunc(listKeys, func(key string) bool { return o.Get(key).Kind() == '[' })]
	items := it.lists[key]
	if key != "output" {
		items = append(items, it.lists["output"]...)
	}
	t.events = slices.Grow(t.events, len(items)+2)
	for i, m := range items {
		t.time = cmp.Or(timeOf(m), t.time)
		if err := t.message(unwrap(m)); err != nil {
			return fmt.Errorf("message %d of this run: %w", i+1, err)
		}
	}
	return unread(o, key, "output", "tools")
}

// message reads a message in OpenAI's or Anthropic's form.
func (t *transcript) message(m value.Object) error {
	switch role := m.String("role"); role {
	case "":
		return t.item(m)
	case "tool", "function":
		if byUser(m) {
			return nil
		}
		return t.result(cmp.Or(nameOf(m, "tool_call_id", "id"), m.String("name")), m.String("name"), m.Get("content"), failed(m))
	case "system", "developer", "user", "assistant":
		if err := t.content(role, m.Get("content")); err != nil {
			return err
		}
		return cmp.Or(t.toolCalls(m), unread(m, "content", "tool_calls", "function_call"))
	default:
		return fmt.Errorf("the role %.40q is not known", role)
	}
}

// content reads a message's text, and the calls and results among its blocks.
func (t *transcript) content(role string, content value.Raw) error {
	if content.Kind() != '[' {
		t.say(role, content)
		if content.Kind() == '{' && holdsCall(content, true) {
			return errUnread
		}
		return nil
	}
	for _, block := range objects(content) {
		var err error
		switch kind := block.String("type"); {
		case kind == "tool_use" || kind == "mcp_tool_use" || kind == "server_tool_use":
			err = t.call(nameOf(block, "id"), block.String("name"), first(block, "input", "arguments"))
		case strings.HasSuffix(kind, "tool_result"):
			if block.String("status") != "running" {
				err = t.result(nameOf(block, "tool_use_id"), "", block.Get("content"), failed(block))
			}
		case block.Get("toolUse") != nil || block.Get("toolCallId") != nil:
			err = errors.New("its tool calls are not in OpenAI's or Anthropic's form")
		case block.Get("text") != nil:
			t.say(role, block.Get("text"))
		default:
			err = t.reader.skip(block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// toolCalls reads the calls of a message in OpenAI's form.
func (t *transcript) toolCalls(m value.Object) error {
	if f := m.Object("function_call"); f != nil {
		return t.call(f.String("name"), f.String("name"), f.Get("arguments"))
	}
	calls := m.Get("tool_calls")
	if calls != nil && calls.Kind() != '[' && calls.Kind() != 'n' {
		return errors.New(`"tool_calls" must be an array`)
	}
	for _, c := range objects(calls) {
		if byUser(c) {
			continue
		}
		f := c
		if inner := first(c, "function", "custom"); inner.Kind() == '{' {
			f = value.Members(inner)
		}
		name := nameOf(f, "name", "function")
		args := first(f, "arguments", "input", "args")
		if c.Get("custom") != nil {
			args = freeText(value.String(args))
		}
		if err := t.call(cmp.Or(nameOf(c, "id"), name), name, args); err != nil {
			return err
		}
	}
	return nil
}

// item reads an item of the Responses API. A built-in tool is named by its item's type, without "_call".
func (t *transcript) item(m value.Object) error {
	switch kind, id := m.String("type"), nameOf(m, "call_id"); {
	case kind == "":
		return errors.New(`it is not an object with a "role" or a "type"`)
	case kind == "function_call":
		name := m.String("name")
		if server := m.String("namespace"); strings.HasPrefix(server, "mcp__") {
			name = strings.TrimSuffix(server, "__") + "__" + name
		}
		return t.call(id, name, first(m, "arguments", "input"))
	case kind == "custom_tool_call":
		return t.call(id, m.String("name"), freeText(m.String("input")))
	case strings.HasSuffix(kind, "_call_output") || kind == "tool_search_output":
		return t.result(nameOf(m, "call_id", "id"), "", m.Get("output"), failed(m))
	case kind == "mcp_call":
		id, failure := nameOf(m, "id"), first(m, "error")
		if err := t.call(id, m.String("name"), m.Get("arguments")); err != nil || first(m, "error", "output") == nil {
			return err
		}
		return t.result(id, "", first(m, "error", "output"), failure != nil)
	case slices.Contains(builtIn, kind) && id != "":
		return t.call(id, strings.TrimSuffix(kind, "_call"), first(m, "action", "operation", "arguments"))
	case slices.Contains(builtIn, kind): // the provider ran it
		return t.exchange(strings.TrimSuffix(kind, "_call"), first(m, "action", "arguments"), first(m, "results", "outputs"), failed(m))
	case slices.Contains([]string{"human", "ai", "tool", "tool_use", "tool_result"}, kind):
		return fmt.Errorf(`a %q must be part of a message with a "role"`, kind)
	}
	return t.reader.skip(m)
}

var builtIn = []string{
	"web_search_call", "file_search_call", "tool_search_call", "code_interpreter_call", "image_generation_call",
	"computer_call", "local_shell_call", "shell_call", "apply_patch_call",
}

// freeText makes arguments of a tool's input. One that is no JSON object becomes {"input": text}.
func freeText(text string) value.Raw {
	if _, err := value.ParseObject([]byte(text)); err == nil {
		return value.Raw(strings.TrimSpace(text))
	}
	return value.Object{{Name: "input", Value: value.Quote(text)}}.Raw()
}

func failed(m value.Object) bool {
	status := m.String("status")
	return m.Get("is_error").Kind() == 't' || m.Get("error").Kind() == 't' || status == "failed" || status == "error"
}

// first returns the first of the members that is there and not null.
func first(o value.Object, keys ...string) value.Raw {
	for _, key := range keys {
		if raw := o.Get(key); raw != nil && raw.Kind() != 'n' {
			return raw
		}
	}
	return nil
}

// textOf returns a string, or the text of content parts. Any other JSON is a
// result that was saved unencoded, and stands for itself.
func textOf(content value.Raw) string {
	switch content.Kind() {
	case 0, 'n':
		return ""
	case '"':
		return value.String(content)
	}
	var texts []string
	for _, part := range objects(content) {
		switch part.String("type") {
		case "text", "input_text", "output_text":
			if part.Get("text") != nil {
				texts = append(texts, part.String("text"))
			}
		}
	}
	if texts == nil {
		return string(content)
	}
	return strings.Join(texts, "\n")
}
