package facts_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/shown"
)

const notes = `get: {reads: {record: note, id: args.id, empty_if: 'text == "none"', unsure_if: 'text.contains("maybe")'}}
  edit: {writes: {record: note, id: args.id, replaces: has(args.id)}}
  save: {writes: {record: note, id: args.id, replaces: true}}
  delete: {writes: {record: note, id: args.id, replaces: true}}
  sync: {writes: {record: note, id: args.id, replaces: true, renew: true, recheck: {tool: get, args: {id: id}}}}
  `

const (
	noteA      = `{"id":"A"}`
	secondPage = `{"id":"A","cursor":"k"}`
	firstHalf  = `{"body":"one","next_cursor":"k"}`
	secondHalf = `{"body":"two","next_cursor":null}`
)

func says(t *testing.T, r *facts.Result, want string) {
	t.Helper()
	if !strings.Contains(said(r), want) {
		t.Errorf("the remarks %q lack %q", said(r), want)
	}
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	for _, mode := range []string{"", "\nmode: handles"} {
		w := newWorld(t, notes+mode)
		w.call("get", noteA, firstHalf)
		cited := noteA
		if mode != "" {
			cited = fmt.Sprintf(`{"id":"A","evidence":[%q]}`, mac.Token(core.Handle{Call: 1, Index: 1}))
		}
		partial := w.verdict("save", cited, "confirmation")
		equal(t, partial.Doubted(), true)
		says(t, partial, "confirmation||The call would replace note A")
		w.verdict("edit", cited, "confirmation")
		says(t, w.verdict("delete", cited, "confirmation"), "would delete note A")

		w.call("get", secondPage, `{"body":"maybe","next_cursor":null}`)
		w.verdict("save", cited, "confirmation")
		w.call("get", secondPage, secondHalf)
		equal(t, w.verdict("save", cited, "admitted").Doubted(), false)
	}
}

func TestAPartThatThePolicyNamesIsNoWhole(t *testing.T) {
	w := newWorld(t, notes+`pane: {reads: {record: note, id: args.id, empty_if: failed, part: {when: 'cut || has(args.pane)'}}}
  span: {reads: {record: note, id: args.id, empty_if: failed, part: {when: true, from: args.from}}}
  odd: {reads: {record: note, id: args.id, empty_if: failed, part: {defaults: args.missing}}}
  touch: {writes: [], reads: {record: note, id: result.id}}`)
	w.call("pane", `{"id":"A","pane":2}`, `{"body":"x"}`)
	says(t, w.verdict("save", noteA, "missing_evidence"), "the part which pane chose")

	part := func(tool, args, text string) *shown.Part {
		return w.derive(tool, args).Observe(answer{Text: text}).Found[0].Content.Notes.Part
	}
	equal(t, part("pane", noteA, firstHalf).To, "k")
	equal(t, part("pane", noteA, `{"body":"x"}`), nil)
	equal(t, part("span", `{"id":"A","from":7}`, `{"body":"x"}`).From, "7")
	equal(t, part("touch", `{"offset":5}`, `{"id":"A"}`), nil)
	equal(t, summary(w.derive("odd", noteA).Observe(answer{Text: firstHalf})), "executed empty trouble")
}

func TestNotesAreZeroOnlyIfTheySayNothing(t *testing.T) {
	equal(t, facts.Notes{}.IsZero(), true)
	for _, n := range []facts.Notes{{Unsure: true}, {Part: &shown.Part{}}, {Masks: []shown.Mask{{}}}, {Args: []byte("{}")}} {
		equal(t, n.IsZero(), false)
	}
}

func TestAReadThatIsNoLongerStoredAdmitsNothing(t *testing.T) {
	w := newWorld(t, notes)
	w.call("get", noteA, `{"body":"x"}`)
	clear(w.contents)
	says(t, w.verdict("save", noteA, "requirement_failed"), "not at hand")
}

func TestARecordThatSeemsAbsentMayBeCreated(t *testing.T) {
	w := newWorld(t, notes+`peek: {reads: {record: note, id: args.id}}
  add: {writes: {record: note, id: args.id, may_create: true, recheck: {tool: peek, args: {id: id}}}}`)
	w.target = func(read *facts.Call) facts.Answer {
		return answer{Text: "Nothing here", Senses: map[*policy.Read]facts.Sense{read.Tool.Reads[0]: facts.SeemsAbsent}}
	}
	w.verdict("add", noteA, "admitted")
	equal(t, fmt.Sprint(w.facts("add", noteA).Terms.Readers), "[peek]")
}

func TestARenewalStartsAtTheFirstPage(t *testing.T) {
	w := newWorld(t, notes)
	w.call("get", noteA, firstHalf)
	w.call("get", secondPage, `{"body":"two","next_cursor":"m"}`)
	w.call("get", `{"id":"A","cursor":"m"}`, secondHalf)
	recheck := w.derive("sync", noteA).Rechecks[0]
	slices.Reverse(recheck.Pages)
	equal(t, fmt.Sprint(recheck.FromStart().Args()), "map[id:A]")
}

func TestARenewalIsJudgedByItsOwnRecord(t *testing.T) {
	w := newWorld(t, `get: {reads: {record: note, id: result.id, aliases: result.also}}
  list: {reads: {record: note, each: result, id: item.id, version: item.v}}
  put: {writes: {record: note, id: args.id, renew: true, recheck: {tool: get, args: {id: id}}}}
  plain: {writes: {record: note, id: args.id, recheck: {tool: get, args: {id: id}}}}`)
	found := func(tool, text string) facts.Reading { return w.derive(tool, "{}").Observe(answer{Text: text}) }
	const before = `{"id":"A","also":"a","body":"old","owner":"ann"}`
	w.call("get", "{}", before)
	put := w.derive("put", `{"id":"A","body":"new"}`)
	equal(t, put.NeedsContent(), true)
	equal(t, w.derive("plain", noteA).NeedsContent(), false)

	rechecked := slices.Concat(found("get", before).Found[:1], found("get", `{"id":"B","body":"x","owner":"bob"}`).Found)
	after := found("get", `{"id":"A","also":"a","body":"new","owner":"ann"}`)
	after.Found = append(after.Found, found("list", `[{"id":"C","v":"A"}]`).Found...)
	equal(t, put.Renewal(put.Rechecks[0], rechecked, answer{}).Judge(&after, nil), "")
	equal(t, summary(after), "executed A a=A")
}
