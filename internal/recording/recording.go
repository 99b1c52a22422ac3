// Package recording writes a gate's calls and answers to a file, as an MCP log
// that the grader reads and drafts learn from. Unlike the ledger it holds the
// records themselves, so it is private to its owner.
package recording

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/mcp/wire"
	"github.com/interlock-gate/interlock/internal/value"
)

// File is a recording. Several gates may append to one.
type File struct {
	out     *os.File
	log     *slog.Logger
	session string
	calls   atomic.Int64
	failing atomic.Bool
}

// Open opens a file to append to, and makes it private.
func Open(path string, log *slog.Logger) (*File, error) {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot record: %w", err)
	}
	if info, err := out.Stat(); err != nil || info.Mode().IsRegular() && out.Chmod(0o600) != nil {
		return nil, errors.Join(fmt.Errorf("cannot record: %s cannot be made private", path), out.Close())
	}
	return &File{out: out, log: log, session: strings.ToLower(rand.Text()[:12])}, nil
}

// Close closes the file.
func (f *File) Close() error { return f.out.Close() }

// Record writes a call, and returns the function that writes its end.
func (f *File) Record(call *facts.Call) func(engine.Result) {
	id := value.Append(nil, f.calls.Add(1))
	args, hidden := call.Redacted()
	if args == nil {
		args = value.Quote("[arguments that could not be read]")
	}
	params := value.Object{}.With("name", value.Of(call.Request.Origin.Tool)).With("arguments", args).
		With("_meta", value.Object{}.With(wire.MetaRun, value.Of(call.Origin.Run)).Raw())
	if call.Request.Retry {
		params = params.With("requestState", value.Quote("retry"))
	}
	f.write(call.Origin, wire.New(wire.CallTool, params).WithID(id).Raw())
	return func(r engine.Result) { f.write(call.Origin, wire.Success(id, result(r, hidden)).Raw()) }
}

func (f *File) write(o core.Origin, message value.Raw) {
	line := value.Object{}.With("time", value.Of(time.Now().UTC())).With("session", value.Quote(f.session)).
		With("principal", value.Of(o.Principal)).With("person", value.Of(o.Person)).With("message", message)
	_, err := f.out.WriteString(handle.Scrub(string(line.Raw())) + "\n") // in one write, so that no other gate's line comes between
	if failed := f.failing.Swap(err != nil); err != nil && !failed {
		f.log.Error("the recording lacks calls from here on", "error", err)
	}
}

// result returns a call's end as an MCP result, without its handles and with the hidden texts taken out.
func result(r engine.Result, hidden []string) value.Object {
	if r.Paused {
		return value.Object{}.With("resultType", value.Quote("input_required"))
	}
	a := facts.Answer{Failed: true, Text: r.Refusal}
	if r.Answer != nil {
		a = r.Answer.Read(true)
		// What shadow mode would have refused is for the grader's policy to say anew.
		r.Shadow, r.Code, r.Reason = false, "", ""
	}
	r.Evidence = slices.Clone(r.Evidence)
	for i := range r.Evidence {
		r.Evidence[i].Handle = ""
	}
	content := []value.Raw{value.Object{}.With("type", value.Quote("text")).With("text", value.Quote(a.Text)).Raw()}
	out := value.Object{}.With("content", value.List(append(content, a.Other...)...)).With("isError", value.Of(a.Failed))
	if len(a.Structured) > 0 {
		out = out.With("structuredContent", a.Structured)
	}
	parsed, _ := value.Parse(out.Raw())
	return value.Members(value.Append(nil, conceal(parsed, hidden))).With("_meta",
		value.Object{}.With(wire.MetaCall, value.Of(r.Report)).Raw())
}

// conceal takes a call's redacted arguments out of its answer, which may echo
// them. A shorter text than this would be found in nearly anything.
func conceal(v any, hidden []string) any {
	const shortest = 4
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = conceal(item, hidden)
		}
	case map[string]any:
		for key, item := range v {
			if key != "type" {
				v[key] = conceal(item, hidden)
			}
		}
	}
	text, _ := value.Text(v)
	for _, secret := range hidden {
		quoted := value.Quote(secret) // as it stands where the text is itself JSON
		clean := strings.NewReplacer(secret, "[redacted]", string(quoted[1:len(quoted)-1]), "[redacted]")
		if len(secret) >= shortest && clean.Replace(text) != text {
			text = clean.Replace(text)
			v = text
		}
	}
	return v
}
