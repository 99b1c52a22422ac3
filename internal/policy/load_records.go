package policy

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
)

// read reads one entry of "reads".
func (l *toolLoader) read(n *yaml.Node) *Read {
	f := l.fields(n, "read")
	answer := l.variables("result", "text", "failed")
	item := answer
	switch {
	case f["find"] != nil && (f["each"] != nil || len(l.list(f["find"])) == 0):
		l.fault(placeOf(f["find"]), `"find" takes the names that a record's id may have, in place of "each"`)
	case f["find"] != nil:
		item = l.variables("result", "text", "failed", "item", "id")
	case f["each"] != nil:
		item = l.variables("result", "text", "failed", "item")
	}
	r := &Read{
		at: placeOf(cmp.Or(f["id"], n)), Kind: core.RecordKind(l.text(f["record"])), When: l.condition(f["when"], l.variables()),
		Each: l.expr(f["each"], answer), EmptyIf: l.condition(f["empty_if"], answer), Amend: l.expr(f["amend"], item),
		ID: l.recorded(f["id"], item), Version: l.recorded(f["version"], item), Aliases: l.recorded(f["aliases"], item),
		Find: texts[string](&l.walker, f["find"]), UnsureIf: l.condition(f["unsure_if"], answer),
	}
	if f["part"] != nil {
		part := l.fields(f["part"], "part")
		r.Part.When = l.condition(part["when"], append(slices.Clone(item), "cut"))
		r.Part.From = l.expr(part["from"], item)
		r.Part.To = l.expr(part["to"], item)
		r.Part.Defaults = l.expr(part["defaults"], item)
	}
	return r
}

// needs reads "writes" and "needs". All their names are taken first, since
// one's id may come from another.
func (l *toolLoader) needs() {
	var pending []*Need
	forms := map[*Need]fields{}
	for _, key := range []string{"writes", "needs"} {
		for _, node := range l.each(key) {
			form := l.fields(node, strings.TrimSuffix(key, "s"))
			if n := l.need(node, form, key == "writes"); n.Kind != "" {
				pending, forms[n] = append(pending, n), form
			}
		}
	}
	for _, n := range pending {
		variables := l.withRecords()
		if n.Write { // whether a call is a write must be known without evidence
			variables = l.variables()
		}
		n.When, n.ID = l.condition(forms[n]["when"], variables), l.recorded(forms[n]["id"], l.withRecords())
		n.Replaces = l.condition(forms[n]["replaces"], l.variables())
		n.Recheck = l.invoke(forms[n]["recheck"], "recheck", l.withRecords("id"))
	}
	waits := func(e *expr.Expr) bool {
		return slices.ContainsFunc(pending, func(other *Need) bool { return e.Uses(other.Name) })
	}
	for len(pending) > 0 {
		i := slices.IndexFunc(pending, func(n *Need) bool { return !waits(n.ID) && !waits(n.When) })
		if n := pending[0]; i < 0 && waits(n.When) {
			l.fault(placeOf(forms[n]["when"]), "this condition depends on a record that cannot be found before it")
			return
		} else if i < 0 {
			l.fault(placeOf(forms[n]["id"]), "this id depends on a record that cannot be found before it")
			return
		}
		l.t.Needs = append(l.t.Needs, pending[i])
		pending = slices.Delete(pending, i, i+1)
	}
}

// need reads one entry of "writes" or "needs", apart from its expressions.
func (l *toolLoader) need(node *yaml.Node, form fields, write bool) *Need {
	n := &Need{
		at: placeOf(cmp.Or(form["record"], node)), Kind: core.RecordKind(l.text(form["record"])),
		Write: write, IfMatch: l.text(form["if_match"]),
		MayCreate: l.flag(form["may_create"], false), Renew: l.flag(form["renew"], false), Some: l.flag(form["some"], false),
	}
	n.Name = cmp.Or(l.text(form["as"]), string(n.Kind))
	switch {
	case n.Kind == "":
	case !identifier.MatchString(n.Name) || Reserved(n.Name):
		l.fault(n.at, `%q cannot be a name in expressions; give the record one with "as"`, n.Name)
	case slices.Contains(l.records, n.Name):
		l.fault(n.at, `two records are named %q; tell them apart with "as"`, n.Name)
	default:
		l.records = append(l.records, n.Name)
	}
	if n.MayCreate && form["recheck"] == nil {
		l.fault(n.at, `"may_create" needs a "recheck", to find that the record does not exist`)
	}
	if n.Renew && form["recheck"] == nil {
		l.fault(n.at, `"renew" needs a "recheck", which is the read that the gate makes after the write`)
	}
	if n.IfMatch != "" {
		l.t.Supplied = append(l.t.Supplied, n.IfMatch)
	}
	return n
}

// invoke reads a call that the gate makes itself: a recheck or a compensation.
func (l *toolLoader) invoke(n *yaml.Node, form string, variables []string) *Invoke {
	if n == nil {
		return nil
	}
	f := l.fields(n, form)
	invoke := &Invoke{Tool: core.ToolID(l.text(f["tool"])), at: placeOf(cmp.Or(f["tool"], n)), Args: map[string]*expr.Expr{}}
	invoke.Repeat = l.flag(f["repeat"], false)
	invoke.Else = l.text(f["else"])
	for _, entry := range l.entries(f["args"]) {
		invoke.Args[entry.key.Value] = l.expr(entry.value, variables)
	}
	return invoke
}
