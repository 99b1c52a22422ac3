package engine_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// kept wants the blobs of a call, each with the time that it has left. Their names are stored format.
func (r *rig) kept(call core.CallID, want string) {
	r.Helper()
	db, err := sql.Open("sqlite", filepath.Join(r.dir, "ledger.db"))
	r.ok(err)
	defer db.Close()
	var got []string
	for i, kind := range []string{"records", "basis", "answer", "remarks"} {
		var expires sql.NullInt64
		r.ok(db.QueryRow("SELECT MAX(expires) FROM interlock_blobs WHERE name = $1", 4*int(call)+i).Scan(&expires))
		if expires.Valid {
			got = append(got, fmt.Sprint(kind, " ", time.Until(time.UnixMilli(expires.Int64))))
		}
	}
	r.is(strings.Join(got, ", "), want)
}

func TestWhatIsKeptBesideTheLedgerAndForHowLong(t *testing.T) {
	onRig(t, booking+"  ruled: {writes: [], idempotent: true, require: [args.ok]}", func(r *rig) {
		r.kept(r.call("get", "{}", `{"id":"A","v":1}`).Call, "records 10m10s")
		r.kept(r.call("get", "{}", "{}").Call, "")
		r.kept(r.call("send", "{}", "{}").Call, "")
		r.kept(r.book(), "basis 4m10s, answer 4m0s")
		p := r.start("book", "{}")
		r.fail("full")
		failed := p.ends("failed unknown").Call
		r.kept(failed, "basis 4m10s, remarks 2m0s")
		r.ok(r.Ledger.View(func(tx *trace.Tx) { r.has(fmt.Sprint(engine.Remarks(tx, failed)), "full") }))
		p = r.start("get", "{}")
		r.respond(engine.Lost(core.ReplyStopped, "These are the gate's words, not the target's."))
		r.kept(p.ends("failed upstream").Call, "")
		r.kept(r.start("ruled", `{"ok":false}`).ends("refused requirement_failed").Call, "remarks 2m0s")
	})
}

func TestARuleThatFailsAfterARecheckIsExplained(t *testing.T) {
	onRig(t, "keep: 2m\n"+shop+"  edit: {writes: {record: row, id: args.id, recheck: {tool: get, args: {id: id}}}, require: [row.open]}",
		func(r *rig) {
			p := r.start("edit", r.read(`,"open":true`))
			r.answer(`{"id":"A","v":1,"open":false}`)
			r.kept(p.ends("refused requirement_failed").Call, "remarks 2m0s")
		})
}

// padded makes read's record take so many bytes as it is stored.
func padded(size int) string {
	const rest = len(`[1,{"id":"A","open":true,"pad":"","v":1}]` + "\n")
	return `,"open":true,"pad":"` + strings.Repeat("x", size-rest) + `"`
}

func TestOnlyRecordsThatWereCommittedAreRemembered(t *testing.T) {
	onRig(t, "mode: receipts\n"+consulting, func(r *rig) {
		r.start("get", "{}")
		r.respond(engine.Response{Answer: sparing{Known: core.ReplyInput}})
		r.start("get", "{}", func(req *engine.Request) { req.Retry = true })
		r.answer(`{"id":"A","v":1` + padded(5000) + `}`)

		p := r.start("edit", `{"id":"A"}`)
		p.waits()
		mend := r.hide("interlock_blobs")
		r.fail("no")
		p.ends("failed ledger")
		mend()
		r.sleep(time.Second)
		r.call("edit", `{"id":"A"}`, "{}")
	})
}

func TestAWritesOwnAnswerIsTheRecordThatTheNextRuleSees(t *testing.T) {
	const shut = "  shut: {writes: {record: row, id: args.id}, reads: {record: row, id: result.id, version: result.v}}"
	onRig(t, consulting+shut, func(r *rig) {
		result := r.call("shut", r.read(`,"open":true`), `{"id":"A","v":2,"open":false}`)
		r.start("edit", cite("A", result.Evidence[0])).ends("refused requirement_failed")
	})
}

func TestARecordThatIsNotAsItWasStoredRefuses(t *testing.T) {
	onRig(t, consulting, func(r *rig) {
		list := r.call("list", "{}", `[{"id":"A","v":1,"open":true},{"id":"B","v":1,"open":true},{"id":"C","v":1,"open":true}]`)
		r.ok(r.Ledger.Update(func(tx *trace.Tx) { tx.Put(4*uint64(list.Call), tx.Now()+1000, []byte("[1]\n")) }))
		other := newRig(r.T, r.dir, consulting)
		other.start("edit", cite("A", list.Evidence[0])).ends("refused requirement_failed")
		other.start("edit", cite("C", list.Evidence[2])).ends("refused requirement_failed")
	})
}

func TestTheVersionAndTheNextNeedComeFromTheStoredRecord(t *testing.T) {
	const chain = "  chain: {needs: {record: row, as: head, id: args.id}, writes: {record: row, id: head.next, if_match: v}}"
	onRig(t, "mode: receipts\n"+consulting+chain, func(r *rig) {
		r.call("list", "{}", `[{"id":"A","v":1,"next":"B"},{"id":"B","v":7}]`)
		r.forget()
		result := r.call("chain", `{"id":"A"}`, "{}")
		r.targetHeard(`chain {"id":"A","v":7}`)
		r.is(fmt.Sprint(result.Matched), "[{row A 1  false false} {row B 7  false false}]")
	})
}

// watchful is an answer that notes whether its content was asked for.
type watchful struct{ *rig }

func (a watchful) Read(content bool) facts.Answer {
	a.note(&a.asked, fmt.Sprint("content ", content))
	return facts.Answer{}
}

func TestAnAnswerThatNoRuleReadsIsNotDecoded(t *testing.T) {
	onRig(t, shop+"  poke: {writes: [], repeatable: true}", func(r *rig) {
		r.start("poke", "{}")
		r.respond(engine.Response{Answer: watchful{r}})
		r.targetHeard("poke {}", "content false")
	})
}

func TestARecordIsShownAsItWasReadWhileItIsStored(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		r.read("")
		events := r.lastStep(core.OpAnswer).Events
		handle := events[len(events)-1].Evidence[0].Handle
		shows := func(want string) {
			r.ok(r.Ledger.View(func(tx *trace.Tx) { r.is(string(engine.AsRead(tx, handle)), want) }))
		}
		shows(`{"id":"A","v":1}`)
		r.meddle("DELETE FROM interlock_blobs WHERE name > 0")
		shows("")
	})
}
