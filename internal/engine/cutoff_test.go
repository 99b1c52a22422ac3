package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
)

func TestASilentServerIsCutOffAndTriedAgain(t *testing.T) {
	const text = "name: p\nceiling: 1s\nlate: 0s\ncut_off_after: 2\ntools:\n  pay: {writes: []}\n  mail: {writes: []}\n" +
		"  far: {writes: []}\n  look: {reads: {record: row, id: result.id}}"
	onRig(t, text, func(r *rig) {
		for tool, server := range map[core.ToolID]string{"pay": "a", "mail": "a", "look": "a", "far": "b"} {
			r.route(tool, facts.Route{Server: server})
		}
		n := 0
		start := func(tool core.ToolID, changes ...func(*engine.Request)) pending {
			n++
			return r.start(tool, fmt.Sprintf(`{"n":%d}`, n), changes...)
		}
		unanswered := func(tool core.ToolID) {
			p := start(tool)
			r.sleep(time.Second)
			p.ends("timed_out ceiling")
			r.respond(engine.Lost(core.ReplyDoubt, "gone"))
		}
		answered := func(tool core.ToolID, changes ...func(*engine.Request)) {
			p := start(tool, changes...)
			r.answer(`{"id":1}`)
			p.ends("executed executed")
		}
		unanswered("pay")
		answered("pay")
		unanswered("pay")
		unanswered("look")
		r.logHas()
		unanswered("mail")
		r.logHas("cut off")
		r.has(start("pay").ends("refused upstream").Refusal, "Its last 2 writes had no answer, so the next is tried in 2 s")
		answered("look")
		answered("far")
		answered("pay", func(req *engine.Request) { req.Origin.Principal = "other" })
		for _, pause := range []time.Duration{2, 4, 8, 16, 32, 64, 64} {
			r.sleep(pause*time.Second - time.Millisecond)
			start("pay").ends("refused upstream")
			r.sleep(time.Millisecond)
			trial := start("pay")
			start("pay").ends("refused upstream")
			r.respond(engine.Lost(core.ReplyDoubt, "gone"))
			trial.ends("failed upstream")
		}
		r.logHas()
		r.sleep(64 * time.Second)
		answered("pay")
		unanswered("pay")
		answered("mail")
	})
}

func TestWhatCountsTowardsACutOff(t *testing.T) {
	lost := func(reply core.Reply) func(pending) {
		return func(p pending) { p.respond(engine.Lost(reply, "gone")) }
	}
	for _, c := range []struct {
		after int
		end   func(pending)
		cut   bool
	}{
		{1, lost(core.ReplyDoubt), true},
		{0, lost(core.ReplyDoubt), false},
		{1, lost(core.ReplyStopped), false},
		{1, func(p pending) { p.leave(nil) }, false},
	} {
		onRig(t, fmt.Sprintf("cut_off_after: %d%s  mail: {writes: []}", c.after, shop), func(r *rig) {
			c.end(r.start("send", "{}"))
			r.start("mail", "{}").waits()
			r.start("send", "{}", func(req *engine.Request) { req.Origin.Principal = "other" }).waits()
			if p := r.start("send", `{"n":2}`); c.cut {
				p.ends("refused upstream")
			} else {
				p.waits()
			}
		})
	}
}

func TestANearLimitIsListed(t *testing.T) {
	onRig(t, "shares: {calls: 1}"+shop, func(r *rig) {
		r.is(fmt.Sprint(r.Pressures()), "[]")
		r.start("send", "{}")
		r.is(fmt.Sprint(r.Pressures()), "[{calls agent 1 1}]")
	})
}
