package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

// ErrStopped, wrapped in a function's error, asserts that the call had no effect.
var ErrStopped = errors.New("the call had no effect")

// Functions is a set of Go functions that serve as tools. Its zero value is empty and ready.
type Functions struct{ byName sync.Map }

type function func(context.Context, value.Raw) *Returned

// Add makes fn a tool, and reports false if the name is taken. The function gets
// its input from the JSON that the policy saw, and so never sees what that could not.
func Add[In, Out any](to *Functions, name string, fn func(context.Context, In) (Out, error)) bool {
	_, taken := to.byName.LoadOrStore(core.ToolID(name), function(func(ctx context.Context, args value.Raw) *Returned {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(args))
		decoder.UseNumber()
		if err := decoder.Decode(&in); err != nil {
			return &Returned{Err: fmt.Errorf("the arguments do not fit %s: %w: %w", name, err, ErrStopped)}
		}
		out, err := fn(ctx, in)
		if err != nil {
			return &Returned{Err: err}
		}
		data, err := json.Marshal(out)
		return &Returned{Out: out, Data: data, Err: err}
	}))
	return !taken
}

// Names lists the tools.
func (f *Functions) Names() (names []core.ToolID) {
	for name := range f.byName.Range {
		names = append(names, name.(core.ToolID))
	}
	return names
}

// Returned is a function's return values, as an engine.Answer.
type Returned struct {
	Out  any
	Data []byte
	Err  error
	// vanished says that the function did not return, and may have left work going on elsewhere.
	vanished bool
}

// Revive returns the answer that the gate has kept for an identical call. Of an error, only the text is left.
func Revive(kept *engine.Kept) *Returned {
	switch {
	case kept.Failed && kept.Reply == core.ReplyStopped:
		return &Returned{Err: fmt.Errorf("%s: %w", strings.TrimSuffix(kept.Text, ": "+ErrStopped.Error()), ErrStopped)}
	case kept.Failed:
		return &Returned{Err: errors.New(kept.Text)}
	case len(kept.Structured) > 0:
		return &Returned{Data: kept.Structured}
	default:
		return &Returned{Data: value.Quote(kept.Text)}
	}
}

// Read implements engine.Answer.
func (r *Returned) Read(bool) facts.Answer {
	if r.Err == nil {
		return facts.JSONAnswer(r.Data)
	}
	a := facts.Answer{Failed: true, Text: r.Err.Error()}
	if errors.Is(r.Err, ErrStopped) {
		a.Known = core.ReplyStopped
	} else if r.vanished || errors.Is(r.Err, context.Canceled) || errors.Is(r.Err, context.DeadlineExceeded) {
		a.Known = core.ReplyDoubt // it stopped waiting, which says nothing of what it started
	}
	return a
}

// Target returns the functions as a call's target. They get the values of the
// caller's context, but not its end.
func (f *Functions) Target(values context.Context) engine.Target { return functionTarget{f, values} }

type functionTarget struct {
	*Functions
	values context.Context
}

func (functionTarget) Patient() bool { return false }

func (t functionTarget) Route(_ context.Context, tool core.ToolID, _ bool) facts.Route {
	if _, wrapped := t.byName.Load(tool); !wrapped {
		return facts.Route{Down: "No function is wrapped under that name."}
	}
	return facts.Route{}
}

// Send runs the function in a goroutine. A panic becomes an answer that leaves the call in doubt.
func (t functionTarget) Send(out engine.Outbound, deliver func(engine.Response)) engine.Exchange {
	fn, _ := t.byName.Load(out.Tool)
	ctx, cancel := context.WithCancel(context.WithValue(context.WithoutCancel(t.values), probeKey{}, out.Probe))
	go func() {
		defer cancel()
		got := &Returned{Err: errors.New("the tool function did not return"), vanished: true}
		defer func() {
			if cause := recover(); cause != nil {
				got.Err = fmt.Errorf("the tool function panicked: %v", cause)
			}
			deliver(engine.Response{Answer: got})
		}()
		got = fn.(function)(ctx, out.Args)
	}()
	return signal(cancel)
}

type probeKey struct{}

// IsProbe reports whether a function was called for the gate's own information, and not for a call that it decides.
func IsProbe(ctx context.Context) bool { return ctx.Value(probeKey{}) == true }

type signal context.CancelFunc

func (signal) Withhold() {}
func (s signal) Signal() { s() }
func (s signal) Forget() { s() }
