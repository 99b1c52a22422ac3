package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/harness"
	"github.com/interlock-gate/interlock/internal/value"
)

// Tool is a guarded tool function. evidence is the handles that the call cites.
//
// The error is the function's own if it ran and failed, and an [*Error] if the
// gate refused the call or cut it short. The Report is valid either way.
type Tool[In, Out any] func(ctx context.Context, run *Run, in In, evidence ...string) (Out, Report, error)

// Wrap puts a function behind the gate, under the name that the policy gives it.
// The gate also calls it for rechecks and compensations. Wrap panics if the
// name is taken.
//
// The policy sees In and Out as encoding/json writes them, and In must be an
// object there. The function gets its input back from that JSON, so it never
// sees what the policy could not. Its context ends when the call is aborted or
// reaches its ceiling; if it then returns the context's error, the call stays
// in doubt.
func Wrap[In, Out any](g *Gate, name string, fn func(context.Context, In) (Out, error)) Tool[In, Out] {
	if !harness.Add(&g.tools, name, fn) {
		panic("gate: two tools are named " + name)
	}
	return func(ctx context.Context, r *Run, in In, evidence ...string) (Out, Report, error) {
		var flaw string
		args, err := json.Marshal(in)
		if err != nil {
			flaw = "the arguments have no JSON form: " + err.Error()
		} else if members := value.Members(args); len(evidence) > 0 && members != nil {
			args = members.With(g.engine.Policy().EvidenceArg, value.Of(evidence)).Raw()
		}
		got, report, err := r.call(ctx, name, args, flaw)
		out, _ := got.Out.(Out)
		if report.Duplicate != "" && err == nil {
			err = json.Unmarshal(got.Data, &out)
		}
		return out, report, err
	}
}

// Call calls a wrapped tool by name, with arguments as a model wrote them, its
// evidence among them. The error is as for [Tool].
func (r *Run) Call(ctx context.Context, tool string, args json.RawMessage) (json.RawMessage, Report, error) {
	got, report, err := r.call(ctx, tool, args, "")
	return got.Data, report, err
}

// call takes one call through the engine. flaw, if not empty, says why its arguments could not be encoded.
func (r *Run) call(ctx context.Context, tool string, args []byte, flaw string) (*harness.Returned, Report, error) {
	req := engine.Request{Request: facts.Request{Origin: r.origin, Args: args, Flaw: flaw}, Target: r.gate.tools.Target(ctx)}
	req.Origin.Tool = core.ToolID(tool)
	req.Origin.Invocation = strconv.FormatInt(r.calls.Add(1), 10)
	if flaw != "" {
		req.Fault = core.ReasonBadArguments
	}
	result := r.gate.engine.Call(ctx, req)
	report := reportOf(result.Report)
	if kept, is := result.Answer.(*engine.Kept); is {
		result.Answer = harness.Revive(kept)
	}
	got, answered := result.Answer.(*harness.Returned)
	switch {
	case !answered:
		return &harness.Returned{}, report, &Error{result.Code, string(result.Reason), result.Refusal}
	case got.Err == nil && result.Outcome == core.OutcomeFailed:
		return got, report, fmt.Errorf(`the policy's "failed_if" takes the result of %s for an error: %s`, tool, got.Read(true).Text)
	default:
		return got, report, got.Err
	}
}
