package facts_test

import (
	"fmt"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
)

func TestARetryResumesOnlyItsOwnPausedCall(t *testing.T) {
	w := newWorld(t, "t: {cases: [{name: a, when: principal == 'agent'}, {name: b, when: true}]}\nhandle_ttl: 1s")
	w.attempt("t", `{"n":1}`)
	w.request.Retry = true
	equal(t, w.parse("t", `{"n":1}`).Stand(w.state, now, 0).Resumes, 0)
	w.state.Step(facts.Reading{Reply: core.ReplyInput}.Command(1))
	own := w.parse("t", `{"n":1}`)
	equal(t, own.Stand(w.state, now+999, 0), facts.Standing{Resumes: 1})
	equal(t, own.Stand(w.state, now+1000, 0).Resumes, 0)
	equal(t, own.Stand(w.state, now, 5).Resumes, 0)
	equal(t, w.parse("t", `{"n":2}`).Stand(w.state, now, 0).Resumes, 0)
	for _, change := range []func(*facts.Request){
		func(r *facts.Request) { r.Retry = false }, func(r *facts.Request) { r.Origin.Run = "other" },
		func(r *facts.Request) { r.Origin.Person = "other" }, func(r *facts.Request) { r.Origin.Principal = "of another case" },
	} {
		r := own.Request
		change(&r)
		equal(t, facts.Parse(w.policy, r, mac).Stand(w.state, now, 0).Resumes, 0)
	}
}

func TestAnImpatientCallLearnsOfItsOwnConfirmation(t *testing.T) {
	w := newWorld(t, "t: {confirm: true}")
	w.attempt("t", `{"n":1}`)
	w.state.Step(core.Command{Op: core.OpConfirm, Call: 1, By: "user"})
	confirmed := func(args string) bool { return w.parse("t", args).Stand(w.state, now, 0).Confirmed }
	equal(t, confirmed(`{"n":1}`), false)
	w.request.Impatient = true
	equal(t, confirmed(`{"n":1}`), true)
	equal(t, confirmed(`{"n":2}`), false)
	w.request.Origin.Person = "other"
	equal(t, confirmed(`{"n":1}`), false)
	w.request.Origin.Principal, w.request.Origin.Person = "other", "user"
	equal(t, confirmed(`{"n":1}`), false)
}

func TestWhichReadIsCited(t *testing.T) {
	w := newWorld(t, get+`list: {reads: {record: row, each: result, id: item.id}}
  put: {writes: {record: row, id: args.id}}
  checked: {writes: {record: row, id: args.id, recheck: {tool: get}}}
handle_ttl: 1s`)
	from := func(tool string) core.CallID { return w.facts(tool, `{"id":1}`).Needs[0].From.Call }
	put := w.parse("put", `{"id":1}`)
	want := w.deriveFrom(put, w.input).LookedUp[0].Want()
	none := put.Cite(w.state, now, 0, want)
	equal(t, put.StillCites(w.state, now, 0, want, none), true)
	w.call("list", "{}", `[{"id":1}]`)
	first := put.Cite(w.state, now, 0, want)
	w.call("list", "{}", `[{"id":1}]`)
	equal(t, from("checked"), 2)
	w.call("get", "{}", `{"id":1}`)
	w.call("list", "{}", `[{"id":1}]`)
	equal(t, fmt.Sprint(from("put"), from("checked")), "c4 c3")
	equal(t, put.StillCites(w.state, now, 0, want, none), false)
	equal(t, put.StillCites(w.state, now, 0, want, first), true)
	equal(t, put.StillCites(w.state, now+1000, 0, want, first), false)

	w.attempt("put", `{"id":1}`) // a paused call goes on with the handle that it spent
	w.state.Step(facts.Reading{Reply: core.ReplyInput}.Command(5))
	equal(t, fmt.Sprint(put.Cite(w.state, now, 0, want).Cited(), put.Cite(w.state, now, 5, want).Cited()), "false true")
}

func TestAliases(t *testing.T) {
	w := newWorld(t, `get: {reads: {record: row, id: result.id, version: result.v, aliases: [result.path]}}
  bare: {reads: {record: row, id: result.id, version: result.v}}
  put: {writes: {record: row, id: args.id}}
  make: {writes: {record: row, id: args.id, may_create: true, recheck: {tool: get, args: {id: id}}}}`)
	written := func(r *facts.Result) string {
		return string(r.Command(core.OpAttempt, 1).Facts.Needs[0].Record.ID) + " as " + string(r.Bound[0].Name.Shown())
	}
	w.verdict("put", `{"id":"a"}`, "missing_evidence a")
	w.call("get", "{}", `{"id":1,"v":1,"path":"a"}`)
	equal(t, written(w.verdict("put", `{"id":"a"}`, "admitted")), "1 as a")
	w.target = func(read *facts.Call) facts.Answer { // the recheck asks by the name that the write uses
		equal(t, string(read.Request.Args), `{"id":"a"}`)
		return facts.Answer{Text: `{"id":1,"v":1,"path":"a"}`}
	}
	w.verdict("make", `{"id":"a"}`, "admitted")

	w.call("put", `{"id":1}`, "renamed")
	w.verdict("put", `{"id":"a"}`, "spent 1")
	w.call("bare", "{}", `{"id":1,"v":2}`)
	w.verdict("put", `{"id":"a"}`, "spent 1") // the newer read did not give that name
	w.answers("")
	equal(t, written(w.verdict("make", `{"id":"a"}`, "admitted")), "a as a")

	w.call("bare", "{}", `{"id":"a","v":1}`)
	equal(t, written(w.verdict("put", `{"id":"a"}`, "admitted")), "a as a")
	w.call("get", "{}", `{"id":2,"v":1,"path":"a"}`)
	equal(t, said(w.verdict("put", `{"id":"a"}`, "bad_arguments")),
		`bad_arguments|args.id|"a" is the id of one row and another name of a second. Use a name that only one has.|`)
}

func TestAnAliasTakesTheHandleOfItsRead(t *testing.T) {
	w := newWorld(t,
		"get: {reads: {record: row, id: result.id, aliases: [result.path]}}\n  put: {writes: {record: row, id: args.id}}\nmode: handles")
	w.call("get", "{}", `{"id":1,"path":"a"}`)
	with, without := w.parse("put", `{"id":"a","evidence":"`+mac.Token(core.Handle{Call: 1, Index: 1})+`"}`), w.parse("put", `{"id":"a"}`)
	want := w.deriveFrom(with, w.input).LookedUp[0].Want()
	cited := with.Cite(w.state, now, 0, want)
	equal(t, cited.Cited(), true)
	equal(t, without.Cite(w.state, now, 0, want).Cited(), false)
	equal(t, without.StillCites(w.state, now, 0, want, cited), false)
}
