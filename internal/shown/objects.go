package shown

import (
	"github.com/interlock-gate/interlock/internal/value"
)

// Object is an object in an answer, with its id.
type Object struct {
	Members map[string]any
	ID      any
}

// Objects returns the outermost objects that have an id under one of the names, and something besides.
// The first name that an object has counts. An object within one of them refers to another record.
func Objects(tree any, idNames []string) (found []Object) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			found = append(found, Objects(item, idNames)...)
		}
	case map[string]any:
		if id := idOf(tree, idNames); id != nil && !isAcknowledgement(tree) && !isPage(tree) {
			return []Object{{tree, id}}
		}
		for _, key := range sortedKeys(tree) {
			found = append(found, Objects(tree[key], idNames)...)
		}
	}
	return found
}

var acknowledgements = set("ok success created updated deleted message")

// isAcknowledgement holds for an object with an id and nothing more than word that the call worked.
func isAcknowledgement(object map[string]any) bool {
	others := 0
	for name := range object {
		if !acknowledgements.has(name) && !(Spot{Name: name}).Suspect() {
			others++
		}
	}
	return others <= 1
}

var pageBodies = set("data items result results records")

// isPage holds for an object whose id is the answer's own: all else that it has is a list, and words about the answer.
func isPage(object map[string]any) bool {
	_, body, _ := pageBodies.member(object)
	_, isList := body.([]any)
	for name := range object {
		about := envelopeNames.has(name) || totalNames.has(name) || moreNames.has(name) || nextNames.has(name) || Spot{Name: name}.Suspect()
		if !about && !pageBodies.has(name) && name != "id" && name != "count" {
			return false
		}
	}
	return isList
}

func idOf(object map[string]any, idNames []string) any {
	for _, name := range idNames {
		_, id, _ := names{snake(name): true}.member(object)
		if _, fit := value.Text(id); fit {
			return id
		}
	}
	return nil
}

// Gap is what keeps a copy of a record from being that record as it now is. The zero Gap is none.
type Gap struct {
	// Unseen names the members that the copy lacks.
	Unseen []string
	// Changes are the members to which it gives another value.
	Changes []Change
}

// None reports whether the copy is whole and current.
func (g Gap) None() bool { return g.Unseen == nil && g.Changes == nil }

// Compare holds a copy of a record, as some answer showed it, against the answer of the record's own read.
// The copy may say more than the read does, as a search does with a score.
func Compare(copied, read any, noise Noise) Gap {
	members, isObject := copied.(map[string]any)
	for _, member := range members {
		if text, isText := member.(string); isText && Equal(Tree(text), read) {
			return Gap{} // a batch has the record's text beside its name
		}
	}
	record, path := unwrap(noise.Strip(read), members, "")
	fields, hasFields := record.(map[string]any)
	if !isObject || !hasFields {
		if Equal(noise.Strip(copied), record) {
			return Gap{}
		}
		return Gap{Unseen: []string{"its content"}}
	}
	members, _ = noise.under(path).Strip(members).(map[string]any)
	var gap Gap
	for _, name := range sortedKeys(fields) {
		own, has := members[name]
		switch {
		case has:
			gap.Changes = append(gap.Changes, changes(name, own, fields[name])...)
		case !IsNothing(fields[name]):
			gap.Unseen = append(gap.Unseen, name)
		}
	}
	return gap
}

// envelopeNames are those of members that speak of an answer, and not of the record in it.
var envelopeNames = set("ok success found status status_code code message object type kind api_version jsonrpc meta links")

// unwrap goes down from an answer to the record in it, past members that say nothing of the record.
// It stops at an object that shares more than such members with the copy.
func unwrap(tree any, copied map[string]any, path string) (any, string) {
	const longestRemark = 200
	var inner []any
	innerPath := path
	switch tree := tree.(type) {
	case []any:
		for _, piece := range tree {
			if prose, isProse := piece.(string); !isProse || len(prose) > longestRemark {
				inner = append(inner, piece)
			}
		}
	case map[string]any:
		for name, member := range tree {
			if envelopeNames.has(name) || IsNothing(member) {
				continue
			}
			if _, shared := copied[name]; shared {
				return tree, path
			}
			inner = append(inner, member)
			innerPath = below(path, name)
		}
	}
	if len(inner) != 1 || !isContainer(inner[0]) {
		return tree, path
	}
	return unwrap(inner[0], copied, innerPath)
}

func isContainer(v any) bool {
	switch v.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// below returns the path of a member. The items of a list have the list's path.
func below(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
