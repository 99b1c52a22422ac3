// Package derivation checks package facts, whose word core takes, on random
// policies, answers and calls. Each trial holds it to these claims:
//
//   - A naive second derivation agrees with it.
//   - An expression that fails, or gives the wrong type, never admits more.
//   - Less evidence never admits more.
//   - The bytes that are forwarded derive the same records and amounts.
//   - Whatever writes is an effect.
package derivation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
)

// Tally says how deep the trials went.
type Tally struct {
	Policies, Answers, Calls, Admitted int
}

// Check runs trials, each on a policy of its own, and describes the first that fails.
func Check(ctx context.Context, seed uint64, trials int) (Tally, error) {
	var tally Tally
	for n := range uint64(trials) {
		if err := cmp.Or(ctx.Err(), tally.try(seed, n)); err != nil {
			return tally, err
		}
	}
	if tally.Admitted*10 < tally.Calls {
		return tally, fmt.Errorf("only %d of %d calls were admitted", tally.Admitted, tally.Calls)
	}
	return tally, nil
}

func (tally *Tally) try(seed, n uint64) error {
	t := trial{dice: dice{rand.New(rand.NewPCG(seed, n))}, tally: tally, versions: map[string]string{}}
	if err := t.run(); err != nil {
		return fmt.Errorf("seed %d, trial %d: %w\nunder the policy %s", seed, n, err, t.rules.text())
	}
	return nil
}

type trial struct {
	dice
	tally *Tally
	rules *rules
	gate  *gate
	// broken is the policy with one expression spoiled, and flaw says which.
	broken *policy.Policy
	flaw   string
	// flawInID says that it is the id of the read that rechecks make.
	flawInID bool
	read     []held
	// versions pairs the gate's versions with the naive ones, in both directions.
	versions map[string]string
}

// run draws a policy, and a copy with one expression broken. It then checks reads and calls under both.
func (t *trial) run() (err error) {
	t.tally.Policies++
	t.rules = t.dice.rules()
	t.gate = &gate{state: core.New(), contents: map[core.Handle]facts.Content{}}
	t.gate.policy, err = policy.Parse("p", t.rules.text())
	if err != nil {
		return err
	}
	place := pick(t.dice, t.rules.terms()...)
	sound := *place
	t.flawInID = place == &t.rules.Tools["get"].Reads[0].ID
	*place = pick(t.dice, failing, wrongType)
	t.flaw = fmt.Sprintf("`%s` in place of `%s`", (*place).source, sound.source)
	t.broken, err = policy.Parse("p", t.rules.text())
	*place = sound
	if err != nil {
		return err
	}
	for range 8 {
		if err := t.checkRead(); err != nil {
			return err
		}
	}
	for range 12 {
		if err := t.checkCall(); err != nil {
			return err
		}
	}
	return nil
}

// checkRead makes one read, and compares what the gate and the naive derivation find in its answer.
func (t *trial) checkRead() error {
	tool := pick(t.dice, "get", "get", "get", "list")
	args := object{"id": pick(t.dice, rowIDs...)}
	a := t.answer(args["id"])
	if tool == "list" {
		a = t.listing()
	} else if t.oneIn(8) {
		args["brief"] = 5.0
	}
	spoiled, _ := t.gate.under(t.broken).attempt(core.ToolID(tool), encode(args), nil)
	derived, _ := t.gate.attempt(core.ToolID(tool), encode(args), nil)
	want := t.rules.Tools[tool].observe(tool, args, a, false)
	reading := derived.Observe(a.plain())
	if err := cmp.Or(t.agree(reading, want), t.claimsNoMore(spoiled.Observe(a.plain()), reading)); err != nil {
		return fmt.Errorf("%s %s, answered %+v: %w", tool, encode(args), a, err)
	}
	for _, e := range t.gate.answer(reading) {
		t.read = append(t.read, held{want.found[e.Handle.Index-1], e.Handle})
	}
	return nil
}

// agree checks that the gate and the naive derivation read an answer alike. Two answers must get one version
// exactly where they say the same.
func (t *trial) agree(got facts.Reading, want observed) error {
	t.tally.Answers++
	same := func(x facts.Found, y seen) bool {
		version := x.Sighting.Version
		ours := "gate " + version.Value
		theirs := "naive " + y.version
		t.versions[ours], t.versions[theirs] = cmp.Or(t.versions[ours], theirs), cmp.Or(t.versions[theirs], ours)
		return x.Sighting.Record == record(y.id) && string(version.Source) == y.source && x.Absent() == (y.version == "") &&
			t.versions[ours] == theirs && t.versions[theirs] == ours &&
			slices.Equal(encode([]any{x.Content.Body, x.Content.Version}), encode([]any{y.body, y.literal}))
	}
	if got.Reply != want.reply || got.Empty != want.empty || !slices.EqualFunc(got.Found, want.found, same) {
		return fmt.Errorf("the gate reads %+v, and the naive derivation %+v", got, want)
	}
	return nil
}

// claimsNoMore checks that a broken expression shows no record, absence, success or stop that the sound one does not.
func (t *trial) claimsNoMore(spoiled, sound facts.Reading) error {
	more := spoiled.Reply != sound.Reply &&
		(spoiled.Reply == core.ReplyExecuted || spoiled.Reply == core.ReplyStopped || sound.Reply == core.ReplyDoubt)
	for _, x := range spoiled.Found {
		more = more || !slices.ContainsFunc(sound.Found, func(y facts.Found) bool { return x.Sighting == y.Sighting })
	}
	if more {
		return fmt.Errorf("with %s the gate reads %+v, and without %+v", t.flaw, spoiled, sound)
	}
	return nil
}

// offer returns the tokens of most of the handles, and those of them that are valid.
func (t *trial) offer() (tokens []string, valid []held) {
	states := t.gate.state.View().Handles
	for _, h := range t.read {
		if t.rules.Mode == "handles" && t.oneIn(8) {
			continue
		}
		tokens = append(tokens, mac.Token(h.handle))
		if slices.ContainsFunc(states, func(s core.HandleState) bool {
			return s.Evidence.Handle == h.handle && s.Status == core.StatusValid
		}) {
			valid = append(valid, h)
		}
	}
	return tokens, valid
}

// withhold leaves out the handles of one record. It takes all of them, since
// an agent may choose among a record's valid reads, and rules see the one chosen.
// Nor does it take those of a record that has gone, which may be created without any.
func (t *trial) withhold(tokens []string, target func(id any) answer) []string {
	id := pick(t.dice, rowIDs...)
	if _, exists, known := t.rules.recheck(id, target(id)); known && !exists {
		return tokens
	}
	name, _ := idText(id)
	return slices.DeleteFunc(slices.Clone(tokens), func(token string) bool {
		return slices.ContainsFunc(t.read, func(h held) bool { return h.id == name && mac.Token(h.handle) == token })
	})
}

// checkCall makes one call, and holds it to each of the package's claims.
func (t *trial) checkCall() (err error) {
	t.tally.Calls++
	args, answers := t.arguments(), map[string]answer{}
	target := func(id any) answer { // the same for an id, whoever asks and in whatever order
		name, _ := idText(id)
		return answers[name]
	}
	for _, id := range append([]any{"C"}, rowIDs...) {
		name, _ := idText(id)
		answers[name] = pick(t.dice, t.answer(id), t.answer(id), answer{hasData: true, data: object{}})
	}
	tokens, valid := t.offer()
	text := typed(args, tokens)
	_, hasID := args["id"]
	twofold := hasID && t.oneIn(12)
	if twofold { // a target could take either id
		text = fmt.Appendf(text[:len(text)-1], `, %s: "B"}`, pick(t.dice, `"id"`, `"ID"`, `"\u0069d"`))
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("act %s, with the reads %+v and the rechecks %+v: %w", text, valid, answers, err)
		}
	}()
	try := func(p *policy.Policy, args []byte) (facts.Result, bool) {
		return t.gate.under(p).attempt("act", args, target)
	}

	derived, passed := try(t.gate.policy, text)
	want, passes := t.rules.admit(args, valid, target)
	spoiled, passedSpoiled := try(t.broken, text)
	fewer := typed(args, t.withhold(tokens, target))
	_, passedOnLess := try(t.gate.policy, fewer)
	switch {
	case passed != (passes && !twofold):
		return fmt.Errorf("the gate admits it: %t; the naive derivation: %t; %+v", passed, !passed, derived.Remarks)
	case !passed && passedSpoiled && (!t.flawInID || !t.anotherIsAbsent(answers)):
		return fmt.Errorf("it is admitted only with %s", t.flaw)
	case !passes && passedOnLess:
		return fmt.Errorf("it is admitted only on less evidence: %s", fewer)
	case !passed:
		return nil
	}
	t.tally.Admitted++
	got := summarise(derived)
	want.Forwarded = decode(encode(want.Forwarded))
	if diff := gocmp.Diff(want, got, inAnyOrder, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("the naive derivation and the gate differ:\n%s", diff)
	}
	if err := t.checkForwarded(got, tokens, try); err != nil {
		return err
	}
	if !got.Effect && slices.ContainsFunc(got.Needs, func(n core.Need) bool { return n.Write }) {
		return errors.New("it writes, and is no effect")
	}
	act, a := t.rules.Tools["act"], t.answer(args["id"])
	reading := derived.Observe(a.plain())
	err = t.agree(reading, act.observe("act", args, a, len(act.Writes) > 0 && !want.Effect))
	if err == nil && passedSpoiled {
		err = t.claimsNoMore(spoiled.Observe(a.plain()), reading)
	}
	return err
}

// anotherIsAbsent reports whether a recheck would be told that some other record does not exist, for which the gate
// refuses. Most answers for a missing record have no id, so a broken id expression cannot be blamed for missing
// that.
func (t *trial) anotherIsAbsent(answers map[string]answer) bool {
	for id, a := range answers {
		o := t.rules.Tools["get"].observe("get", object{"id": id}, a, false)
		if o.absent && o.found != nil && o.found[0].id != id {
			return true
		}
	}
	return false
}

var inAnyOrder = cmpopts.SortSlices(func(a, b core.Need) bool { return fmt.Sprint(a) < fmt.Sprint(b) })

// checkForwarded derives the call again, from its arguments as a careless target reads them.
func (t *trial) checkForwarded(first admitted, tokens []string, try func(*policy.Policy, []byte) (facts.Result, bool)) error {
	again := typed(first.Forwarded, tokens)
	derived, passed := try(t.gate.policy, again)
	if !passed {
		return fmt.Errorf("what is forwarded, %s, would be refused", again)
	}
	if diff := gocmp.Diff(first, summarise(derived)); diff != "" {
		return fmt.Errorf("what is forwarded, %s, derives otherwise:\n%s", again, diff)
	}
	return nil
}
