package console

import (
	"bytes"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Rejection is a person's no to an earlier request, with what that asked for.
type Rejection struct {
	history.Deed `json:",embed"`
	Args         value.Raw `json:"args,omitzero"`
}

// Refusal is the gate's no to a request's call, or to a repeat of it.
type Refusal struct {
	Call   core.CallID `json:"call"`
	Reason core.Reason `json:"reason"`
	// Told is what the agent was told.
	Told string `json:"told,omitzero"`
}

// rejected keeps the last three rejections of requests like the watched one.
func (w *watch) rejected(d history.Deed, began *trace.Step) {
	r, args := &w.of, began.Detail.Args
	sameRecord := slices.ContainsFunc(history.Written(began), func(x core.Record) bool { return slices.Contains(r.Writes, x) })
	sameCall := began.Command.Facts.Terms.Fingerprint == r.Fingerprint
	command := value.Members(args).Get("command") // a coding agent's call is bound to its session too
	sameCommand := command != nil && bytes.Equal(command, value.Members(r.Args).Get("command"))
	if d.Tool == r.Tool && (sameRecord || sameCall || sameCommand) {
		w.rejections = append(w.rejections[max(0, len(w.rejections)-2):], Rejection{d, args})
	}
}

// decided keeps the refusal of the request's call, until that is decided again.
func (w *watch) decided(step *trace.Step, view viewer) {
	cmd, last := &step.Command, &step.Events[len(step.Events)-1]
	if cmd.Facts.Terms.Fingerprint != w.of.Fingerprint || cmd.Origin.Principal != w.of.Principal || cmd.Origin.Person != w.of.Person {
		return
	}
	w.refusal = nil
	if last.Kind != core.Refused || last.Reason == core.ReasonConfirmation || last.Reason == core.ReasonApproval {
		return
	}
	w.refusal = &Refusal{Call: last.Call, Reason: last.Reason}
	view(func(tx *trace.Tx) {
		remarks, _ := engine.Remarks(tx, last.Call) // without them it says less
		for _, r := range remarks {
			if r.Reason == engine.Told {
				w.refusal.Told = r.Text
			}
		}
	})
}
