package engine_test

import (
	"strings"
	"testing"
)

const repeating = shop + `  save:
    writes: {record: row, id: args.id, recheck: {tool: get, args: {id: args.id}}}
    require: [{rule: row.open, else: It is closed.}]
    idempotent: true
`

// doubted leaves a write in doubt, and returns its arguments.
func (r *rig) doubted() string {
	args := r.read(`,"open":true`)
	first := r.start("save", args)
	r.answer(`{"id":"A","v":1,"open":true}`)
	r.fail("connection reset by peer")
	first.ends("failed unknown")
	r.forget()
	return args
}

func TestAContinuationIsRecheckedAgainstItsFirstCallsRead(t *testing.T) {
	onRig(t, repeating, func(r *rig) {
		again := r.start("save", r.doubted())
		r.answer(`{"id":"A","v":1,"open":true}`)
		r.answer("saved")
		again.ends(done)
	})
	onRig(t, repeating, func(r *rig) {
		again := r.start("save", r.doubted())
		r.answer(`{"id":"A","v":2,"open":true}`)
		r.has(again.ends("refused record_in_doubt").Refusal, "settle")
		r.targetHeard(`get {"id":"A"} of its own`)
	})
}

func TestAContinuationMeetsThePresentRequirements(t *testing.T) {
	onRig(t, repeating, func(r *rig) {
		args := r.doubted()
		r.ok(r.Reload(r.policy(strings.Replace(repeating, "rule: row.open", "rule: '!row.open'", 1))))
		r.has(r.start("save", args).ends("refused requirement_failed").Refusal, "It is closed.")
	})
}
