package facts

import (
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// Content is a record as it was read.
type Content struct {
	Body any
	// Version is the version as the target gave it, with its JSON type.
	Version any
	// Shown is the tree of all that was shown of it, where the Body is less than that or was amended.
	Shown any
	Notes Notes
}

// Notes is what a write must know of a read, even if no rule looks at the record. It is stored format.
type Notes struct {
	// Unsure says that the answer may have been no record at all.
	Unsure bool         `json:"unsure,omitzero"`
	Part   *shown.Part  `json:"part,omitzero"`
	Masks  []shown.Mask `json:"masks,omitempty"`
	// Tool and Args are the read, where only the same arguments show the same again.
	Tool core.ToolID `json:"tool,omitzero"`
	Args value.Raw   `json:"args,omitzero"`
}

// IsZero reports whether there is nothing to note.
func (n Notes) IsZero() bool { return !n.Unsure && n.Part == nil && n.Masks == nil && n.Args == nil }

// Tree returns the record as it was shown.
func (c Content) Tree() any {
	if c.Shown != nil {
		return c.Shown
	}
	return shown.Tree(c.Body)
}

// Name is a record, with its id as the agent or the target spelled it. The record's own ID is a digest of that.
type Name struct {
	Record  core.Record
	Spelled string
}

// Label returns the name as the ledger keeps it beside its events.
func (n Name) Label() core.RecordID { return core.RecordID(handle.Label(n.Spelled)) }

// Shown returns the id for the agent, which must be able to use it.
func (n Name) Shown() core.RecordID {
	if len(n.Spelled) > handle.MaxLabel {
		return n.Label()
	}
	return core.RecordID(n.Spelled)
}

// name makes a record of an id, which must be a string or a whole number. It refuses a blank id, and one with the
// character that stands for undecodable bytes, since different ids could look alike there.
func (c *Call) name(kind core.RecordKind, id any) (Name, bool) {
	text, _ := value.Text(id)
	_, fraction := id.(float64)
	exact, is := id.(value.Exact)
	if fraction || is && !exact.Whole() || strings.TrimSpace(text) == "" || strings.ContainsRune(text, '\ufffd') {
		return Name{}, false
	}
	name := Name{Spelled: text}
	name.Record = core.Record{Policy: c.Policy.Name, Kind: kind, ID: c.keys.Conceal(kind, name.Label())}
	return name, true
}

func aliasOf(r core.Record) core.Record {
	r.Kind += handle.AliasSuffix
	return r
}

// IsAlias reports whether a sighting's record is only another name for one.
func IsAlias(r core.Record) bool { return handle.IsAlias(r.Kind) }
