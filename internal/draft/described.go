package draft

import (
	"regexp"
	"slices"
)

// An id's name often does not say whose it is, and its description does: "The ID of the time entry to stop".

const idInWords = `(?:id|uuid|uid|gid|identifier|key|name|slug|number)s?`

var (
	idOfThing = regexp.MustCompile(`(?i)^(?:\w+ ){0,3}?` + idInWords + `(?: or \w+)? (?:of|for) ([\w -]+)`)
	thingsID  = regexp.MustCompile(`(?i)^([\w -]+?)(?:'s)? ` + idInWords + `\b`)
	// afterThing are the words that end a thing's name in such a sentence.
	afterThing = list("to that which whose where you for in on of from with by being is was will and or")
)

// described returns the thing that an argument's description says it is the id of, or nil.
func (a *argument) described() []string {
	text := a.schema.String("description")
	match := idOfThing.FindStringSubmatch(text)
	if match == nil {
		match = thingsID.FindStringSubmatch(text)
	}
	if match == nil {
		return nil
	}
	thing := words(match[1])
	if end := slices.IndexFunc(thing, afterThing.has); end >= 0 {
		thing = thing[:end]
	}
	return where(thing, func(word string) bool { return !fillers.has(word) && !idAdjectives.has(word) })
}

// describes reports whether an argument is described as the record's id. "The running time entry" is a time entry,
// and "the cluster" is a database cluster. "The parent issue" is another issue.
func (a *argument) describes(r *record) bool {
	thing := a.described()
	if len(thing) == 0 || len(r.subject) == 0 || relatives.inAny(thing) || targets.inAny(thing) {
		return false
	}
	return endsWith(thing, r.subject) || endsWith(r.subject, thing) || r.own != nil && slices.Equal(thing, r.own.described())
}
