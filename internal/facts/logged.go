package facts

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/secret"
	"github.com/interlock-gate/interlock/internal/value"
)

// This file says what the ledger keeps of a call: its arguments and the names of its records, without their secrets.

// MaxLogged is the size up to which arguments are kept whole. It is more than a person can be shown.
const MaxLogged = 128 << 10

// A cut is how much of each text and each list is kept.
type cut struct{ text, items int }

// cuts are tried in turn on arguments that are too large.
var cuts = []cut{{text: 4096, items: 200}, {text: 200, items: 50}}

// redaction is a call's arguments as the ledger keeps them. It is worked out once, when it is first needed.
type redaction struct {
	once sync.Once
	args any
	// secrets are the texts that were taken out, of this call and of its parent.
	secrets []string
}

func (c *Call) redacted() *redaction {
	r := &c.redaction
	r.once.Do(func() { r.args, r.secrets = c.keep(c.args, c.Tool.Redact) })
	return r
}

func (c *Call) redactor(paths []string) *secret.Redactor {
	r := &secret.Redactor{Paths: paths, Stores: secret.Stores(string(c.Origin.Tool))}
	if c.Tool != nil {
		for _, n := range c.Tool.Needs {
			r.Naming = append(r.Naming, n.ID.Arguments...)
		}
	}
	if parent := c.Request.Parent; parent != nil {
		r.Known = slices.Clone(parent.redacted().secrets)
	}
	return r
}

// keep returns a value without secrets and handles, and cut to size.
func (c *Call) keep(v any, paths []string) (kept any, secrets []string) {
	size := sizeOf(v)
	if size <= MaxLogged {
		r := c.redactor(paths)
		return cut{MaxLogged, MaxLogged}.apply(r.Value(v), true), r.Known
	}
	for _, limit := range cuts {
		// A text is cut after it is redacted, so that no part of a secret is left. Twice as much holds all of one.
		looked := cut{2 * limit.text, limit.items}.apply(v, false)
		if sizeOf(looked) > 2*MaxLogged {
			continue
		}
		r := c.redactor(paths)
		kept = limit.apply(r.Value(looked), true)
		if sizeOf(kept) <= MaxLogged {
			return kept, r.Known
		}
	}
	return fmt.Sprintf("[%d bytes]", size), c.redactor(nil).Known
}

// sizeOf is about the length of a value as JSON.
func sizeOf(v any) (size int) {
	switch v := v.(type) {
	case string:
		return len(v) + len(`""`)
	case value.Exact:
		return len(v)
	case []any:
		for _, item := range v {
			size += sizeOf(item) + len(",")
		}
	case map[string]any:
		for key, item := range v {
			size += sizeOf(key) + sizeOf(item) + len(":,")
		}
	}
	return size + len("{}")
}

// apply returns a copy with long texts and lists cut. The last cut also takes out handles, and marks the texts that it cut.
func (limit cut) apply(v any, last bool) any {
	switch v := v.(type) {
	case string:
		if last {
			v = handle.Scrub(v)
		}
		if len(v) <= limit.text {
			return v
		}
		return strings.ToValidUTF8(v[:limit.text], "") + "… [cut]"
	case []any:
		out := make([]any, 0, min(len(v), limit.items+1))
		for _, item := range v[:min(len(v), limit.items)] {
			out = append(out, limit.apply(item, last))
		}
		switch {
		case len(v) > limit.items && last: // the first cut left its mark here
			out = append(out, v[limit.items])
		case len(v) > limit.items:
			out = append(out, fmt.Sprintf("… [%d items]", len(v)))
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			if last {
				key = handle.Label(key)
			}
			out[key] = limit.apply(item, last)
		}
		return out
	default:
		return v
	}
}

// Logged returns the arguments for the ledger. Arguments that did not parse cannot be redacted, and are left out.
func (c *Call) Logged() value.Raw {
	if c.args == nil {
		return nil
	}
	return value.Append(nil, c.redacted().args)
}

// Redacted returns the arguments at any size, but for the evidence and their secrets, and apart from them the texts
// that it took out. They are nil if they did not parse.
func (c *Call) Redacted() (args value.Raw, hidden []string) {
	if c.args == nil {
		return nil, nil
	}
	r := c.redactor(c.Tool.Redact)
	return value.Append(nil, r.Value(c.args)), r.Known
}

// WithoutSecrets returns a text about the call, such as its target's error, without the call's secrets or any of its own.
func (c *Call) WithoutSecrets(text string) string {
	if text == "" {
		return ""
	}
	r := secret.Redactor{Known: slices.Clone(c.redacted().secrets)}
	return r.Text(text)
}

// Names maps the ids by which core knows records to their names.
type Names = map[core.RecordID]core.RecordID

func (c *Call) holdsSecret(name core.RecordID) bool {
	holdsKnown := slices.ContainsFunc(c.redacted().secrets, func(known string) bool { return strings.Contains(string(name), known) })
	return holdsKnown || secret.Find(string(name)) != nil
}

// addName adds a record's name, unless that holds a secret. The ledger then shows only its digest.
func (c *Call) addName(names Names, id, name core.RecordID) Names {
	if id == name || name == "" || c.holdsSecret(name) {
		return names
	}
	if names == nil {
		names = Names{}
	}
	names[id] = name
	return names
}

// Names returns the names of the records that the call's decision has.
func (r *Result) Names() (names Names) {
	for _, b := range r.LookedUp {
		names = r.Call.addName(names, b.Name.Record.ID, b.Name.Label())
		names = r.Call.addName(names, b.Record.ID, b.OwnName)
	}
	return names
}

// NamesAfter is Names with those of the records that the call's answer has.
func (r *Result) NamesAfter(reading Reading) Names {
	names := r.Names()
	for _, x := range reading.Found {
		names = r.Call.addName(names, x.Name.Record.ID, x.Name.Label())
	}
	return names
}
