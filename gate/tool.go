package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/gate/internal/engine"
	"github.com/interlock-gate/interlock/gate/internal/policy"
	"github.com/interlock-gate/interlock/gate/internal/value"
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
	var run function = func(ctx context.Context, args value.Raw) *returned {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(args))
		decoder.UseNumber()
		if err := decoder.Decode(&in); err != nil {
			return &returned{err: fmt.Errorf("the arguments do not fit %s: %w: %w", name, err, ErrStopped)}
		}
		out, err := fn(ctx, in)
		if err != nil {
			return &returned{err: err}
		}
		data, err := json.Marshal(out)
		return &returned{out: out, data: data, err: err}
	}
	if _, taken := g.tools.LoadOrStore(core.ToolID(name), run); taken {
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
		out, _ := got.out.(Out)
		return out, report, err
	}
}

// Call calls a wrapped tool by name, with arguments as a model wrote them, its
// evidence among them. The error is as for [Tool].
func (r *Run) Call(ctx context.Context, tool string, args json.RawMessage) (json.RawMessage, Report, error) {
	got, report, err := r.call(ctx, tool, args, "")
	return got.data, report, err
}

func (r *Run) call(ctx context.Context, tool string, args []byte, flaw string) (*returned, Report, error) {
	req := engine.Request{Origin: r.origin, Args: args, Target: functions{r.gate, ctx}, Flaw: flaw}
	req.Origin.Tool, req.Origin.Invocation = core.ToolID(tool), strconv.FormatInt(r.calls.Add(1), 10)
	if flaw != "" {
		req.Fault = core.ReasonBadArguments
	}
	result := r.gate.engine.Call(ctx, req)
	report := reportOf(result.Report)
	got, answered := result.Answer.(*returned)
	switch {
	case !answered:
		return &returned{}, report, &Error{result.Code, string(result.Reason), result.Refusal}
	case got.err == nil && result.Outcome == core.OutcomeFailed:
		return got, report, fmt.Errorf(`the policy's "failed_if" takes the result of %s for an error: %s`, tool, got.Text())
	default:
		return got, report, got.err
	}
}

type function func(context.Context, value.Raw) *returned

// returned is a function's return values, as a policy.Answer.
type returned struct {
	out  any
	data []byte
	err  error
}

var _ policy.Answer = (*returned)(nil)

func (r *returned) IsError() bool { return r.err != nil }

func (r *returned) Text() string {
	switch {
	case r.err != nil:
		return r.err.Error()
	case value.Raw(r.data).Kind() == '"':
		return value.String(r.data)
	default:
		return string(r.data)
	}
}

func (r *returned) Structured() value.Raw {
	if value.Raw(r.data).Kind() == '"' {
		return nil
	}
	return r.data
}

// functions is the wrapped functions as an engine.Target. values is the
// caller's context, whose values the functions get.
type functions struct {
	gate   *Gate
	values context.Context
}

func (t functions) Route(_ context.Context, tool core.ToolID, _ bool) engine.Route {
	if _, wrapped := t.gate.tools.Load(tool); !wrapped {
		return engine.Route{Down: "No function is wrapped under that name."}
	}
	return engine.Route{}
}

func (t functions) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	fn, _ := t.gate.tools.Load(out.Tool)
	ctx := context.Background()
	if t.values != nil {
		ctx = context.WithoutCancel(t.values)
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		// A function that panics may have left work going on elsewhere.
		response := engine.Response{Answer: &returned{err: errors.New("the tool function did not return")}, Known: core.ReplyDoubt}
		defer func() {
			if cause := recover(); cause != nil {
				response.Answer = &returned{err: fmt.Errorf("the tool function panicked: %v", cause)}
			}
			deliver(response)
		}()
		got := fn.(function)(ctx, out.Args)
		response = engine.Response{Answer: got}
		if errors.Is(got.err, ErrStopped) {
			response.Known = core.ReplyStopped
		} else if errors.Is(got.err, context.Canceled) || errors.Is(got.err, context.DeadlineExceeded) {
			response.Known = core.ReplyDoubt // it stopped waiting, which says nothing of what it started
		}
	}()
	return signal(cancel)
}

type signal context.CancelFunc

func (signal) Withhold() {}
func (s signal) Signal() { s() }
func (s signal) Forget() { s() }
