package runs

import (
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate/internal/engine"
	"github.com/interlock-gate/interlock/gate/internal/policy"
)

// lookahead is how much of a file is read while waiting for a call's answer.
const lookahead = 8 << 20

// A queue holds events back until the calls among them are answered, since
// only its answer tells that a call was refused and never happened.
type queue struct {
	events []Event
	waited int // bytes read since the first event was held
}

func (q *queue) add(e Event) { q.events = append(q.events, e) }

// answer records a call's result, without what a live gate added to it.
func (q *queue) answer(c *Call, a policy.Plain, at core.Time) {
	if c.Gate == nil {
		c.Gate = refusal(a.Said)
	}
	if c.Gate == nil || c.Gate.Reason == "" || c.Gate.Shadow {
		a.Said = withoutNotice(a.Said)
	}
	c.Answer, c.decided = a, true
	q.add(Event{Kind: Answered, Run: c.run, Time: at, Call: c})
}

func (q *queue) lose(c *Call, at core.Time) {
	if !c.decided {
		c.decided = true
		q.add(Event{Kind: Lost, Run: c.run, Time: at, Call: c})
	}
}

// release hands over what is ready, after size more bytes were read.
func (q *queue) release(sink Sink, size int) {
	q.waited += size
	for len(q.events) > 0 {
		e := q.events[0]
		if e.Kind == Called && !e.Call.decided && q.waited <= lookahead {
			return
		}
		q.events[0], q.events = Event{}, q.events[1:]
		sink.Event(e)
	}
	q.waited = 0
}

func (q *queue) flush(sink Sink) { q.release(sink, lookahead+1) }

// refusal recognises a gate's refusal by its text, for recordings that drop _meta.
func refusal(text string) *engine.Report {
	code, _, _ := strings.Cut(text[:min(len(text), 24)], ": ")
	switch code {
	case "policy_rejection", "handle_unresolved", "invalid_state", "approval_pending":
		return &engine.Report{Outcome: core.OutcomeRefused, Target: core.TargetNotSent, Code: code}
	}
	return nil
}

// withoutNotice drops the last lines in which a gate shows a model its handles.
func withoutNotice(text string) string {
	const mark = "\ninterlock: "
	if at := strings.Index(text, mark); at >= 0 && strings.Count(text[at:], "\n") == strings.Count(text[at:], mark) {
		return text[:at]
	}
	return text
}
