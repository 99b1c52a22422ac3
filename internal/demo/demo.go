// Package demo is `interlock demo`. A scripted agent works a small billing service, with and without the gate. It
// runs the real engine on a real ledger, and prints what the gate and the service did.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/harness"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Run plays both acts on a new ledger in dir.
func Run(ctx context.Context, w io.Writer, dir string) error {
	at := trace.Location{Dir: dir}
	if at.Missing() == nil {
		return fmt.Errorf("%s already holds a ledger; the demo needs a new folder", dir)
	}
	p, err := policy.Parse("demo", []byte(policyText))
	if err != nil {
		return err
	}
	e, err := engine.Open(p, at, slog.Default())
	if err != nil {
		return err
	}
	d := &demo{w: w, engine: e, guarded: newBilling()}
	harness.Add(&d.tools, "get_charge", d.guarded.getCharge)
	harness.Add(&d.tools, "refund", d.guarded.refund)
	harness.Add(&d.tools, "transfer", d.guarded.transfer)
	harness.Add(&d.tools, "reverse_transfer", d.guarded.reverseTransfer)
	e.CompensateThrough(d.tools.Target(ctx))
	d.refunds(ctx)
	if err := errors.Join(d.transfer(ctx), e.Close()); err != nil {
		return err
	}
	return d.showLedger(at)
}

type demo struct {
	w       io.Writer
	engine  *engine.Engine
	tools   harness.Functions
	guarded *billing
}

func (d *demo) say(format string, args ...any) { fmt.Fprintf(d.w, format+"\n", args...) }

// call makes a call through the gate, as the agent.
func (d *demo) call(ctx context.Context, tool core.ToolID, o order, read ...engine.Evidence) engine.Result {
	args := value.Members(value.Of(o))
	for _, e := range read {
		args = args.With("evidence", value.Quote(e.Handle))
	}
	origin := core.Origin{Run: d.engine.Run("agent", "demo"), Principal: "agent", Tool: tool}
	return d.engine.Call(ctx, engine.Request{Request: facts.Request{Origin: origin, Args: args.Raw()}, Target: d.tools.Target(ctx)})
}

// act does something as an operator.
func (d *demo) act(ctx context.Context, op core.Op, order operator.Order) error {
	cmd, err := order.Command(op, "operator")
	if err == nil {
		_, err = operator.Do(ctx, d.engine.Ledger, d.engine.Listen, cmd, operator.Order{})
	}
	return err
}

// refunds makes each call twice: on a bare service, and through the gate.
func (d *demo) refunds(ctx context.Context) {
	bare := newBilling()
	read := func(id string) []engine.Evidence { return d.call(ctx, "get_charge", order{ChargeID: id}).Evidence }
	refund := func(id string, amount int, evidence []engine.Evidence) {
		said, _ := bare.refund(ctx, order{id, amount})
		d.say("   without the gate  %s", said)
		result := d.call(ctx, "refund", order{id, amount}, evidence...)
		said = result.Refusal
		if result.Answer != nil {
			said = result.Answer.Read(true).Text
		}
		d.say("   with the gate     %s\n", said)
	}
	d.say("ACT 1: a write needs evidence. The agent owes $10 of C4 and $50 of C1.\n")
	d.say("1. It reads C1, then refunds C2, which has the same amount.")
	refund("C2", 50, read("C1"))
	d.say("2. It looks up C9, finds nothing, and refunds it anyway.")
	refund("C9", 70, read("C9"))
	d.say("3. It reads C3. A person refunds C3 by hand. The agent refunds it too.")
	evidence := read("C3")
	d.guarded.refundByHand(order{"C3", 80})
	refund("C3", 80, evidence)
	d.say("4. It reads C4 and refunds $10, then repeats the call with the same handle.")
	evidence = read("C4")
	refund("C4", 10, evidence)
	refund("C4", 10, evidence)
	d.say("5. It reads C1 and refunds C1.")
	refund("C1", 50, read("C1"))
	d.say("Paid out without the gate: $%d. With the gate: $%d.\n", bare.pay(0), d.guarded.pay(0))
}

// transfer plays the second act: a revocation, a late answer and a compensation.
func (d *demo) transfer(ctx context.Context) error {
	b := d.guarded
	d.say("ACT 2: revoked does not mean stopped.\n")
	d.say("1. The agent starts a slow transfer of $500. An operator revokes its role.")
	ended := make(chan engine.Result, 1)
	go func() { ended <- d.call(ctx, "transfer", order{Amount: 500}) }()
	select {
	case <-b.started:
	case report := <-ended:
		return fmt.Errorf("the transfer did not start: %s", report.Reason)
	}
	err := d.act(ctx, core.OpRevoke, operator.Order{Principal: "agent", Role: "support"})
	if err != nil {
		return err
	}
	report := <-ended
	d.say("   the agent is told at once: outcome %s, target %s\n", report.Outcome, report.Target)

	d.say("2. The bank finishes anyway. Its late answer settles the call.")
	close(b.finish)
	err = trace.Await(ctx, func() (settled bool, err error) {
		unknown, err := history.List(d.engine.Ledger, history.Which{Unknown: true})
		return len(unknown) == 0, err
	})
	if err != nil {
		return err
	}
	d.say("   paid out: $%d\n", b.pay(0))

	d.say("3. The operator compensates %s, which is a new call.", report.Call)
	if err := d.act(ctx, core.OpCompensate, operator.Order{Call: report.Call.String()}); err != nil {
		return err
	}
	d.say("   paid out: $%d\n", b.pay(0))
	return nil
}

// showLedger prints the events that matter, and verifies the ledger.
func (d *demo) showLedger(at trace.Location) error {
	r, err := trace.OpenReader(at)
	if err != nil {
		return err
	}
	defer r.Close()
	d.say("THE LEDGER, without the reads and the steps in between:\n")
	err = r.Steps(func(step trace.Step) error {
		for i, e := range step.Events {
			if news := describe(e); news != "" && e.Origin.Tool != "get_charge" {
				d.say("%4d  %-12s  %s", step.Seq+int64(i), e.Kind, news)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	verified, err := audit.Stored(r, audit.Options{})
	if err == nil {
		d.say("\nVerified %d events: the signatures hold, and the rules allow every decision.", verified.Events)
	}
	return err
}

// describe returns a line for an event, or "" for one that the demo leaves out.
func describe(e core.Event) string {
	call := fmt.Sprintf("%s %s: ", e.Call, e.Origin.Tool)
	switch e.Kind {
	case core.Refused:
		return call + string(e.Reason)
	case core.Ended:
		return call + fmt.Sprintf("outcome %s, target %s", e.Outcome, e.Target)
	case core.Settled:
		return call + "target " + string(e.Target)
	case core.Revoked:
		return fmt.Sprintf("%s from %s, by %s", e.Role, e.Origin.Principal, e.By)
	case core.Compensation:
		return fmt.Sprintf("of %s: %s", e.Related, e.Result)
	}
	return ""
}
