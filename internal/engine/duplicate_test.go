package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
)

const (
	mail = `{"to":"ann"}`
	// noticed is time enough for a duplicate to see how its first call ended, and whether that was delivered.
	noticed = 2 * time.Second
)

func forwards(req *engine.Request) { req.Forwards = true }

// replays wants the result of the first call, which held this text, in place of one of the call's own.
func (p pending) replays(first core.CallID, text string) engine.Result {
	p.Helper()
	p.sleep(noticed)
	result := p.ends(done)
	p.is(fmt.Sprint(result.Call, result.Duplicate != 0, result.Answer.Read(true).Text), fmt.Sprint(first, true, text))
	p.has(result.Notice, "Nothing was sent again")
	return result
}

func TestAnIdenticalCallWaitsForTheFirstAndGetsItsResult(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		first := r.start("send", mail)
		second := r.start("send", `{ "to": "ann" }`, func(req *engine.Request) { req.Origin.Run = "other" })
		second.waits()
		r.answer("sent")
		second.replays(first.ends(done).Call, "sent")
		r.targetHeard("send " + mail)

		r.call("send", mail, "sent again")
		r.targetHeard("send " + mail)
	})
}

func TestACallThatCameBeforeTheResultIsARetryHoweverLateItIsDecided(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		first := r.start("send", mail, forwards)
		r.routing = append(r.routing, func() { time.Sleep(time.Second) })
		second := r.start("send", mail)
		r.sleep(10 * time.Millisecond)
		r.answer("sent")
		result := first.ends(done)
		result.Delivered()
		second.replays(result.Call, "sent")
		r.targetHeard("send " + mail)
	})
}

func TestOnlyTheSameEffectOfOneCallerIsADuplicate(t *testing.T) {
	const tools = shop + "  tick: {writes: [], repeatable: true}\n"
	same := func(*engine.Request) {}
	for name, c := range map[string]struct {
		tool   core.ToolID
		change func(*engine.Request)
	}{
		"other arguments":   {"send", func(req *engine.Request) { req.Args = []byte(`{"to":"bob"}`) }},
		"another principal": {"send", func(req *engine.Request) { req.Origin.Principal = "other" }},
		"another person":    {"send", func(req *engine.Request) { req.Origin.Person = "other" }},
		"a read":            {"get", same},
		"a repeatable call": {"tick", same},
	} {
		onRig(t, tools, func(r *rig) {
			r.start(c.tool, mail)
			r.start(c.tool, mail, c.change)
			if sent := r.take(&r.asked); len(sent) != 2 {
				t.Errorf("%s: the target heard %q", name, sent)
			}
		})
	}
}

func TestALateResultIsKeptForTheRetryOnAnyGate(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		first := r.start("send", mail)
		r.sleep(10 * time.Second)
		id := first.ends("timed_out ceiling").Call
		r.start("send", mail).ends("refused record_in_doubt")
		r.answer("sent")
		r.ok(r.Close())

		next := newRig(r.T, r.dir, shop)
		next.sleep(time.Hour)
		next.start("send", mail).replays(id, "sent")
		next.targetHeard()
		next.call("send", mail, "sent again")
	})
}

func TestAResultCountsAsToldOnlyOnceItIsDelivered(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		first := r.start("send", mail, forwards)
		r.answer("sent")
		id := first.ends(done).Call
		r.forget()
		for range 2 { // neither answer gets through
			r.sleep(time.Minute)
			r.start("send", mail, forwards).replays(id, "sent")
		}
		r.start("send", mail, forwards).replays(id, "sent").Delivered()
		r.targetHeard()
		r.call("send", mail, "sent again")
	})
}

func TestASecondCallMayOvertakeTheWordOfADelivery(t *testing.T) {
	for delivered, want := range map[bool][]string{true: {"send " + mail}, false: nil} {
		onRig(t, shop, func(r *rig) {
			first := r.start("send", mail, forwards)
			r.answer("sent")
			result := first.ends(done)
			r.forget()
			second := r.start("send", mail)
			r.sleep(999 * time.Millisecond)
			second.waits()
			if delivered {
				result.Delivered()
			}
			r.sleep(time.Second)
			r.targetHeard(want...)
			if !delivered {
				second.replays(result.Call, "sent")
			}
		})
	}
}

func TestADuplicateSharesTheFateOfTheFirstCall(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		first, second := r.start("send", mail), r.start("send", mail)
		r.fail("mailbox full")
		r.has(first.ends("failed unknown").Notice, "unproved")
		r.sleep(noticed)
		result := second.ends("failed unknown")
		r.is(fmt.Sprint(result.Answer.Read(true).Failed, " ", result.Answer.Read(true).Text), "true mailbox full")
		r.has(result.Notice, "unproved")

		first, second = r.start("send", mail), r.start("send", mail)
		r.fail("upstream timed out")
		r.has(first.ends("failed unknown").Notice, "It is unknown whether")
		r.sleep(noticed)
		second.ends("refused record_in_doubt")
		r.targetHeard("send "+mail, "send "+mail)
	})
}

func TestADuplicateWhoseCallerLeavesTellsNobody(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		first, second := r.start("send", mail, forwards), r.start("send", mail)
		second.leave(errors.New("gone"))
		second.ends("refused duplicate")
		r.answer("sent")
		id := first.ends(done).Call
		r.sleep(time.Minute)
		r.start("send", mail).replays(id, "sent")
	})
}

func TestACallerThatRunsItsOwnToolsIsToldTheFirstResult(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		first := r.start("send", mail)
		second := r.start("send", mail, func(req *engine.Request) { req.Reported = true })
		r.answer("sent as m1")
		first.ends(done)
		r.sleep(noticed)
		r.has(second.ends("refused duplicate").Refusal, "sent as m1")
	})
}

func TestAResultThatIsNotKeptStillStopsItsRetry(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		wait time.Duration
	}{"too large": {strings.Repeat("x", 2<<20+1), time.Minute}, "too old": {"sent", time.Hour}} {
		onRig(t, shop, func(r *rig) {
			first := r.start("send", mail, forwards)
			r.answer(c.text)
			first.ends(done)
			r.forget()
			r.sleep(c.wait)
			if said := r.start("send", mail).ends("refused duplicate").Refusal; !strings.Contains(said, "has taken effect") {
				t.Errorf("%s: the retry was told %q", name, said)
			}
			r.targetHeard()
		})
	}
}
