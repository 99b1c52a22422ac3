package facts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/value"
)

// Logged returns the arguments for the ledger: redacted, abridged, and without
// handles. Arguments that did not parse cannot be redacted, and are left out.
func (c *Call) Logged() value.Raw {
	if c.args == nil {
		return nil
	}
	const most = 8 << 10
	logged := value.Append(nil, c.abridge(c.args, ""))
	if len(logged) > most {
		return value.Quote(fmt.Sprintf("[%d bytes of arguments]", len(logged)))
	}
	return logged
}

// abridge returns a value as the ledger keeps it: redacted, without handles, and with long texts and lists cut.
// path is the value's place in the arguments.
func (c *Call) abridge(v any, path string) any {
	const mostText, mostItems = 200, 50
	switch v := v.(type) {
	case string:
		// Scrubbing comes first, so that the cut cannot leave most of a handle.
		text := handle.Scrub(v[:min(len(v), 2*mostText)])
		if len(v) > mostText {
			return fmt.Sprintf("%s… [%d bytes]", strings.ToValidUTF8(text[:min(len(text), mostText)], ""), len(v))
		}
		return text
	case []any:
		out := make([]any, 0, min(len(v), mostItems+1))
		for _, item := range v[:min(len(v), mostItems)] {
			out = append(out, c.abridge(item, path))
		}
		if len(v) > mostItems {
			out = append(out, fmt.Sprintf("… [%d items]", len(v)))
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			if slices.Contains(c.Tool.Redact, path+key) {
				out[handle.Label(key)] = "[redacted]"
			} else {
				out[handle.Label(key)] = c.abridge(item, path+key+".")
			}
		}
		return out
	default:
		return v
	}
}

// Redacted returns the arguments whole, but for the evidence and what the policy
// redacts, and apart from them the texts that it took out. They are nil if they did not parse.
func (c *Call) Redacted() (args value.Raw, hidden []string) {
	var redact func(v any, path string, secret bool) any
	redact = func(v any, path string, secret bool) any {
		switch v := v.(type) {
		case []any:
			out := []any{}
			for _, item := range v {
				out = append(out, redact(item, path, secret))
			}
			return out
		case map[string]any:
			out := map[string]any{}
			for key, item := range v {
				named := slices.Contains(c.Tool.Redact, path+key)
				out[key] = redact(item, path+key+".", secret || named)
				if named {
					out[key] = "[redacted]"
				}
			}
			return out
		}
		if text, _ := value.Text(v); secret {
			hidden = append(hidden, text)
		}
		return v
	}
	if c.args == nil {
		return nil, nil
	}
	return value.Append(nil, redact(c.args, "", false)), hidden
}
