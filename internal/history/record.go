package history

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/value"
)

// A record's history has every attempt on it. A call that failed, or was refused before any rule, has the record only in
// its arguments, so those are searched too.

// kindAndID is how people write a record: charge:C2, charge: C2, or charge C2.
var kindAndID = regexp.MustCompile(`(?s)^([\pL_][\pL\pN_-]*)(?:: *| +)(.+)$`)

// names reports whether a call needs the query's record, found it, or has its id among its arguments. Case does not matter.
func (q Query) names(needs []core.Need, found []core.Evidence, args value.Raw) bool {
	if q.Record == "" {
		return true
	}
	kind, id := "", q.Record
	if parts := kindAndID.FindStringSubmatch(q.Record); parts != nil {
		kind, id = parts[1], parts[2]
	}
	var records []core.Record
	for _, n := range needs {
		records = append(records, n.Record)
	}
	for _, x := range found {
		records = append(records, x.Sighting.Record)
	}

	var isOfAnotherKind bool
	for _, r := range records {
		hasID := strings.EqualFold(handle.Label(id), string(r.ID))
		if strings.EqualFold(handle.Label(q.Record), string(r.ID)) || hasID && strings.EqualFold(kind, string(r.Kind)) {
			return true
		}
		isOfAnotherKind = isOfAnotherKind || hasID
	}
	tree, _ := value.Parse(args) // arguments that are missing hold nothing
	return holds(tree, q.Record) || !isOfAnotherKind && holds(tree, id)
}

// holds reports whether a text is one of the values in a tree.
func holds(tree any, text string) bool {
	switch v := tree.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holds(item, text) })
	case map[string]any:
		for _, member := range v {
			if holds(member, text) {
				return true
			}
		}
		return false
	}
	own, _ := value.Text(tree)
	return strings.EqualFold(own, text)
}
