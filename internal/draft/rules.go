package draft

import (
	"fmt"
	"slices"
	"strings"
)

// rules is what is drafted for one operation. Conditions are CEL.
type rules struct {
	guesses []string
	writes  bool
	needs   []need
	// confirm holds conditions of which any one asks a person.
	confirm []string
	// errors are some that recorded runs met, for the draft's reader to judge.
	errors []string
	// errorLabel is how the errors begin that the server did not flag, such as "Error:".
	errorLabel string
}

// need is a record that an operation changes, or rests on.
type need struct {
	*binding
	write, mayCreate bool
	// as is its name in expressions.
	as string
}

func (r *rules) guess(format string, args ...any) {
	r.guesses = append(r.guesses, fmt.Sprintf(format, args...))
}

const always = "true"

// ask has a person confirm the calls for which the condition holds.
func (r *rules) ask(condition, why string, args ...any) {
	if slices.Contains(r.confirm, always) {
		return
	}
	if condition == always {
		r.confirm = nil
	}
	r.confirm = append(r.confirm, condition)
	r.guess(why, args...)
}

func joined(operator string, conditions ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == "" }), operator)
}

// named returns the condition that a call gives all of the record's id, or "" if every call must.
func (b *binding) named() string {
	var given []string
	for i, a := range append(slices.Clone(b.keys), b.key) {
		if a != nil && !a.required && (i == len(b.keys) || b.parents[i].required) && !slices.Contains(given, a.given()) {
			given = append(given, a.given())
		}
	}
	return joined(" && ", given...)
}

// separateUnnamed gives a case of their own to the calls that leave out a record's id. If the record were only
// skipped for them, such a call would count as a dry run.
func (t *tool) separateUnnamed() {
	for _, o := range slices.Clone(t.operations) {
		if len(o.needs) == 0 || !o.needs[0].write || o.needs[0].named() == "" {
			continue
		}
		n := o.needs[0]
		rest := &operation{tool: t, choice: joined("_", o.choice, "without_id"), when: joined(" && ", o.when, "!("+n.named()+")"),
			rules: rules{writes: true}}
		if o.effect == creates {
			rest.guess("without %s it only makes something new", n.binding)
		} else {
			rest.ask(always, "without %s it is not clear what changes, so a person confirms each call", n.binding)
		}
		o.when = joined(" && ", o.when, n.named())
		if o.choice == "" {
			o.choice = "with_id"
		}
		t.operations = slices.Insert(t.operations, slices.Index(t.operations, o)+1, rest)
	}
}
