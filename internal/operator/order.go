package operator

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/trace"
)

// Order is an act's operands as a person gave them.
type Order struct {
	Principal string `json:"principal"`
	Role      string `json:"role"`
	Tool      string `json:"tool"`
	Call      string `json:"call"`
	Target    string `json:"target"`
	Note      string `json:"note"`
	LetFinish bool   `json:"let_finish"`
	Force     bool   `json:"force"`

	// These take the place of Call, for the acts that InBulk names.
	Calls  []string `json:"calls"`
	Runs   []string `json:"runs"`
	Where  Filter   `json:"where"`
	DryRun bool     `json:"dry_run"`

	// Shown, if not nil, has the "shown" of each call that the order names, or of the halt. Worklist.Guard compares them.
	Shown map[string]string `json:"shown"`
	// Guard, if not nil, may deny each of the order's acts, in the transaction that would record it.
	Guard Guard `json:"-"`
}

// A Guard returns nil to let an act go on.
type Guard func(*trace.Tx, core.Command) *Denied

// CheckNote refuses a note that the ledger would have to cut.
func CheckNote(note string) error {
	if len(note) > trace.MaxNote {
		return fmt.Errorf("the note has %d bytes, and the most is %d; nothing was done", len(note), trace.MaxNote)
	}
	return nil
}

// Command checks that the order has what the act needs.
func (o Order) Command(op core.Op, by core.Principal) (core.Command, error) {
	if o.Bulk(op) {
		return core.Command{}, fmt.Errorf("%.40q takes no list, no filter and no dry run", op)
	}
	return o.command(op, by)
}

// command checks the operands of an act on at most one call, and returns core's command for it.
func (o Order) command(op core.Op, by core.Principal) (core.Command, error) {
	cmd := core.Command{Op: op, By: by}
	if err := CheckNote(o.Note); err != nil {
		return cmd, err
	}
	switch op {
	case core.OpHalt, core.OpResume:
		return cmd, nil
	case core.OpGrant, core.OpRevoke, core.OpReset:
		if o.Principal == "" || o.Role == "" {
			return cmd, fmt.Errorf("%s needs a principal and a role", op)
		}
		cmd.Origin.Principal = core.Principal(handle.Label(o.Principal))
		cmd.Role = core.Role(handle.Label(o.Role))
		cmd.LetFinish = o.LetFinish && op != core.OpGrant
		return cmd, nil
	case core.OpDisable, core.OpEnable:
		cmd.Origin.Tool = core.ToolID(handle.Label(o.Tool))
		if o.Tool == "" {
			return cmd, fmt.Errorf("%s needs a tool", op)
		}
		return cmd, nil
	case core.OpSettle:
		cmd.Target = core.Target(o.Target)
		if cmd.Target != core.TargetExecuted && cmd.Target != core.TargetStopped {
			return cmd, errors.New("settle needs a target: executed or stopped")
		}
		if strings.TrimSpace(o.Note) == "" {
			return cmd, errors.New("settle needs a note that says how you know")
		}
	case core.OpCompensate:
		cmd.Force = o.Force
		cmd.Wait = core.Span(claimWait.Milliseconds())
	case core.OpCancel, core.OpAcknowledge, core.OpConfirm, core.OpApprove, core.OpReject, core.OpReconsider:
	default:
		return cmd, fmt.Errorf("%.40q is no act", op)
	}
	if cmd.Call.UnmarshalText([]byte(o.Call)) != nil || cmd.Call == 0 {
		return cmd, fmt.Errorf("%.40q names no call; a call is written like c17", o.Call)
	}
	return cmd, nil
}

// Do carries out any act, and returns the calls that it changed or made.
func Do(ctx context.Context, ledger *trace.Ledger, listen Listen, cmd core.Command, o Order) ([]history.Call, error) {
	if cmd.Op == core.OpHalt {
		ended, _, err := Halt(ledger.Location(), cmd.By, o.Note, ledger.Tick)
		return ended, err
	}
	if cmd.Op != core.OpCompensate {
		return o.act(ledger, cmd)
	}
	made, err := o.compensate(ctx, ledger, listen, cmd)
	if made.ID == 0 {
		return nil, err
	}
	return []history.Call{made}, err
}

// Follow returns a Listen for a ledger that no engine watches.
func Follow(ledger *trace.Ledger) Listen {
	var listeners sync.Map
	ledger.Watch(func(step trace.Step) {
		for listener := range listeners.Range {
			(*listener.(*func(trace.Step)))(step)
		}
	})
	return func(listener func(trace.Step)) func() {
		listeners.Store(&listener, nil)
		return func() { listeners.Delete(&listener) }
	}
}
