package facts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
)

func TestAFailureIsWhatTheServerOrThePolicyCallsOne(t *testing.T) {
	read := newWorld(t, `get: {failed_if: 'text == "no"'}`).parse("get", "{}")
	equal(t, read.Failed(now, answer{Text: "yes"}), false)
	equal(t, read.Failed(now, answer{Text: "no"}), true)
	equal(t, read.Failed(now, answer{Failed: true}), true)
}

func TestATreeHasAllThatAnAnswerShows(t *testing.T) {
	tree := answer{Structured: value.Raw(`{"id":1}`), Text: "and a warning"}.Tree()
	equal(t, strings.Contains(fmt.Sprint(tree), "and a warning"), true)
}

func TestFindGivesEachObjectItsID(t *testing.T) {
	w := newWorld(t, `list: {reads: {record: row, find: [key], id: id}}`)
	equal(t, summary(w.derive("list", "{}").Observe(answer{Text: `{"rows":[{"key":"A","n":1},{"key":"B","n":2}]}`})), "executed A B")
}

func TestTwoPagesHaveVersionsThatCannotBeCompared(t *testing.T) {
	w := newWorld(t, notes)
	source := func(args string) core.ToolID {
		return w.derive("get", args).Observe(answer{Text: secondHalf}).Found[0].Sighting.Version.Source
	}
	equal(t, source(secondPage) != source(`{"id":"A","cursor":"m"}`), true)
}

func TestOnlyHandlesBelongInTheEvidence(t *testing.T) {
	w := newWorld(t, get+"put: {writes: {record: row, id: args.id}}\nmode: handles")
	w.call("get", "{}", noteA)
	cite := func(more string) string {
		return fmt.Sprintf(`{"id":"A","evidence":[%q,%q]}`, mac.Token(core.Handle{Call: 1, Index: 1}), more)
	}
	w.verdict("put", cite(mac.Token(core.Handle{Call: 1, Index: 1})), "admitted")
	w.verdict("put", cite("the customer agreed"), "bad_arguments")
}

func TestACallInASharedRunMustPassHandles(t *testing.T) {
	w := newWorld(t, get)
	equal(t, w.parse("get", "{}").Receipts(), true)
	w.request.SharedRun = true
	equal(t, w.parse("get", "{}").Receipts(), false)
}
