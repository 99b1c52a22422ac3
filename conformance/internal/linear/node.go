package linear

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate"
	"github.com/interlock-gate/interlock/trace"
)

// The spans are long, so that no history depends on the clock.
const policy = `
version: 1
name: race
ceiling: 1h
handle_ttl: 1h
wait: 0s
cut_off_after: 0 # the model knows the rules, and a cut-off is none
shares: {doubts: 64}
roles: {approver: [boss]}
tools:
  get:
    reads: {record: row, id: result.id, version: result.version}
    mask_after_empty: 2
  put:
    roles: [sender]
    writes: {record: row, id: args.id}
    limits: [{max: 3, per: principal}]
    repeatable: true # a duplicate would wait for its first call, and so be no single operation
  noise: {writes: []}
  pay:
    roles: [sender]
    writes: []
    approve: {by: approver}
    repeatable: true
`

const opNoise core.Op = "noise"

// A request asks a node for a call, an operator's act, or a tool's reply.
type request struct {
	Ticket         core.CallID
	Op             core.Op
	Principal, Run string
	Tool, Record   string
	Evidence       []string
	Call           string // the gate's name for the call that an act is about
	LetFinish      bool
	Target         core.Target
	Reply          core.Reply
	Version        string // empty: the read finds nothing
}

// A response says that a tool function has started, or how a request ended.
type response struct {
	Ticket  core.CallID
	Started bool
	Report  gate.Report
	Stopped int    // calls that an act stopped
	Denied  string // why an act was refused
	Failure string
	// Lost says that the node died, and the request may or may not have taken effect.
	Lost bool
}

// A node is a real gate whose tools do as they are told.
type node struct {
	gate    *gate.Gate
	respond func(response)
	replies sync.Map // for each ticket, a channel of one request
}

type row struct {
	ID      string `json:"id,omitempty"`
	Version string `json:"version,omitempty"`
}

type ticketKey struct{}

// openNode opens a real gate, whose tools answer when they are told to.
func openNode(at trace.Location, respond func(response)) (*node, error) {
	g, err := gate.Open(gate.Config{Policy: []byte(policy), StateDir: at.Dir, Postgres: at.Postgres, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	n := &node{gate: g, respond: respond}
	for _, name := range []string{"get", "put", "pay"} {
		gate.Wrap(g, name, n.tool)
	}
	gate.Wrap(g, "noise", func(context.Context, row) (row, error) { return row{}, context.DeadlineExceeded })
	return n, nil
}

// neighbour is a principal outside the histories, whose calls must not show in them.
const neighbour = "neighbour"

// noise makes writes that are left in doubt, until the neighbour is refused.
func (n *node) noise() (last gate.Report) {
	run := n.gate.Run(gate.Caller{Principal: neighbour, Name: "noise"})
	for last.Outcome != string(core.OutcomeRefused) {
		_, last, _ = run.Call(context.Background(), "noise", fmt.Appendf(nil, `{"id":%q}`, rand.Text()))
	}
	return last
}

func (n *node) replyTo(ticket core.CallID) chan request {
	c, _ := n.replies.LoadOrStore(ticket, make(chan request, 1))
	return c.(chan request)
}

// tool is each of the gate's tools. It tells the actor that it has started, and waits for the reply to give.
func (n *node) tool(ctx context.Context, in row) (row, error) {
	ticket := ctx.Value(ticketKey{}).(core.CallID)
	n.respond(response{Ticket: ticket, Started: true})
	select {
	case <-ctx.Done():
		return row{}, ctx.Err()
	case r := <-n.replyTo(ticket):
		switch {
		case r.Reply == core.ReplyStopped:
			return row{}, gate.ErrStopped
		case r.Reply == core.ReplyDoubt:
			return row{}, context.DeadlineExceeded
		case r.Reply == core.ReplyError:
			return row{}, errors.New("it broke")
		case r.Version == "":
			return row{}, nil
		}
		return row{in.ID, r.Version}, nil
	}
}

// serve carries out one actor's request on the gate.
func (n *node) serve(r request) {
	if r.Op == core.OpAnswer {
		n.replyTo(r.Ticket) <- r
		return
	}
	out := response{Ticket: r.Ticket}
	var stopped []gate.Call
	var err error
	switch boss := n.gate.Operator("boss"); r.Op {
	case core.OpAttempt:
		out.Report = n.call(r)
	case opNoise:
		out.Report = n.noise()
	case core.OpHalt:
		stopped, err = boss.Halt()
	case core.OpResume:
		err = boss.Resume()
	case core.OpRevoke:
		stopped, err = boss.Revoke(r.Principal, "sender", r.LetFinish)
	case core.OpGrant:
		err = boss.Grant(r.Principal, "sender")
	case core.OpDisable:
		stopped, err = boss.Disable(r.Tool)
	case core.OpEnable:
		err = boss.Enable(r.Tool)
	case core.OpApprove:
		err = boss.Approve(r.Call)
	default:
		err = boss.Settle(r.Call, string(r.Target), "looked")
	}
	if denied, ok := errors.AsType[*gate.Error](err); ok {
		out.Denied = denied.Reason
	} else if err != nil {
		out.Failure = err.Error()
	}
	out.Stopped = len(slices.DeleteFunc(stopped, func(c gate.Call) bool { return c.Principal == neighbour }))
	n.respond(out)
}

func (n *node) call(r request) gate.Report {
	args, _ := json.Marshal(struct { // strings always have a JSON form
		ID       string   `json:"id"`
		Evidence []string `json:"evidence,omitempty"`
	}{r.Record, r.Evidence})
	run := n.gate.Run(gate.Caller{Principal: r.Principal, Name: r.Run})
	_, report, _ := run.Call(context.WithValue(context.Background(), ticketKey{}, r.Ticket), r.Tool, args) // the report says it all
	return report
}
