package derivation

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-gate/interlock/core"
)

// The naive derivation follows docs/policy.md, and shares nothing with package
// facts or CEL. It gives up at the first thing that is wrong with a call.

// seen is a record in an answer. One that does not exist has no version.
type seen struct {
	id, version string
	// source is the tool whose digest the version is, if it is one.
	source  string
	body    any
	literal any // the version as the target gave it
	// more says that the answer had a remark or a picture beside the body.
	more bool
}

// held is a valid handle that a call may cite.
type held struct {
	seen
	handle core.Handle
}

func idText(v any) (string, bool) {
	if n, is := v.(float64); is && n == math.Trunc(n) {
		return strconv.Itoa(int(n)), true
	}
	text, _ := v.(string)
	return text, strings.TrimSpace(text) != ""
}

func nothing(v any) bool {
	switch v := v.(type) {
	case nil:
		return true
	case string:
		return strings.TrimSpace(v) == ""
	case []any:
		return len(v) == 0
	case object:
		return !slices.ContainsFunc(slices.Collect(maps.Values(v)), func(member any) bool { return !nothing(member) })
	}
	return false
}

// observed is what an answer is taken to say.
type observed struct {
	reply core.Reply
	found []seen
	// empty says that the read gave no record, and absent that it shows that there is none.
	empty, absent bool
}

// observe reads an answer. dry says that the call was a dry run.
func (t *tool) observe(name string, args object, a answer, dry bool) (o observed) {
	variables := object{"args": args, "text": a.fullText(), "result": a.data, "failed": a.failed}
	failed, sure := t.FailedIf.holds(variables, false)
	failed = a.failed || failed || !sure
	sure = sure || a.failed
	variables["failed"] = failed
	doubt, known := t.InDoubtIf.holds(variables, false)
	stopped, _ := t.StoppedIf.holds(variables, false)
	switch {
	case !failed:
		o.reply = core.ReplyExecuted
	case doubt || !known:
		o.reply = core.ReplyDoubt
	case stopped && sure:
		o.reply = core.ReplyStopped
	case t.InDoubtIf == nil && t.Writes != nil && !dry && a.text == "Error: timeout":
		o.reply = core.ReplyDoubt
	default:
		o.reply = core.ReplyError
	}
	for _, r := range t.Reads { // there is at most one
		if applies, _ := r.When.holds(variables, !dry); !applies {
			return o
		}
		empty, known := r.EmptyIf.holds(variables, !failed && nothing(a.data) && nothing(a.text) && a.picture == "")
		asked, _ := r.ID.eval(variables)
		o.absent = empty && sure
		if o.absent {
			if id, fit := idText(asked); fit && r.Each == nil && (r.EmptyIf != nil || t.Writes == nil || dry) {
				o.found = []seen{{id: id}}
			}
		} else if known && !failed {
			o.found = r.find(name, variables, a)
		}
		o.empty = o.absent || !failed && o.found == nil
	}
	return o
}

// find returns the records that one entry of "reads" finds in an answer.
func (r *read) find(tool string, variables object, a answer) (found []seen) {
	items := []any{a.data}
	if r.Each != nil {
		list, _ := r.Each.eval(variables)
		items, _ = list.([]any)
	} else if a.data == nil {
		items = []any{a.fullText()}
	}
	for _, item := range items {
		variables["item"] = item
		given, _ := r.ID.eval(variables)
		x := seen{source: tool, body: item, version: string(encode([]any{item, a.text, a.picture}))}
		x.more = a.picture != ""
		var fit bool
		x.id, fit = idText(given)
		if r.Version != nil {
			x.literal, _ = r.Version.eval(variables)
			x.source = ""
			x.version, _ = idText(x.literal)
		}
		if fit && x.version != "" {
			found = append(found, x)
		}
	}
	return found
}

// admitted is what a call that passes its checks comes to.
type admitted struct {
	Needs           []core.Need
	Amounts         []core.Amount
	Effect, Confirm bool
	Approve         core.Role
	// Forwarded is the arguments that the target gets.
	Forwarded object
}

// admit derives a call from its arguments, the handles that it may cite (the
// oldest first), and what the target would answer a recheck.
func (r *rules) admit(args object, handles []held, target func(id any) answer) (admitted, bool) {
	before, lookUp, ok := r.derive(args, handles, nil)
	if rechecks := slices.ContainsFunc(before.Needs, func(n core.Need) bool { return n.Recheck }); !lookUp && (!ok || !rechecks) {
		return before, ok
	}
	after, _, ok := r.derive(args, handles, target)
	return after, ok
}

// derive makes one decision. With a target, it comes after the rechecks. lookUp says that a record may not exist,
// so that nothing can be decided before its recheck.
func (r *rules) derive(given object, handles []held, target func(id any) answer) (out admitted, lookUp, ok bool) {
	t, args := r.Tools["act"], maps.Clone(given)
	if len(t.Writes) > 0 && t.Writes[0].IfMatch != "" {
		delete(args, t.Writes[0].IfMatch)
	}
	for name := range args {
		if t.Fields != nil && !slices.Contains(t.Fields, name) {
			return out, false, false
		}
	}
	variables, waived := object{"args": args}, []string{}
	out.Forwarded = maps.Clone(args)
	out.Effect = t.Writes != nil && len(t.Writes) == 0
	var absent []string
	for _, n := range t.inOrder() {
		write := slices.Contains(t.Writes, n)
		applies, ok := n.When.holds(variables, true)
		if !ok {
			return out, false, false
		}
		value, ok := n.ID.eval(variables)
		givesAnother := strings.Contains(n.ID.source, "== null") && (!ok || value != nil)
		if !applies || !write && slices.ContainsFunc(waived, n.ID.mentions) && !givesAnother {
			variables[n.As], waived = nil, append(waived, n.As)
			continue
		}
		out.Effect = out.Effect || write
		ids, isList := value.([]any)
		if !isList {
			ids = []any{value}
		}
		if !ok || write && len(ids) == 0 || slices.ContainsFunc(ids, func(id any) bool { _, fit := idText(id); return !fit }) {
			return out, false, false
		}
		bodies, versions := []any{}, []any{}
		for _, id := range ids {
			text, _ := idText(id)
			h, cited := r.cite(n, text, handles)
			need := core.Need{Record: record(text), Write: write, Recheck: n.Recheck != nil, MayCreate: n.MayCreate, From: h.handle}
			switch {
			case n.Recheck != nil && target != nil:
				now, exists, known := r.recheck(id, target(id))
				if !exists && known && n.MayCreate {
					absent = append(absent, text)
				} else if !exists || !cited || !now.confirms(h.seen) {
					return out, false, false
				}
				h.seen = now
			case !cited && n.MayCreate:
				return out, true, false
			case !cited && n.Some:
				continue
			case !cited:
				return out, false, false
			}
			if !slices.Contains(out.Needs, need) {
				out.Needs = append(out.Needs, need)
			}
			bodies = append(bodies, h.body)
			versions = append(versions, h.literal)
		}
		if len(bodies) == 0 && len(ids) > 0 {
			return out, false, false
		}
		var version any = versions
		variables[n.As] = bodies
		if !isList {
			variables[n.As], version = bodies[0], versions[0]
		}
		if n.IfMatch != "" && version != nil {
			out.Forwarded[n.IfMatch] = version
		}
	}
	// A read of a record that has turned out not to exist is void.
	if slices.ContainsFunc(out.Needs, func(n core.Need) bool { return !n.MayCreate && slices.Contains(absent, string(n.Record.ID)) }) {
		return out, false, false
	}
	return out, false, t.check(variables, waived, &out)
}

// confirms reports whether a recheck found a record as it was read. Versions of one source say so themselves.
// An item of a list must give every member of the recheck's answer the same value.
func (now seen) confirms(read seen) bool {
	if now.source == read.source {
		return now.version == read.version
	}
	members, _ := now.body.(object)
	listed, _ := read.body.(object)
	for name, member := range members {
		if !slices.Equal(encode(member), encode(listed[name])) {
			return false
		}
	}
	return members != nil && !now.more
}

func record(id string) core.Record {
	return core.Record{Policy: "p", Kind: "row", ID: core.RecordID(id)}
}

// cite takes the latest handle, and of those the latest that the recheck can compare.
func (r *rules) cite(n *need, id string, handles []held) (best held, found bool) {
	comparable := func(h held) bool { return n.Recheck != nil && (h.source == "" || h.source == "get") }
	for _, h := range handles {
		if h.id == id && (!found || comparable(h) || !comparable(best)) {
			best, found = h, true
		}
	}
	return best, found
}

func (r *rules) recheck(id any, a answer) (now seen, exists, known bool) {
	text, _ := idText(id)
	o := r.Tools["get"].observe("get", object{"id": id}, a, false)
	for _, x := range o.found {
		if x.id != text {
			return seen{}, false, false
		}
		if x.version != "" {
			return x, true, true
		}
	}
	return seen{}, false, o.absent
}

// check applies the destination, the requirements, the limits and the people.
func (t *tool) check(variables object, waived []string, out *admitted) bool {
	dry := len(t.Writes) > 0 && !out.Effect
	if d := t.Destination; d != nil {
		value, _ := d.Value.eval(variables)
		places, isList := value.([]any)
		if !isList {
			places = []any{value}
		}
		if slices.ContainsFunc(places, func(place any) bool { text, _ := idText(place); return !slices.Contains(d.Allow, text) }) {
			return false
		}
	}
	for _, rule := range t.Require {
		if holds, _ := rule.holds(variables, true); !holds && (!dry || !slices.ContainsFunc(waived, rule.mentions)) {
			return false
		}
	}
	for _, l := range t.Limits {
		var share any = 1.0
		if l.Sum != nil {
			share, _ = l.Sum.eval(variables)
		}
		if n, isNumber := share.(float64); !dry {
			out.Amounts = append(out.Amounts, core.Amount(n*1e6))
			if !isNumber || n < 0 || n > l.Max {
				return false
			}
		}
	}
	var ok bool
	out.Confirm, ok = t.Confirm.holds(variables, false)
	if !ok || t.Approve == nil {
		return ok
	}
	wanted, ok := t.Approve.When.holds(variables, true)
	if wanted {
		out.Approve = core.Role(t.Approve.By)
	}
	return ok
}
