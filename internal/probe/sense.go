package probe

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// form is what answers have in common that need not each be compared with a fresh made-up one.
type form struct {
	failed         bool
	parents, start string
}

// formOf returns the form of an answer. The more the answer could be an error that the server has not flagged, the
// more of it counts.
func formOf(q Question, reply Reply, flagsAbsence bool) form {
	f, tree := form{failed: reply.Failed}, reply.Tree
	if isLong(tree, longestWording) {
		return f
	}
	// What a server says of a missing record may depend on where it is missing.
	if reply.Failed || !flagsAbsence && !shown.Holds(tree, q.own()) {
		f.parents = q.parents()
	}
	if pieces, isList := tree.([]any); isList && len(pieces) > 0 {
		tree = pieces[0]
	}
	object, _ := tree.(map[string]any)
	text, _ := tree.(string)
	// A server that flags its errors may serve files, which start in every way and end in a line end.
	isFile := flagsAbsence && !reply.Failed && strings.HasSuffix(text, "\n") && !strings.HasPrefix(text, "<")
	switch {
	case object != nil:
		f.start = strings.Join(slices.Sorted(maps.Keys(object)), " ")
	case isSentence(text) && !isFile || LooksLikeError(text):
		first := strings.Fields(strings.ReplaceAll(text, q.own(), "#"))[0]
		f.start = fmt.Sprintf("%.8s", digits.ReplaceAllString(first, ""))
	}
	return f
}

var digits = regexp.MustCompile(`\d`)

// Sense tells whether an answer is a record, says that there is none, or is an error.
func (r *Reader) Sense(q Question, answer Reply, ask Ask) facts.Sense {
	if q.IDs == nil {
		return withoutID(q, answer)
	}
	if sense, known := r.recall(q, answer); known {
		return sense
	}
	defer r.takeTurn()()
	if sense, known := r.recall(q, answer); known {
		return sense
	}
	w, ok := r.askTwice(q, ask)
	if !ok {
		return withoutHelp(q, answer, w.tokens != nil)
	}
	if w.compare(q, answer) == unlike {
		return r.differs(q, answer, w)
	}
	return r.agrees(q, answer, w, ask)
}

// withoutID judges the answer of a read that has no id to make up. Such a record, like a server's settings, is always there.
func withoutID(q Question, answer Reply) facts.Sense {
	if !answer.Failed && !shown.IsNothing(answer.Tree) && (q.Unaskable || LooksLikeError(answer.Tree)) {
		return facts.Unsure
	}
	return facts.Unasked
}

// recall answers from memory, if it can.
func (r *Reader) recall(q Question, answer Reply) (sense facts.Sense, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	closest := unlike
	for _, w := range r.wordings {
		likeness := w.compare(q, answer)
		if likeness == same {
			return w.sense(), true
		}
		closest = max(closest, likeness)
	}
	switch {
	case closest == near && !answer.Failed:
		return facts.Unsure, true
	case !r.cleared[formOf(q, answer, r.flagsAbsence())]:
		return facts.Unasked, false
	}
	return r.otherwise(q, answer), true
}

// absences returns the wordings that are no failures. The caller holds mu.
func (r *Reader) absences() []wording {
	return slices.DeleteFunc(slices.Clone(r.wordings), func(w wording) bool { return w.failure })
}

// flagsAbsence reports whether the server flags a missing record as an error. The caller holds mu.
func (r *Reader) flagsAbsence() bool {
	return len(r.wordings) > 0 && !slices.ContainsFunc(r.wordings, func(w wording) bool { return !w.failed })
}

// sense returns what an answer with this wording means.
func (w wording) sense() facts.Sense {
	tree := w.sample.Tree
	switch {
	case w.failure:
		return facts.Unsure
	case w.failed || shown.IsNothing(tree):
		return facts.Absent
	case !w.namesID():
		return facts.SeemsAbsent
	case !shown.Holds(tree, w.id) || LooksLikeError(tree):
		return facts.Absent
	}
	return senseOfObject(tree, w.id)
}

var codeName = regexp.MustCompile(`(?i)code|status|err|ret|result|time|_ms$|id$`)

// senseOfObject judges an answer that has the made-up id as a member. Either its other members say that there is nothing,
// or the server has a record for every id, as it may have default settings for every user.
func senseOfObject(tree any, id string) facts.Sense {
	const fewest = 3 // plain values, below which it is more likely a remark
	denies, speaks, values := false, false, 0
	shown.Leaves(tree, func(name string, leaf any) {
		text, isScalar := value.Text(leaf)
		denies = denies || shown.IsNothing(leaf) || leaf == false || text == "404" || text != id && strings.Contains(text, id)
		speaks = speaks || isSentence(text) || missingPattern.MatchString(text)
		if isScalar && text != id && !(shown.Spot{Name: name}).Suspect() {
			values++
		}
		if _, isText := leaf.(string); !isText && nonZero.MatchString(text) && !codeName.MatchString(name) {
			values++ // a remark has no use for a quantity, so that counts twice
		}
	})
	switch {
	case denies:
		return facts.Absent
	case speaks || values < fewest:
		return facts.SeemsAbsent
	}
	return facts.Record
}

// otherwise judges an answer that is not what the server says of made-up ids. The caller holds mu.
func (r *Reader) otherwise(q Question, answer Reply) facts.Sense {
	sharesForm := func(w wording) bool { return !w.failed && !w.ignoresID(q, answer) && w.sharesForm(answer.Tree) }
	holdsNothing := func(w wording) bool { return !w.failed && shown.IsNothing(w.sample.Tree) }
	switch {
	case answer.Failed:
		return facts.Error
	case shown.IsNothing(answer.Tree) && (len(r.absences()) == 0 || slices.ContainsFunc(r.wordings, holdsNothing)):
		return facts.Absent
	case !r.flagsAbsence() && isMessage(answer.Tree) && (LooksLikeError(answer.Tree) || slices.ContainsFunc(r.wordings, sharesForm)):
		return facts.Unsure
	case isRemark(answer.Tree) && (r.givesObjects || !r.flagsAbsence() && soundsLikeRefusal(answer.Tree)):
		return facts.Unsure
	}
	_, isObject := answer.Tree.(map[string]any)
	r.givesObjects = r.givesObjects || isObject && shown.HasID(answer.Tree, q.own())
	r.control = q.Args
	return facts.Record
}

// withoutHelp judges an answer where made-up ids gave no wording. answered says that the server did answer them.
func withoutHelp(q Question, answer Reply, answered bool) facts.Sense {
	switch {
	case answer.Failed:
		return facts.Error
	case shown.IsNothing(answer.Tree):
		return facts.Absent
	case answered && shown.Holds(answer.Tree, q.own()) && !LooksLikeError(answer.Tree): // as from a search that always finds something
		return facts.Record
	}
	return facts.Unsure
}

// askTwice returns what the server now says of made-up ids. One is enough if it says what it has said before.
// If both were answered and have no wording, the tokens are empty and not nil.
func (r *Reader) askTwice(q Question, ask Ask) (w wording, ok bool) {
	r.mu.Lock()
	known := slices.Clone(r.wordings)
	r.mu.Unlock()
	// The first ids keep the real one's length, for a server that checks it. One of those may exist, so longer ones follow.
	for _, sameLength := range []bool{true, false} {
		questions := [2]Question{q.madeUp(sameLength), q.madeUp(sameLength)}
		var replies [2]Reply
		for i, question := range questions {
			replies[i], ok = ask(question.Args, 0)
			if !ok {
				return wording{}, false
			}
			if at := slices.IndexFunc(known, func(w wording) bool { return w.compare(question, replies[i]) == same }); at >= 0 {
				return known[at], true
			}
		}
		w, ok = learn(questions, replies)
		if ok {
			r.suspect(q, questions, replies)
			return w, true
		}
	}
	return wording{tokens: []string{}}, false
}

// differs judges an answer that is unlike what the server has just said of made-up ids.
func (r *Reader) differs(q Question, answer Reply, w wording) facts.Sense {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w.failure && !answer.Failed && isMessage(answer.Tree) && !shown.IsNothing(answer.Tree) && !shown.Holds(answer.Tree, q.own()) {
		return facts.Unsure // the made-up id met a failure, so this may yet be how the server says "not found"
	}
	if !answer.Failed && !LooksLikeError(answer.Tree) {
		// The server is up, so whatever it said while that was not known is in doubt.
		r.wordings = slices.DeleteFunc(r.wordings, func(old wording) bool { return !old.proved })
		w.proved = true
	}
	if w.proved || len(r.absences()) == 0 {
		r.remember(w)
	}
	if len(r.cleared) >= mostCleared {
		clear(r.cleared)
	}
	r.cleared[formOf(q, answer, r.flagsAbsence())] = true
	return r.otherwise(q, answer)
}

// agrees judges an answer that is like what the server has just said of made-up ids. In an outage every id gets the same,
// so a wording that is new counts only if a record that was read before does not get it too.
func (r *Reader) agrees(q Question, answer Reply, w wording, ask Ask) facts.Sense {
	r.mu.Lock()
	isNew := len(r.absences()) > 0 && !slices.ContainsFunc(r.wordings, w.equal)
	control := q.about(r.control)
	r.mu.Unlock()
	if isNew && !w.failure {
		if control.Args == nil {
			return facts.Unsure
		}
		reply, ok := ask(control.Args, 0)
		if !ok || reply.Failed || w.compare(control, reply) != unlike {
			return facts.Unsure
		}
		w.proved = true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remember(w)
	if w.compare(q, answer) == near {
		return facts.Unsure
	}
	return w.sense()
}

func (w wording) equal(other wording) bool {
	return w.failed == other.failed && slices.Equal(w.tokens, other.tokens)
}

// remember adds a wording, in place of the same one or of the oldest. The caller holds mu.
func (r *Reader) remember(w wording) {
	r.wordings = append(slices.DeleteFunc(r.wordings, w.equal), w)
	r.wordings = r.wordings[max(len(r.wordings)-mostWordings, 0):]
}
