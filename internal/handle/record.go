package handle

import (
	"strings"

	"github.com/interlock-gate/interlock/core"
)

// AliasSuffix ends the kind of a record that is another name for one. Its version is the id that it stands for, so a
// read that finds it standing for another voids the old one.
const AliasSuffix = " alias"

// IsAlias reports whether a kind is that of aliases.
func IsAlias(kind core.RecordKind) bool { return strings.HasSuffix(string(kind), AliasSuffix) }

// OwnKind returns a kind, or the one of which it has the aliases.
func OwnKind(kind core.RecordKind) core.RecordKind {
	return core.RecordKind(strings.TrimSuffix(string(kind), AliasSuffix))
}

// DigestMark starts the id that a ledger has in the place of a record's name. 32 hexadecimal digits follow.
const DigestMark = "…"

// IsDigest reports whether an id is such a digest. No label is, since Label changes a text that looks like one.
func IsDigest(id core.RecordID) bool {
	return len(id) == len(DigestMark)+32 && strings.HasPrefix(string(id), DigestMark) && labelled.MatchString(string(id))
}

// Conceal returns a record's name as its id. That is for those who apply the rules without a ledger, which has its own way.
func (MAC) Conceal(_ core.RecordKind, name core.RecordID) core.RecordID { return name }
