package policy

import (
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// link checks what one operation says of another.
func (l *loader) link(operations []*Tool) {
	p := l.policy
	for _, effect := range []bool{false, true} {
		for _, t := range operations {
			for _, r := range t.Reads {
				// A write is named as the way to evidence only where no read gives any.
				known := p.readers[r.Kind]
				hasRead := len(known) > 0 && !known[0].Effect
				if t.Effect == effect && !t.Irreversible && !slices.Contains(known, t) && (!effect || !hasRead) {
					p.readers[r.Kind] = append(known, t)
				}
			}
		}
	}
	reading := map[core.RecordKind][]*Tool{} // writes too
	for _, t := range operations {
		for _, r := range t.Reads {
			if t.ReadOf(r.Kind) == r {
				reading[r.Kind] = append(reading[r.Kind], t)
			}
		}
	}
	for _, t := range operations {
		if t.Case != "" && p.Tools[t.ID()] != nil {
			l.fault(place{t.Line, 1}, "%q is the name of both a tool and a case; rename the case", t.ID())
		}
		for _, n := range t.Needs {
			if len(p.readers[n.Kind]) == 0 {
				l.fault(n.at, "no tool reads a record of kind %q, so %s could never run; %s",
					n.Kind, t.ID(), suggest(n.Kind, slices.Sorted(maps.Keys(p.readers))))
				continue
			}
			if n.Recheck != nil {
				l.linkRecheck(t, n)
			}
			for _, reader := range reading[n.Kind] {
				l.linkReader(t, n, reader)
			}
		}
	}
}

// linkReader checks that what a reader gives of a record is enough for a need.
func (l *loader) linkReader(t *Tool, n *Need, reader *Tool) {
	switch r := reader.ReadOf(n.Kind); {
	case n.IfMatch != "" && r.Version == nil:
		l.fault(n.at, `"if_match" needs the target's own version, but %s reads %s with no "version"`, reader.ID(), n.Kind)
	case n.Write && n.Recheck == nil && r.Find != nil:
		l.fault(n.at, `%s needs a "recheck", which shows whether what %s finds is the whole %s`, t.ID(), reader.ID(), n.Kind)
	}
}

// named returns the operations that a name stands for: all of a tool's, or "tool.case".
func (l *loader) named(name core.ToolID) []*Tool {
	if t := l.policy.Tools[name]; t != nil {
		return t.Operations()
	}
	return slices.DeleteFunc(l.policy.Operations(), func(t *Tool) bool { return t.ID() != name })
}

func ids(operations []*Tool) (all []core.ToolID) {
	for _, t := range operations {
		all = append(all, t.ID())
	}
	return all
}

// linkRecheck finds the operation that a recheck calls. It must read the need's kind of record, and have no effect.
func (l *loader) linkRecheck(t *Tool, n *Need) {
	r := n.Recheck
	readers := slices.DeleteFunc(slices.Clone(l.named(r.Tool)), func(t *Tool) bool { return t.ReadOf(n.Kind) == nil })
	pure := slices.DeleteFunc(slices.Clone(readers), func(t *Tool) bool { return t.Effect || t.Irreversible })
	switch {
	case len(readers) == 0:
		l.fault(r.at, "%q does not read a record of kind %q; %s", r.Tool, n.Kind, suggest(r.Tool, ids(l.policy.readers[n.Kind])))
	case len(pure) == 0:
		l.fault(r.at, "a recheck must only read, and %s has an effect", r.Tool)
	case len(pure) > 1:
		l.fault(r.at, "several cases of %s read a %s; name the one that is meant, such as %s", r.Tool, n.Kind, pure[0].ID())
	default:
		r.Reader, r.Tool = pure[0], pure[0].Name
		if r.Repeat && n.MayCreate && len(r.Args) == 0 {
			l.fault(r.at, `"may_create" needs a recheck with "args", since a record that does not exist has no read to repeat`)
		}
		for _, read := range r.Reader.Reads {
			read.Repeated = read.Repeated || r.Repeat && read.Kind == n.Kind
		}
	}
}
