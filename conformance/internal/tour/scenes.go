package tour

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/interlock-gate/interlock/gate"
)

// Scenes returns every scene.
func Scenes() []Scene {
	return []Scene{
		evidence, arguments, freshness, limits, consent, endings, ceiling, revocation,
		compensation, workflow, retries, shadow, recall, restart, tampering,
	}
}

const plainPut = `
  put: {roles: [clerk], writes: {record: row, id: args.id}, stopped_if: 'text == "declined"'}
`

var evidence = Scene{"evidence", plainPut, func(s *stage) {
	s.call("refused missing_evidence", "put", `{"id":"A"}`)
	s.check(len(s.call(done, "get", `{"id":"A","head":1}`).Evidence) == 0, "a partial read is evidence")
	a, again, main := s.read("A"), s.read("A"), s.run
	s.call("refused wrong_record", "put", `{"id":"B"}`, a)
	s.call("refused unknown_handle", "put", `{"id":"A"}`, a[:len(a)-8]+"aaaaaaaa")
	s.run = s.gates[0].Run(gate.Caller{})
	s.call("refused other_run", "put", `{"id":"A"}`, a)
	s.run = main
	s.call(done, "put", `{"id":"A"}`, a)
	s.call("refused spent", "put", `{"id":"A"}`, a)
	s.call("refused stale", "put", `{"id":"A"}`, again)
	s.received(`put {"id":"A"}`)
	s.call(done, "get", `{"id":"Z"}`)
	s.call(done, "get", `{"id":"Z"}`)
	s.call("refused tool_masked", "get", `{"id":"A"}`)
	s.must(s.run.Close())
}}

var arguments = Scene{"arguments", `
  wipe: {irreversible: true}
  put:
    writes: {record: row, id: args.id}
    fields: [id, amount, to]
    destination: {value: args.to, allow: [card]}
    require: [{rule: args.amount <= row.amount, else: Too much.}]
    redact: [amount]
`, func(s *stage) {
	a := s.read("A")
	s.call("refused irreversible", "wipe", `{}`)
	s.call("refused tool_unlisted", "other", `{}`)
	s.call("refused field_not_writable", "put", `{"id":"A","amount":1,"to":"card","owner":"me"}`, a)
	s.call("refused destination_not_allowed", "put", `{"id":"A","amount":1,"to":"me"}`, a)
	s.call("refused requirement_failed", "put", `{"id":"A","amount":100.515,"to":"card"}`, a)
	s.call("refused requirement_failed", "put", `{"id":"A","to":"card"}`, a)
	s.call(done, "put", `{"id":"A","amount":100,"to":"card"}`, a)
	s.received(`put {"id":"A","amount":100,"to":"card"}`)
	s.check(!bytes.Contains(s.export(), []byte("100.515")), "a redacted argument is in the ledger")
}}

var freshness = Scene{"freshness", `
  put:
    writes: {record: row, id: args.id, recheck: {tool: get, args: {id: args.id}}, if_match: expected, may_create: true}
`, func(s *stage) {
	a := s.read("A")
	s.shop.version.Add(1)
	s.call("refused stale", "put", `{"id":"A"}`, a)
	s.call(done, "put", `{"id":"A"}`, s.read("A"))
	s.call("refused missing_evidence", "put", `{"id":"B"}`)
	s.call(done, "put", `{"id":"New","expected":9}`)
	s.shop.broken.Store(true)
	s.call("refused recheck_failed", "put", `{"id":"B"}`)
	s.received(`put {"id":"A","expected":2}`, `put {"id":"New"}`)
}}

var limits = Scene{"limits", `
  put: {writes: [], limits: [{sum: args.amount, max: 10, per: principal, window: 24h}], stopped_if: 'text == "declined"'}
`, func(s *stage) {
	s.call("failed stopped", "put", `{"amount":6,"then":"declined"}`)
	s.call("failed unknown", "put", `{"amount":6,"then":"broken"}`)
	s.run = s.gates[0].Run(gate.Caller{})
	s.call("refused limit_reached", "put", `{"amount":4.5}`)
	s.call("refused bad_arguments", "put", `{"amount":-1}`)
	s.call(done, "put", `{"amount":4}`)
}}

var consent = Scene{"consent", `
  put: {writes: [], destination: {value: '"home"'}, confirm: true, approve: {when: args.amount > 5, by: manager}}
wait: 0s
`, func(s *stage) {
	requester := s.gates[0].Operator("requester")
	request := s.call("refused confirmation", "put", `{"amount":6}`).Call
	s.must(requester.Confirm(request))
	s.call("refused approval", "put", `{"amount":6}`)
	denied, _ := errors.AsType[*gate.Error](requester.Approve(request))
	s.check(denied != nil && denied.Reason == "same_person", "the confirmer's approval gave %v", denied)
	s.must(s.approver.Approve(request))
	other := s.call("refused confirmation", "put", `{"amount":1}`).Call
	s.call(done, "put", `{"amount":6}`)
	s.call("refused confirmation", "put", `{"amount":6}`)
	s.must(requester.Confirm(other))
	s.must(s.gates[0].Reload(gate.Config{Policy: bytes.Replace(s.config.Policy, []byte("home"), []byte("away"), 1)}))
	s.call("refused destination_changed", "put", `{"amount":1}`)
	s.received(`put {"amount":6}`)
}}

var endings = Scene{"endings", plainPut, func(s *stage) {
	fresh := s.call("failed stopped", "put", `{"id":"A","then":"declined"}`, s.read("A")).Handles()
	s.call("failed unknown", "put", `{"id":"A","then":"broken"}`, fresh...)
	doubt := s.call("failed unknown", "put", `{"id":"A","then":"give up"}`, s.read("A")).Call
	s.check(len(s.call(done, "get", `{"id":"A"}`).Evidence) == 0, "a record in doubt gave evidence")
	s.call("refused record_in_doubt", "put", `{"id":"A"}`)
	s.must(s.approver.Settle(doubt, "stopped", "looked"))
	s.call(done, "put", `{"id":"A"}`, s.read("A"))
}}

func (s *stage) awaitSettlement() {
	s.eventually("the late answer settles the call", func() bool {
		unknown, err := s.approver.Unknown()
		s.must(err)
		return len(unknown) == 0
	})
}

var ceiling = Scene{"ceiling", `
  put: {writes: {record: row, id: args.id}, ceiling: 1s}
`, func(s *stage) {
	s.call("timed_out ceiling", "put", `{"id":"A","then":"hang"}`, s.read("A"))
	s.call("refused record_in_doubt", "put", `{"id":"A"}`)
	s.shop.release <- struct{}{}
	s.awaitSettlement()
	s.call("refused missing_evidence", "put", `{"id":"A"}`)
}}

// The operator of this scene acts through a second gate.
var revocation = Scene{"revocation", plainPut, func(s *stage) {
	approver := s.open().Operator("approver")
	for _, letFinish := range []bool{true, false} {
		end := s.start("put", `{"id":"A","then":"hang"}`, s.read("A"))
		s.received(`put {"id":"A","then":"hang"}`)
		s.call("refused record_busy", "put", `{"id":"A"}`)
		_, err := approver.Revoke("agent", "clerk", letFinish)
		s.must(err)
		s.call("refused role_missing", "put", `{"id":"B"}`)
		if letFinish {
			s.shop.release <- struct{}{}
			end(done)
		} else {
			end("aborted revoked")
			s.eventually("the tool is signalled", func() bool { return len(s.shop.signalled) > 0 })
			s.shop.release <- struct{}{}
			s.awaitSettlement()
		}
		s.must(approver.Grant("agent", "clerk"))
	}
}}

var compensation = Scene{"compensation", `
  put: {writes: {record: row, id: args.id}, compensate: {tool: undo, args: {refund: result.id}}}
`, func(s *stage) {
	first := s.call(done, "put", `{"id":"A"}`, s.read("A")).Call
	s.call(done, "put", `{"id":"A"}`, s.read("A"))
	s.check(s.approver.Compensate(s.ctx, first, false) != nil, "a record that was written again was compensated without force")
	s.must(s.approver.Compensate(s.ctx, first, true))
	s.check(s.approver.Compensate(s.ctx, first, true) != nil, "a call was compensated twice")
	s.received(`put {"id":"A"}`, `put {"id":"A"}`, `undo {"refund":"R1"}`)
}}

var workflow = Scene{"workflow", `
  put: {writes: {record: row, id: args.id}}
mode: receipts
workflow:
  start: new
  steps: [{from: new, tool: get, to: informed}, {from: informed, tool: put, to: over}]
  never: [{tool: put, after: put}]
`, func(s *stage) {
	s.call("refused workflow", "put", `{"id":"A"}`)
	s.call(done, "get", `{"id":"A"}`)
	s.call("refused missing_evidence", "put", `{"id":"B"}`)
	s.call(done, "put", `{"id":"A"}`)
	s.call("refused workflow", "put", `{"id":"A"}`)
}}

var retries = Scene{"retries", `
  put: {writes: []}
`, func(s *stage) {
	const hanging = `{"then":"hang"}`
	end := s.start("put", hanging)
	s.received("put " + hanging)
	_, err := s.approver.Halt()
	s.must(err)
	first := end("aborted halted").Call
	s.must(s.approver.Resume())
	s.call("refused record_in_doubt", "put", hanging)
	s.shop.release <- struct{}{}
	s.awaitSettlement()

	s.run = s.open().Run(gate.Caller{Person: "requester"})
	retry := s.call(done, "put", hanging)
	s.check(retry.Call == first && retry.Duplicate != "", "the retry was reported as %+v", retry)
	s.received()
	s.shop.release <- struct{}{}
	s.call(done, "put", hanging)
	s.received("put " + hanging)
}}

var shadow = Scene{"shadow mode", plainPut + "enforce: false\n", func(s *stage) {
	s.call("executed missing_evidence", "put", `{"id":"A"}`)
	_, err := s.approver.Disable("put")
	s.must(err)
	s.call("refused tool_disabled", "put", `{"id":"A"}`)
	s.received(`put {"id":"A"}`)
}}

// A rule must see the record as its own read found it, however long ago and in whichever process.
var recall = Scene{"recall", `
  put: {writes: {record: row, id: args.id}, require: row.id == args.id}
`, func(s *stage) {
	a := s.read("A")
	for range 256 { // enough to take every place among the recent reads
		s.read("B")
	}
	s.call(done, "put", `{"id":"A"}`, a)
	b := s.read("B")
	s.run = s.open().Run(gate.Caller{Name: "main"})
	s.call(done, "put", `{"id":"B"}`, b)
}}

var restart = Scene{"restart", plainPut, func(s *stage) {
	a := s.read("A")
	_, err := s.approver.Halt()
	s.must(err)
	for range 510 { // enough events for a snapshot
		_, _, err := s.run.Call(s.ctx, "wipe", nil)
		s.check(err != nil, "a halted gate let a call through")
	}
	s.must(s.gates[0].Close())
	g := s.open()
	s.run = g.Run(gate.Caller{Name: "main"})
	s.call("refused halted", "put", `{"id":"A"}`, a)
	s.must(g.Operator("approver").Resume())
	s.call(done, "put", `{"id":"A"}`, a)
}}

var tampering = Scene{"tampering", plainPut, func(s *stage) {
	s.call("refused missing_evidence", "put", `{"id":"A"}`)
	s.must(s.gates[0].Close())
	name := filepath.Join(s.config.StateDir, "ledger.db")
	file, err := os.ReadFile(name)
	s.must(err)
	s.must(os.WriteFile(name, bytes.ReplaceAll(file, []byte(`"tool":"put"`), []byte(`"tool":"get"`)), 0o600))
	g, err := gate.Open(s.config)
	if err == nil {
		s.must(g.Close())
	}
	s.check(err != nil && strings.Contains(err.Error(), "edited"), "opening an edited ledger gave %v", err)
	s.must(os.WriteFile(name, file, 0o600))
}}
