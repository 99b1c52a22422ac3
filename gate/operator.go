package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate/internal/operator"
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

func (o Operator) act(cmd core.Command, note string) ([]Call, error) {
	cmd.By = o.name
	return convert(operator.Act(o.gate.engine.Ledger, cmd, note))
}

func (o Operator) on(call string, cmd core.Command, note string) error {
	if err := cmd.Call.UnmarshalText([]byte(call)); err != nil {
		return fmt.Errorf("%q: %w", call, err)
	}
	_, err := o.act(cmd, note)
	return err
}

func convert(calls []operator.Call, err error) (out []Call, _ error) {
	for _, c := range calls {
		out = append(out, Call{
			c.Call.String(), string(c.Run), string(c.Principal), string(c.Tool), string(c.Outcome), string(c.Target),
			string(c.Reason), json.RawMessage(c.Args), json.RawMessage(c.Destination), json.RawMessage(c.Records),
		})
	}
	if denied, ok := errors.AsType[*operator.Denied](err); ok {
		err = &Error{Reason: string(denied.Reason), message: denied.Message}
	}
	return out, err
}

func roleAct(op core.Op, principal, role string) core.Command {
	return core.Command{Op: op, Origin: core.Origin{Principal: name(principal)}, Role: core.Role(name(role))}
}

func toolAct(op core.Op, tool string) core.Command {
	return core.Command{Op: op, Origin: core.Origin{Tool: core.ToolID(name(tool))}}
}

// Grant gives a principal a role, under every policy.
func (o Operator) Grant(principal, role string) error {
	_, err := o.act(roleAct(core.OpGrant, principal, role), "")
	return err
}

// Revoke takes a role away and returns the calls that this stopped. With
// letFinish, those that were already sent run on.
func (o Operator) Revoke(principal, role string, letFinish bool) ([]Call, error) {
	cmd := roleAct(core.OpRevoke, principal, role)
	cmd.LetFinish = letFinish
	return o.act(cmd, "")
}

// Disable takes a tool from everyone and returns the calls that this stopped.
func (o Operator) Disable(tool string) ([]Call, error) {
	return o.act(toolAct(core.OpDisable, tool), "")
}

// Enable undoes Disable.
func (o Operator) Enable(tool string) error {
	_, err := o.act(toolAct(core.OpEnable, tool), "")
	return err
}

// Halt refuses every call until Resume, and returns the calls that it stopped.
func (o Operator) Halt() ([]Call, error) { return o.act(core.Command{Op: core.OpHalt}, "") }

// Resume undoes Halt.
func (o Operator) Resume() error {
	_, err := o.act(core.Command{Op: core.OpResume}, "")
	return err
}

// Cancel aborts one call. Its target stays unknown until it answers.
func (o Operator) Cancel(call string) error { return o.on(call, core.Command{Op: core.OpCancel}, "") }

// Confirm confirms a request, as the person that its run acts for.
func (o Operator) Confirm(call string) error { return o.on(call, core.Command{Op: core.OpConfirm}, "") }

// Approve approves a request, as a holder of the role that it names.
func (o Operator) Approve(call string) error { return o.on(call, core.Command{Op: core.OpApprove}, "") }

// Reject refuses a request.
func (o Operator) Reject(call string) error { return o.on(call, core.Command{Op: core.OpReject}, "") }

// Settle says what an unknown call's target did: "executed" or "stopped". The
// note says how that is known.
func (o Operator) Settle(call, target, note string) error {
	return o.on(call, core.Command{Op: core.OpSettle, Target: core.Target(name(target))}, note)
}

// Compensate has an executed call's compensation sent, and waits for it. It
// returns nil if the target acknowledged it. force sends it although a record
// has been written again since.
func (o Operator) Compensate(ctx context.Context, call string, force bool) error {
	cmd := core.Command{Op: core.OpCompensate, By: o.name, Force: force, Wait: core.Span(operator.ClaimWait.Milliseconds())}
	if err := cmd.Call.UnmarshalText([]byte(call)); err != nil {
		return fmt.Errorf("%q: %w", call, err)
	}
	_, err := operator.Compensate(ctx, o.gate.engine.Ledger, o.gate.engine.Listen, cmd)
	_, err = convert(nil, err)
	return err
}

// Running lists the calls that have not ended.
func (o Operator) Running() ([]Call, error) { return o.list(operator.Which{Running: true}) }

// Unknown lists the writes whose target is unknown, or contradicted a settlement.
func (o Operator) Unknown() ([]Call, error) { return o.list(operator.Which{Unknown: true}) }

// Pending lists the open requests for a confirmation or an approval.
func (o Operator) Pending() ([]Call, error) { return o.list(operator.Which{Pending: true}) }

func (o Operator) list(which operator.Which) ([]Call, error) {
	return convert(operator.List(o.gate.engine.Ledger, which))
}
