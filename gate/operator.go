package gate

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/operator"
)

// Operator is a person who acts on the gate's ledger, and so on every process
// that shares it. Each act is on disk when its method returns. An act that the
// rules do not allow returns an [*Error].
type Operator struct {
	gate *Gate
	name core.Principal
}

// Operator returns the named person. The program vouches for who that is.
func (g *Gate) Operator(person string) Operator { return Operator{g, name(person)} }

// Call is a call or a request, as an operator sees it.
type Call struct {
	// ID is the Call of the [Report].
	ID, Run, Principal, Tool string
	// Outcome and Target are empty until the call has ended.
	Outcome, Target, Reason string
	// Args is redacted, except in a request. Destination and Records, the
	// records as they were read, are set in a request only.
	Args, Destination, Records json.RawMessage
}

func (o Operator) act(ctx context.Context, op core.Op, order operator.Order) ([]Call, error) {
	cmd, err := order.Command(op, o.name)
	if err != nil {
		return nil, err
	}
	return convert(operator.Do(ctx, o.gate.engine.Ledger, o.gate.engine.Listen, cmd, order))
}

func (o Operator) do(op core.Op, order operator.Order) error {
	_, err := o.act(context.Background(), op, order)
	return err
}

// convert turns the calls and the error of an act into this package's types.
func convert(calls []history.Call, err error) (out []Call, _ error) {
	for _, c := range calls {
		out = append(out, Call{
			c.ID.String(), string(c.Run), string(c.Principal), string(c.Tool), string(c.Outcome), string(c.Target),
			string(c.Reason), json.RawMessage(c.Args), json.RawMessage(c.Destination), json.RawMessage(c.Records),
		})
	}
	if denied, ok := errors.AsType[*operator.Denied](err); ok {
		err = &Error{Reason: string(denied.Reason), message: denied.Message}
	}
	return out, err
}

// Grant gives a principal a role, under every policy.
func (o Operator) Grant(principal, role string) error {
	return o.do(core.OpGrant, operator.Order{Principal: principal, Role: role})
}

// Revoke takes a role away and returns the calls that this stopped. With
// letFinish, those that were already sent run on.
func (o Operator) Revoke(principal, role string, letFinish bool) ([]Call, error) {
	return o.act(context.Background(), core.OpRevoke, operator.Order{Principal: principal, Role: role, LetFinish: letFinish})
}

// Reset undoes Grant and Revoke, so that the policies alone say who holds the role. It returns the calls that this stopped.
func (o Operator) Reset(principal, role string) ([]Call, error) {
	return o.act(context.Background(), core.OpReset, operator.Order{Principal: principal, Role: role})
}

// Disable takes a tool from everyone and returns the calls that this stopped.
func (o Operator) Disable(tool string) ([]Call, error) {
	return o.act(context.Background(), core.OpDisable, operator.Order{Tool: tool})
}

// Enable undoes Disable.
func (o Operator) Enable(tool string) error { return o.do(core.OpEnable, operator.Order{Tool: tool}) }

// Halt refuses every call until Resume, and returns the calls that it stopped.
func (o Operator) Halt() ([]Call, error) {
	return o.act(context.Background(), core.OpHalt, operator.Order{})
}

// Resume undoes Halt.
func (o Operator) Resume() error { return o.do(core.OpResume, operator.Order{}) }

// Cancel aborts one call. Its target stays unknown until it answers.
func (o Operator) Cancel(call string) error { return o.do(core.OpCancel, operator.Order{Call: call}) }

// Confirm confirms a request, as the person that its run acts for.
func (o Operator) Confirm(call string) error { return o.do(core.OpConfirm, operator.Order{Call: call}) }

// Approve approves a request, as a holder of the role that it names.
func (o Operator) Approve(call string) error { return o.do(core.OpApprove, operator.Order{Call: call}) }

// Reject refuses a request, and the same call for the rest of its run.
func (o Operator) Reject(call string) error { return o.do(core.OpReject, operator.Order{Call: call}) }

// Reconsider takes back one's own rejection, so that the agent may ask again.
func (o Operator) Reconsider(call string) error {
	return o.do(core.OpReconsider, operator.Order{Call: call})
}

// Settle says what an unknown call's target did: "executed" or "stopped". The
// note says how that is known.
func (o Operator) Settle(call, target, note string) error {
	return o.do(core.OpSettle, operator.Order{Call: call, Target: target, Note: note})
}

// Acknowledge records that a person has seen a late answer contradict a settlement.
func (o Operator) Acknowledge(call string) error {
	return o.do(core.OpAcknowledge, operator.Order{Call: call})
}

// Compensate has an executed call's compensation sent, and waits for it. It
// returns nil if the target acknowledged it. force sends it although a record
// has been written again since.
func (o Operator) Compensate(ctx context.Context, call string, force bool) error {
	_, err := o.act(ctx, core.OpCompensate, operator.Order{Call: call, Force: force})
	return err
}

// Running lists the calls that have not ended.
func (o Operator) Running() ([]Call, error) { return o.list(history.Which{Running: true}) }

// Unknown lists the writes whose target is unknown, or contradicted a settlement.
func (o Operator) Unknown() ([]Call, error) { return o.list(history.Which{Unknown: true}) }

// Pending lists the open requests for a confirmation or an approval.
func (o Operator) Pending() ([]Call, error) { return o.list(history.Which{Pending: true}) }

func (o Operator) list(which history.Which) ([]Call, error) {
	return convert(history.List(o.gate.engine.Ledger, which))
}
