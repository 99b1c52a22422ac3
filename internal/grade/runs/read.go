package runs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

var errUnknown = errors.New(
	`this is no run, message or JSON-RPC message: a run has its messages under "messages", "traj", "input" or "items"`)

// reader routes the objects of one file, each by its own shape.
type reader struct {
	file   string
	sink   Sink
	frames *framer

	// hooked has a coding agent's calls read as its hook would see them.
	hooked bool

	queue  queue
	format format
	loose  *transcript // messages that stand outside any run object
	log    *mcpLog
	// stray is the first line that is not JSON, which only an MCP log may hold.
	stray Position
	// whole says that the file holds run objects, and heard that it gave anything at all.
	whole, heard bool
}

// Read streams one file into the sink, which ends up reset. With hooked, the
// built-in tools of a coding agent have the arguments and results that its hook gives them.
func Read(ctx context.Context, file string, source io.Reader, sink Sink, hooked bool) {
	r := &reader{file: file, sink: sink, hooked: hooked}
	if f, isFile := source.(*os.File); isFile && strings.EqualFold(filepath.Ext(f.Name()), ".eval") {
		if err := (inspectLog{r}).archive(ctx, f); err != nil {
			r.problem(Position{}, err)
		}
		return
	}
	source, err := trace.Unpacked(source)
	if err != nil {
		r.problem(Position{}, err)
		return
	}
	r.frames = newFramer(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	for ctx.Err() == nil {
		f, more := r.frames.next()
		if !more || !r.take(ctx, f) {
			break
		}
	}
	r.reportStray()
	r.endFormat()
	r.endLoose()
	r.endLog()
	if err := r.frames.err; err != nil && !errors.Is(err, io.EOF) {
		r.problem(Position{}, err)
	} else if !r.heard {
		r.problem(Position{}, errors.New("it holds no run"))
	}
}

func (r *reader) problem(at Position, err error) {
	r.heard = true
	r.sink.Problem(Problem{r.file, at, err})
}

// take reads one frame, and reports whether to go on with the file.
func (r *reader) take(ctx context.Context, f frame) bool {
	switch f.kind {
	case frameEdge:
		r.endLoose()
	case frameBroken:
		r.problem(f.at, f.err)
	case frameText:
		r.text(f)
	case frameObject:
		o := f.item.Object
		isBase := o.String("kind") == "base" && o.Get("tree") != nil
		if o.Get("kind") != nil && (o.Get("seq") != nil || o.String("kind") == "checkpoint" || isBase) {
			r.ledger(ctx, f)
			return false
		}
		if err := r.object(o, f); err != nil {
			r.problem(f.at, err)
		}
	}
	return true
}

// object passes one object to whatever can read it: the MCP log, a format, a whole run, or a run of loose messages.
func (r *reader) object(o value.Object, f frame) error {
	inner := unwrap(o)
	if isRPC(inner) && (r.format == nil || inner.Get("jsonrpc") != nil) {
		r.rpc(inner, envelopeOf(o), f)
		return nil
	}
	if taken, err := r.formatted(o, f); taken {
		return err
	}
	if r.log != nil && !isRun(o) && !isMessage(inner) {
		return r.skip(o) // the logger's own lines
	}
	r.reportStray()
	switch {
	case isRun(o):
		return r.run(f.item, f.at)
	case inner.Get("role") == nil && r.whole && r.loose == nil, !isMessage(inner):
		return errUnknown
	}
	name := nameOf(o, sessionKeys...)
	if r.loose != nil && name != "" && name != r.loose.run.Name {
		r.endLoose()
	}
	if r.loose == nil {
		if inner.Get("role") == nil && inner.Get("call_id") == nil && inner.Get("arguments") == nil {
			return r.skip(o) // a note that comes before the messages
		}
		r.endLog()
		r.loose = r.transcript(&Run{Name: name, At: f.at})
		r.heard = true
	}
	r.loose.line, r.loose.time = f.at.Line, timeOf(o)
	err := r.loose.message(inner)
	if err == nil && o.Get("role") == nil && inner.Get("role") != nil { // it came in an envelope
		err = unread(o, envelopeKeys...)
	}
	r.queue.release(r.sink, len(f.data))
	return err
}

var envelopeKeys = []string{"message", "msg", "payload", "data"}

// unwrap returns the message that a logger put in an envelope, else o itself.
func unwrap(o value.Object) value.Object {
	if o.Get("role") != nil || o.Get("jsonrpc") != nil {
		return o
	}
	for _, key := range envelopeKeys {
		raw := o.Get(key)
		if raw.Kind() == '"' {
			raw = value.Raw(value.String(raw))
		}
		if inner := value.Members(raw); isRPC(inner) || isMessage(inner) {
			return inner
		}
	}
	return o
}

// run reads a run object. One that is unreadable anywhere is not graded at all.
func (r *reader) run(it item, at Position) error {
	r.endLoose()
	r.endLog()
	r.whole, r.heard = true, true
	err := r.wholeTranscript(it, at)
	if err != nil {
		r.queue = queue{}
	}
	r.endWorld()
	return err
}

// text takes a line of a log, on which a message may stand behind a prefix.
func (r *reader) text(f frame) {
	start := bytes.IndexByte(f.data, '{')
	if start < 0 || !bytes.Contains(f.data[start:], []byte(`"jsonrpc"`)) && !bytes.Contains(f.data[start:], []byte(`"tools/call"`)) {
		if r.log != nil {
			r.sink.Skipped()
		} else if r.stray.Line == 0 {
			r.stray = f.at
		}
		return
	}
	e := envelope{time: findTime(string(f.data[:start]))}
	for rest := f.data[start:]; ; { // once for each message of a batch
		n := max(objectEnd(rest), 0)
		o, err := value.ParseObject(bytes.Clone(rest[:n]))
		if err != nil {
			r.problem(f.at, errBroken)
			return
		}
		if inner := unwrap(o); isRPC(inner) {
			r.rpc(inner, e, f)
		} else if err := r.skip(o); err != nil {
			r.problem(f.at, err)
		}
		after, more := bytes.CutPrefix(rest[n:], []byte(","))
		rest = bytes.TrimSpace(after)
		if !more || !bytes.HasPrefix(rest, []byte("{")) {
			return
		}
	}
}

func (r *reader) rpc(o value.Object, e envelope, f frame) {
	if r.log == nil {
		r.endFormat()
		r.endLoose()
		r.log, r.heard, r.stray = newLog(), true, Position{}
	}
	r.log.message(o, e, f.at)
	r.log.release(r.sink, len(f.data))
}

// ledger hands the rest of the file, from its first event on, to trace.
func (r *reader) ledger(ctx context.Context, first frame) {
	r.endFormat()
	r.endLoose()
	r.endLog()
	r.heard = true
	err := trace.Read(io.MultiReader(bytes.NewReader(first.data), bytes.NewReader(r.frames.rest), r.frames.source),
		true, // each decision says what it rested on, so the archived events are not needed
		func(s trace.Step) error {
			r.sink.Step(s.Named())
			return ctx.Err()
		})
	if err != nil {
		r.problem(Position{}, fmt.Errorf("the ledger is graded up to where %w", err))
	}
	r.sink.Reset()
}

func (r *reader) reportStray() {
	if r.stray.Line != 0 {
		r.problem(r.stray, errors.New("this is not a JSON object"))
		r.stray = Position{}
	}
}

func (r *reader) endLoose() {
	if r.loose != nil {
		r.endWorld()
		r.loose = nil
	}
}

func (r *reader) endLog() {
	if r.log != nil {
		r.log.flush(r.sink)
		r.sink.Reset()
		r.log = nil
	}
}
