package facts

import (
	"bytes"
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/secret"
	"github.com/interlock-gate/interlock/internal/value"
)

// saw is what a decision's rules looked at, besides the arguments. With it an auditor derives the facts again.
// It has only the fields that some rule names. It is stored format.
type saw struct {
	// records has each record that was known, by its name in expressions.
	records map[string]any
	claims  any
	now     core.Time
	// aliases has the id of each record that the call named by an alias, by its kind and that alias.
	// It is empty for a name that is one record's id and another's alias.
	aliases map[string]any
	// partial says that a rule looked at something that is not kept as it was: a secret, or a text that was cut.
	partial bool
}

// Saw returns what the ledger keeps of what the rules looked at, or nil if that was only the arguments.
func (r *Result) Saw() value.Raw {
	c := r.Call
	if c == nil || c.args == nil || c.Request.Probe {
		return nil
	}
	deciding := c.deciding()
	read := pathsOf(deciding, "args")
	if c.Statement != nil {
		read = append(read, []string{c.Tool.SQL})
	}
	partial := !same(pruned(c.args, read), pruned(c.redacted().args, read))
	seen := map[string]any{}
	if records := r.recordsSeen(deciding); len(records) > 0 {
		seen["records"] = records
	}
	if paths := pathsOf(deciding, "claims"); paths != nil {
		claims, _ := value.Parse(c.Request.Claims)
		seen["claims"] = pruned(claims, paths)
	}
	if len(seen) > 0 {
		kept, whole := r.withoutSecrets(seen)
		seen, partial = kept, partial || !whole
	}

	if r.UsedTime {
		seen["now"] = int64(r.Now)
	}
	aliases, whole := r.aliases()
	if len(aliases) > 0 {
		seen["aliases"] = aliases
	}
	if partial || !whole {
		seen["partial"] = true
	}
	if len(seen) == 0 {
		return nil
	}
	return value.Append(nil, seen)
}

// deciding lists the expressions that bear on the call: its operation's, and those of the cases that were tried first.
func (c *Call) deciding() []*expr.Expr {
	all := c.Tool.Deciding()
	whole, _ := c.Policy.Tool(c.Request.Origin.Tool)
	for _, other := range whole.Cases {
		all = append(all, other.When)
	}
	return all
}

func (r *Result) recordsSeen(deciding []*expr.Expr) map[string]any {
	records := map[string]any{}
	for name, body := range r.records {
		if paths := pathsOf(deciding, name); paths != nil {
			records[name] = pruned(body, paths)
		}
	}
	return records
}

// withoutSecrets redacts what was seen. Of a record that has a secret's name, as "db_password" does, it keeps nothing.
func (r *Result) withoutSecrets(seen map[string]any) (kept map[string]any, whole bool) {
	var paths []string
	for _, b := range r.Bound {
		if secret.Named(b.Name.Spelled) || secret.Named(string(b.Need.Kind)) {
			paths = append(paths, "records."+b.Need.Name)
		}
	}
	of := &Call{Origin: r.Call.Origin, Request: Request{Parent: r.Call}}
	clean, _ := of.keep(seen, paths)
	kept, isObject := clean.(map[string]any)
	if !isObject {
		return map[string]any{}, false
	}
	return kept, same(seen, kept)
}

// aliases is not whole if one of them holds a secret.
func (r *Result) aliases() (aliases map[string]any, whole bool) {
	aliases, whole = map[string]any{}, true
	for _, b := range r.LookedUp {
		key := aliasKey(b.Record.Kind, b.Name.Label())
		switch {
		case r.Call.holdsSecret(b.Name.Label()):
			whole = whole && b.Record == b.Name.Record
		case b.Ambiguous:
			aliases[key] = ""
		case b.Record != b.Name.Record:
			aliases[key] = string(b.Record.ID)
		}
	}
	return aliases, whole
}

func aliasKey(kind core.RecordKind, alias core.RecordID) string {
	return string(kind) + ":" + string(alias)
}

func parseSaw(raw value.Raw) *saw {
	parsed, _ := value.Parse(raw)
	members, _ := parsed.(map[string]any)
	s := &saw{claims: members["claims"]}
	s.records, _ = members["records"].(map[string]any)
	s.aliases, _ = members["aliases"].(map[string]any)
	s.partial, _ = members["partial"].(bool)
	now, _ := members["now"].(int64)
	s.now = core.Time(now)
	return s
}

// recall gives expressions a need's record as the recorded decision saw it.
func (d *derivation) recall(n *policy.Need) {
	if d.in.saw == nil || slices.Contains(d.waived, n.Name) {
		return
	}
	delete(d.records, n.Name)
	if record, known := d.in.saw.records[n.Name]; known {
		d.records[n.Name] = record
	}
}

// lacks reports whether a derivation reads a field that was not kept, or a secret. A field may also have been missing
// from the record itself.
func (s *saw) lacks(r *Result) bool {
	deciding := r.Call.deciding()
	seen := map[string]any{"claims": s.claims}
	for _, b := range r.Bound {
		if b.Cited() {
			seen[b.Need.Name] = s.records[b.Need.Name]
		}
	}
	for name, v := range seen {
		if slices.ContainsFunc(pathsOf(deciding, name), func(path []string) bool { return !has(v, path) }) {
			return true
		}
	}
	args := value.Append(nil, pruned(r.Call.args, pathsOf(deciding, "args")))
	return bytes.Contains(args, []byte(secret.Mark))
}

func has(v any, path []string) bool {
	object, isObject := v.(map[string]any)
	if len(path) == 0 || !isObject {
		return v != nil
	}
	inner, found := object[path[0]]
	return found && (inner == nil || has(inner, path[1:]))
}

func same(a, b any) bool { return slices.Equal(value.Append(nil, a), value.Append(nil, b)) }

// pathsOf lists what some expressions read of a variable. It is nil if they do not use it.
func pathsOf(all []*expr.Expr, variable string) (paths [][]string) {
	for _, e := range all {
		paths = append(paths, e.Reads(variable)...)
	}
	return paths
}

// pruned returns as much of a value as the paths lead to.
func pruned(v any, paths [][]string) any {
	object, isObject := v.(map[string]any)
	if !isObject || slices.ContainsFunc(paths, func(path []string) bool { return len(path) == 0 }) {
		return v
	}
	below := map[string][][]string{}
	for _, path := range paths {
		below[path[0]] = append(below[path[0]], path[1:])
	}
	kept := map[string]any{}
	for name := range maps.Keys(below) {
		if member, has := object[name]; has {
			kept[name] = pruned(member, below[name])
		}
	}
	return kept
}
