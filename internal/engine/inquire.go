package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/probe"
	"github.com/interlock-gate/interlock/internal/value"
)

// ProbeInvocation stands in the ledger where a probe has no client's id.
const ProbeInvocation = `{"gate":"probe"}`

// longestInquiry is how long an answer is held back for the questions about it.
const longestInquiry = 10 * time.Second

// An inquiry asks a server what the policy leaves open about one answer of a read.
// Package probe decides what to ask. Each question is a recorded call of that same read.
type inquiry struct {
	engine *Engine
	call   core.CallID
	// of is the call that the answer belongs to, and read the read that gave it: the call itself, or its recheck.
	of   Request
	read *facts.Call
	now  core.Time
}

// complete adds to an answer what asking shows. earlier is the record as it was read before, if this is a recheck.
func (q inquiry) complete(ctx context.Context, server string, reads []*policy.Read, a facts.Answer, earlier *facts.Sibling) facts.Answer {
	digested := slices.ContainsFunc(reads, func(r *policy.Read) bool { return r.Version == nil })
	if q.read.Tool.Effect || q.read.Statement != nil || a.Lost || a.Known != "" && a.Known != core.ReplyStopped {
		return a
	}
	if !digested && earlier == nil && !slices.ContainsFunc(reads, (*policy.Read).TrustsArguments) {
		return a
	}
	// One caller's credentials may see what another's do not, and what a harness reports must teach nothing to others.
	o := q.read.Origin
	reader := q.engine.memory.Reader(fmt.Sprintf("%q %q %q %q %t", server, q.read.Tool.ID(), o.Principal, o.Person, q.of.Reported))
	reply := q.reply(a)
	ask := func(args map[string]any, pause time.Duration) (probe.Reply, bool) { return q.ask(ctx, args, pause) }
	a.Senses = map[*policy.Read]facts.Sense{}
	isRecord := !reply.Failed
	for _, r := range reads {
		if r.TrustsArguments() {
			a.Senses[r] = reader.Sense(q.question(r), reply, ask)
			isRecord = isRecord && a.Senses[r] != facts.Absent
		}
	}
	switch {
	case isRecord && earlier != nil:
		a.Noise = reader.NoiseSince(earlier.Content.Tree(), q.read.Args(), reply, ask)
	case isRecord && digested:
		a.Noise = reader.Noise(q.read.Args(), reply, ask)
	}
	return a
}

func (q inquiry) question(r *policy.Read) probe.Question {
	if r.Each != nil { // no one argument names a record
		return probe.Question{Unaskable: true}
	}
	return probe.NewQuestion(string(q.read.Tool.ID()), q.read.Args(), r.ID.Inputs)
}

func (q inquiry) reply(a facts.Answer) probe.Reply {
	return probe.Reply{Failed: q.read.Failed(q.now, a), Tree: a.Tree()}
}

func (q inquiry) ask(ctx context.Context, args map[string]any, pause time.Duration) (probe.Reply, bool) {
	select {
	case <-ctx.Done():
		return probe.Reply{}, false
	case <-time.After(pause):
	}
	a, ok := q.probe(ctx, value.Append(nil, args))
	return q.reply(a), ok
}

// probe makes a read for the gate's own information, on behalf of a call. It is not ok if the target gave no answer.
func (q inquiry) probe(ctx context.Context, args value.Raw) (a facts.Answer, ok bool) {
	e, read := q.engine, q.read
	req := Request{Request: read.Request, Target: q.of.Target, Trace: q.of.Trace, own: true, parent: q.call}
	req.Args = args
	req.Parent = read
	req.Origin.Invocation = ProbeInvocation
	req.Probe = true
	req.Retry = false
	req.Impatient = false
	if facts.Parse(e.Policy(), req.Request, e.mac).Tool != read.Tool { // another case, or another policy, might write
		return a, false
	}
	result := e.Call(ctx, req)
	if result.Answer == nil {
		return a, false
	}
	a = result.Answer.Read(true)
	return a, a.Known == "" || a.Known == core.ReplyStopped
}

// patience returns a context for the questions about a call. It ends halfway to the call's deadline at the latest,
// so that a server which hangs on a made-up id does not cost the agent its answer.
func (c *activeCall) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, min(time.Until(c.deadline)/2, longestInquiry))
}
