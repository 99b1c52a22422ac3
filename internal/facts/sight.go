package facts

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// sight adds one record, if its id, extent, version and amendments can all be had.
func (o *observation) sight(r *policy.Read, body any) {
	id, err := r.ID.Value(&o.Scope)
	name, fit := o.nameOf(r, r.ID, id, err)
	if !fit {
		return
	}
	x := Found{Sighting: core.Sighting{Record: name.Record}, Content: Content{Body: body}, Name: name}
	if !r.Listed() {
		x.Content.Shown = o.answer.extended(body)
	}
	if !o.measure(r, &x) || !o.date(r, &x) || !o.amend(r, &x.Content) {
		return
	}
	o.add(x)
	if r.Aliases != nil {
		o.sightAliases(r, name)
	}
}

// measure notes how much of the record was shown. It fails if an expression does.
func (o *observation) measure(r *policy.Read, x *Found) (ok bool) {
	notes := &x.Content.Notes
	notes.Unsure = o.doubted
	var found *shown.Part
	if r.Part.When == nil || r.Part.When.Uses("cut") {
		tree := x.Content.Tree()
		notes.Masks = shown.Masks(tree)
		found, ok = o.findPart(r, x.Name, tree)
		if !ok {
			return false
		}
	}
	notes.Part, ok = o.part(r.Part, found)
	if !o.effect && (notes.Part != nil && notes.Part.Asked || r.Repeated) {
		notes.Tool = o.call.Tool.ID()
		notes.Args = o.call.members.Raw()
	}
	return ok
}

// findPart returns the part that the arguments, their defaults or the answer speak of. It fails if the defaults do.
func (o *observation) findPart(r *policy.Read, name Name, tree any) (part *shown.Part, ok bool) {
	options := o.options(r, name)
	part = shown.FindPart(options, tree)
	if r.Part.Defaults == nil || options == nil {
		return part, true
	}
	given, _ := r.Part.Defaults.Value(&o.Scope)
	defaults, isObject := given.(map[string]any)
	if !isObject {
		o.trouble(r.Part.Defaults)
		return nil, false
	}
	defaults = maps.Clone(defaults)
	maps.Copy(defaults, options)
	if limited := shown.FindPart(defaults, tree); limited != nil && !limited.IsWhole() {
		return limited, true
	}
	return part, true
}

// options returns the arguments that could choose a part of the record. Those of a list or of a write choose none.
func (o *observation) options(r *policy.Read, name Name) map[string]any {
	if r.Listed() || o.effect {
		return nil
	}
	options := maps.Clone(o.call.args)
	maps.DeleteFunc(options, func(key string, given any) bool {
		text, _ := value.Text(given)
		return slices.Contains(r.ID.Arguments, key) || strings.HasSuffix("/"+name.Spelled, "/"+text)
	})
	return options
}

// part applies what the policy says of parts to what the answer does.
func (o *observation) part(rules policy.Part, found *shown.Part) (part *shown.Part, ok bool) {
	isPart := found != nil
	if rules.When != nil {
		o.cut = false
		chosen, known := o.holds(rules.When)
		o.cut = isPart
		isPart, ok = o.holds(rules.When)
		if !known || !ok {
			return nil, false
		}
		if chosen { // it is a part by the policy's own word, whatever the answer says
			found = &shown.Part{From: shown.Unknown, To: shown.Unknown, Asked: true, Note: o.given(rules.When)}
		}
	}
	if !isPart {
		return nil, true
	}
	var fromOK, toOK bool
	found.From, fromOK = o.position(rules.From, found.From)
	found.To, toOK = o.position(rules.To, found.To)
	return found, fromOK && toOK
}

// given names an argument of the call that a condition looks at, for a refusal to mention.
func (o *observation) given(e *expr.Expr) string {
	for _, name := range e.Arguments {
		if o.call.args[name] != nil {
			return name
		}
	}
	return "the server"
}

func (o *observation) position(e *expr.Expr, otherwise shown.Position) (at shown.Position, ok bool) {
	if e == nil {
		return otherwise, true
	}
	v, err := e.Value(&o.Scope)
	if err != nil {
		o.trouble(e)
	}
	return shown.PositionOf(v), err == nil
}

// date gives the record its version: the target's own, or else a digest of all but the noise. Digests are stored format.
func (o *observation) date(r *policy.Read, x *Found) (ok bool) {
	version := &x.Sighting.Version
	if r.Version != nil {
		x.Content.Version, _ = r.Version.Value(&o.Scope)
		text, _ := value.Text(x.Content.Version)
		version.Value = handle.Label(text)
		if text == "" {
			o.trouble(r.Version)
		}
		return text != ""
	}
	version.Source = o.call.Tool.ID()
	if x.Content.Notes.Args != nil && !r.Listed() { // two pages or two formats differ, and neither shows the other to be stale
		version.Source += " with " + core.ToolID(o.call.Fingerprint[:8])
	}
	var data []byte
	switch {
	case len(o.answer.Noise) > 0:
		data = value.Append(nil, o.noise(r).Strip(x.Content.Tree()))
	case r.Listed():
		data = value.Append(nil, x.Content.Body)
	default:
		data = o.answer.whole(x.Content.Body)
	}
	version.Value = string(o.call.keys.Digest(data))
	return true
}

// noise returns the noise of one record of the answer.
func (o *observation) noise(r *policy.Read) shown.Noise {
	if r.Listed() && len(o.answer.Noise) > 0 && !shown.Equal(o.item, o.tree()) {
		return o.answer.Noise.OfItems(o.tree())
	}
	return o.answer.Noise
}

// amend applies the policy's "amend" to a record. It runs after the digest is taken, so the version stays that of
// what the target sent.
func (o *observation) amend(r *policy.Read, content *Content) (ok bool) {
	if r.Amend == nil {
		return true
	}
	amendments, _ := r.Amend.Value(&o.Scope)
	fields, given := amendments.(map[string]any)
	object, isObject := content.Body.(map[string]any)
	if !given || !isObject {
		o.trouble(r.Amend)
		return false
	}
	amended := maps.Clone(object)
	maps.Copy(amended, fields)
	content.Shown, content.Body = content.Tree(), amended
	return true
}

// nameOf makes a record's name of what an expression gave. An id that is missing, null or blank only means that there
// is no record. Any other that is unfit is reported as trouble.
func (o *observation) nameOf(r *policy.Read, e *expr.Expr, id any, err error) (Name, bool) {
	name, fit := o.call.name(r.Kind, id)
	text, isText := id.(string)
	failed := err != nil && !expr.Missing(err)
	blank := id == nil || isText && shown.IsNothing(text)
	if !fit && (failed || !blank) {
		o.trouble(e)
	}
	return name, fit
}

// sightAliases adds the record's other names. Each is a sighting of its own, whose version is the record's id. What is
// stored of it is the record's own name.
func (o *observation) sightAliases(r *policy.Read, own Name) {
	record := own.Record
	given, err := r.Aliases.Value(&o.Scope)
	aliases, isList := given.([]any)
	if !isList {
		aliases = []any{given}
	}
	for _, alias := range aliases {
		if name, fit := o.nameOf(r, r.Aliases, alias, err); fit && name.Record != record {
			sighting := core.Sighting{Record: aliasOf(name.Record), Version: core.Version{Value: string(record.ID)}}
			o.add(Found{Sighting: sighting, Name: name, Content: Content{Version: string(own.Label())}})
		}
	}
}
