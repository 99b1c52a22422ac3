package httpapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/auth"
	"github.com/interlock-gate/interlock/internal/console"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/internal/undo"
)

// undoing is what an undo would do, or has done.
type undoing struct {
	Steps []undo.Step `json:"steps"`
	// LeftOut says of which folders no copy was kept, and why.
	LeftOut map[string]string `json:"left_out,omitempty"`
	Shown   string            `json:"shown,omitzero"`
	// Call is the undo's own call, which can be undone in turn.
	Call core.CallID `json:"call,omitzero"`
}

func (s *Server) prepareUndo(ctx context.Context, id core.CallID, force bool) (*undo.Plan, undoing, error) {
	plan, err := undo.Prepare(ctx, s.Ledger, id, "", force)
	if nothing, is := errors.AsType[undo.Nothing](err); is {
		err = &operator.Denied{Reason: core.ReasonNotCompensable, Message: nothing.Error()}
	}
	if err != nil {
		return nil, undoing{}, err
	}
	return plan, undoing{Steps: plan.Steps, LeftOut: plan.Of.LeftOut, Shown: console.Digest(plan.Steps)}, nil
}

// planUndo answers with what undoing a coding agent's call would put back.
func (s *Server) planUndo(w http.ResponseWriter, r *http.Request, _ auth.Holder) {
	if id, ok := callOf(w, r); ok {
		_, shown, err := s.prepareUndo(r.Context(), id, false)
		answer(s, w, http.StatusNotFound, shown, err)
	}
}

// undo puts back the files that a call changed, as `interlock undo` does.
func (s *Server) undo(w http.ResponseWriter, r *http.Request, who auth.Holder) {
	id, ok := callOf(w, r)
	if !ok {
		return
	}
	order, ok := decode[struct {
		Shown string `json:"shown"`
	}](w, r, 1<<10)
	if !ok {
		return
	}
	ctx := context.WithoutCancel(r.Context()) // a closed tab must not leave it half done
	plan, done, err := s.prepareUndo(ctx, id, false)
	if err == nil && order.Shown != "" && order.Shown != done.Shown {
		err = console.Changed(id.String())
	}
	if err == nil {
		done.Shown = ""
		done.Call, err = plan.Apply(ctx, s.Location, s.Log, who.Name)
	}
	answer(s, w, http.StatusConflict, done, err)
}
