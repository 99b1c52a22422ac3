package timed

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate"
)

// A client makes one call at a time, and is its own operator.
type client struct {
	*world
	*rand.Rand
	history string
	handle  *held
}

// held is a handle, as the agent has it and as the model names it.
type held struct {
	token, record string
	from          core.CallID
}

// pause is mostly none, and at times falls short of a deadline, on it or past it.
func (c *client) pause() time.Duration {
	return []time.Duration{0, 0, 0, 0, time.Second, time.Second, ceiling, handleTTL, longestDelay}[c.IntN(9)]
}

// play makes calls with random delays, and settles or compensates some of them.
func (c *client) play() {
	for range turns {
		time.Sleep(c.pause())
		p := c.newPlan()
		p.delay = c.pause()
		p.recheckDelay = c.pause()
		p.undoDelay = c.pause()
		p.declines = c.IntN(6) == 0
		p.outsider = c.IntN(8) == 0
		switch report := c.call(p); {
		case p.attempt.Origin.Tool == "get":
		case report.Target == string(core.TargetUnknown) && c.IntN(2) == 0:
			time.Sleep(c.pause())
			c.settle(p, report.Call)
		case p.attempt.Origin.Tool == "book" && report.Outcome != string(core.OutcomeRefused):
			time.Sleep(c.pause())
			c.compensate(p, report.Call)
		}
	}
}

// call makes a read, or a write if the client has a handle, and records what it sees.
func (c *client) call(p *plan) gate.Report {
	tool := "get"
	cited := held{record: c.history + []string{"A", "B", "C"}[c.IntN(3)]}
	evidence := ""
	if c.handle != nil {
		tool = []string{"put", "book", "book"}[c.IntN(3)]
		cited = *c.handle
		evidence = fmt.Sprintf(`,"evidence":[%q]`, c.handle.token)
	}
	p.attempt = core.Command{
		Op: core.OpAttempt, Call: p.ticket, Origin: core.Origin{Tool: core.ToolID(tool)},
		Facts: factsOf(tool, cited.record, p.ticket, cited.from),
	}
	c.causes(p.attempt)
	args := fmt.Appendf(nil, `{"id":%q,"ticket":%d%s}`, cited.record, p.ticket, evidence)
	_, report, _ := c.gate.Run(gate.Caller{Name: c.history}).Call(context.Background(), tool, args) // the report says it all
	c.sees(sight{p.ticket, ending(report.Outcome, report.Target, report.Reason), len(report.Evidence)})
	if len(report.Evidence) > 0 {
		c.handle = &held{report.Evidence[0].Handle, cited.record, p.ticket}
	} else if c.IntN(5) > 0 {
		c.handle = nil
	}
	return report
}

func reasonOf(err error) string {
	if denied, ok := errors.AsType[*gate.Error](err); ok {
		return denied.Reason
	}
	return err.Error()
}

// The operator may be wrong, so a late answer may contradict it.
func (c *client) settle(p *plan, call string) {
	target := []core.Target{core.TargetExecuted, core.TargetStopped}[c.IntN(2)]
	news := "settlement"
	c.causes(core.Command{Op: core.OpSettle, Call: p.ticket, Target: target, By: "boss"})
	if err := c.gate.Operator("boss").Settle(call, string(target), "looked"); err != nil {
		news += " " + reasonOf(err)
	}
	c.sees(sight{call: p.ticket, news: news})
}

// compensate has a call compensated, and records the result.
func (c *client) compensate(p *plan, call string) {
	force := c.IntN(2) == 0
	result := string(core.ResultAcknowledged)
	from := c.stamp()
	asked := c.now()
	c.causes(core.Command{Op: core.OpCompensate, Call: p.ticket, Force: force, By: "boss", Wait: core.Span(time.Hour.Milliseconds())})
	if err := c.gate.Operator("boss").Compensate(context.Background(), call, force); err != nil {
		result = reasonOf(err)
	}
	select {
	case <-p.undone:
	default: // if the gate claimed it, that was at some time since, and it was not sent
		c.record(operation{cmd: p.claim(asked)}, from, c.stamp())
	}
	c.sees(sight{call: p.ticket, news: "compensation " + result})
}
