package linear

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate"
)

const (
	clients   = 8
	operators = 2
	turns     = 4 // calls by each client
	// never is the return time of an operation whose end nobody sees.
	never = math.MaxInt64
)

// A history is one race. It has a principal, runs and records of its own, so
// that histories can follow each other on one ledger.
type history struct {
	ctx     context.Context
	name    string
	tickets *atomic.Int64
	clock   atomic.Int64
	sent    func()
	// crowded says that the neighbour was refused for its share.
	crowded bool

	mu      sync.Mutex
	ops     []porcupine.Operation
	handles []held
	faults  []error
}

// held is a handle, as the agent has it and as the model names it.
type held struct {
	token, record, run string
	from               core.CallID
}

// An actor is a client or an operator. It does one thing at a time.
type actor struct {
	*history
	*rand.Rand
	id   int
	link *link
}

func (h *history) record(client int, op operation, from, to int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ops = append(h.ops, porcupine.Operation{ClientId: client, Input: op, Call: from, Return: to})
}

// noteDeath adds the moment at which a killed node was first seen to be dead. A request that it lost took
// effect before then or never, and saying so keeps the search from trying it at every later place.
func (h *history) noteDeath() {
	death := int64(never)
	for _, o := range h.ops {
		if o.Input.(operation).lostWithNode() {
			death = min(death, o.Return)
		}
	}
	if death != never {
		h.record(2*clients+operators, operation{cmd: core.Command{Op: opDeath}}, death, death)
	}
}

// ask sends a request and waits for the next response on its ticket.
func (a actor) ask(r *request) (got response, from, to int64) {
	if r.Ticket == 0 {
		r.Ticket = core.CallID(a.tickets.Add(1))
	}
	from = a.clock.Add(1)
	a.link.send(*r)
	a.sent()
	got = a.link.await(a.ctx, r.Ticket)
	if got.Started && r.Op == core.OpAnswer || got.Failure != "" {
		a.mu.Lock()
		a.faults = append(a.faults, errors.New(cmp.Or(got.Failure, "a tool function ran twice")))
		a.mu.Unlock()
	}
	return got, from, a.clock.Add(1)
}

func (a actor) dawdle() {
	if a.IntN(3) == 0 {
		time.Sleep(time.Duration(a.IntN(400)) * time.Microsecond)
	}
}

// act reports whether the node is still there.
func (a actor) act(r request, about core.CallID) bool {
	r.Principal = a.name
	got, from, to := a.ask(&r)
	cmd := core.Command{
		Op: r.Op, Call: about, By: "boss", Role: "sender", LetFinish: r.LetFinish, Target: r.Target,
		Origin: core.Origin{Principal: core.Principal(a.name), Tool: core.ToolID(r.Tool)},
	}
	a.record(a.id, operation{cmd: cmd, got: got}, from, to)
	return !got.Lost
}

// operate has an operator take something away and give it back, at a random moment.
func (a actor) operate() {
	pairs := [][2]core.Op{
		{core.OpHalt, core.OpResume}, {core.OpRevoke, core.OpGrant}, {core.OpRevoke, core.OpGrant}, {core.OpDisable, core.OpEnable},
	}
	time.Sleep(time.Duration(a.IntN(8000)) * time.Microsecond)
	r := request{Tool: "put", LetFinish: a.IntN(3) == 0}
	for _, r.Op = range pairs[a.IntN(len(pairs))] {
		if !a.act(r, 0) {
			return
		}
		a.dawdle()
	}
}

// serveAsClient has a client make reads and writes, mostly on handles that it was given.
func (a actor) serveAsClient() {
	for turn := range turns {
		r := request{
			Op: core.OpAttempt, Principal: a.name, Run: []string{"one", "two"}[a.id%2],
			Tool: "get", Record: a.name + []string{"A", "B"}[a.IntN(2)],
		}
		var cited held
		switch n := a.IntN(8); {
		case turn == 0 || n < 2:
		case n < 4:
			r.Tool, r.Record = "pay", a.name
		default:
			r.Tool, cited = "put", a.pickHandle(r.Run)
			if cited.token != "" && a.IntN(8) > 0 {
				r.Record = cited.record
			}
			if cited.token != "" {
				r.Evidence = []string{cited.token}
			}
		}
		if !a.call(r, cited.from) {
			return
		}
	}
}

// pickHandle mostly returns the run's newest handle, at times any, and at times a forged one.
func (a actor) pickHandle(run string) (h held) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, other := range a.handles {
		if other.run == run {
			h = other
		}
	}
	switch n := a.IntN(10); {
	case h.token == "":
	case n == 0:
		h = a.handles[a.IntN(len(a.handles))]
	case n == 1:
		middle, letter := len(h.token)-5, "a"
		if h.token[middle] == 'a' {
			letter = "b"
		}
		h.token = h.token[:middle] + letter + h.token[middle+1:]
		h.from = 0
	}
	return h
}

// call records a call as up to three operations: its entry, which is over once
// its tool starts; its tool's answer; and the caller's learning of an abort.
func (a actor) call(r request, cites core.CallID) bool {
	entry, from, to := a.ask(&r)
	end, ended := entry, to
	answer := core.Command{Op: core.OpAnswer, Call: r.Ticket, Reply: core.ReplyStopped}
	if entry.Started {
		a.dawdle()
		reply := a.reply(r)
		var replied int64
		end, replied, ended = a.ask(&reply)
		answer = answerOf(r, reply)
		if aborted(end) {
			a.record(clients+operators+a.id, operation{cmd: answer, got: response{Lost: true}, late: true}, replied, never)
		} else {
			a.record(a.id, operation{cmd: answer, got: end}, replied, ended)
		}
	} else if aborted(end) { // if the gate never sent it, the gate says so itself
		a.record(clients+operators+a.id, operation{cmd: answer, got: response{Lost: true}, late: true}, from, never)
	}
	entry.Report = end.Report
	a.record(a.id, operation{cmd: attemptOf(r, cites), got: entry}, from, to)
	if aborted(end) {
		a.record(a.id, operation{cmd: core.Command{Call: r.Ticket}, got: end}, from, ended)
	}
	return !end.Lost && a.followUp(r, end.Report)
}

func aborted(r response) bool { return r.Report.Outcome == string(core.OutcomeAborted) }

func (a actor) reply(r request) request {
	reply := request{Ticket: r.Ticket, Op: core.OpAnswer, Reply: core.ReplyExecuted}
	switch n := a.IntN(12); {
	case r.Tool == "get":
		reply.Version = []string{"", "2", "1"}[min(n, 2)]
	case n < 5:
		reply.Reply = []core.Reply{core.ReplyError, core.ReplyDoubt, core.ReplyDoubt, core.ReplyStopped, core.ReplyStopped}[n]
	}
	return reply
}

// followUp keeps a call's handles, and approves or settles the call if it needs that.
func (a actor) followUp(r request, report gate.Report) bool {
	a.mu.Lock()
	for _, e := range report.Evidence {
		a.handles = append(a.handles, held{e.Handle, e.ID, r.Run, r.Ticket})
	}
	a.mu.Unlock()
	switch {
	case report.Reason == string(core.ReasonApproval):
		return a.act(request{Op: core.OpApprove, Call: report.Call}, r.Ticket)
	case report.Target == string(core.TargetUnknown) && r.Tool != "get":
		a.dawdle()
		target := []core.Target{core.TargetExecuted, core.TargetStopped}[a.IntN(2)]
		return a.act(request{Op: core.OpSettle, Call: report.Call, Target: target}, r.Ticket)
	}
	return true
}
