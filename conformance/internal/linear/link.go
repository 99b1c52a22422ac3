package linear

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// A link leads to a node, in this process or another.
type link struct {
	send  func(request)
	close func() error
	kill  func()
	// freeze suspends the node for a moment, and reports whether it could.
	freeze func() bool
	dead   chan struct{}

	inboxes sync.Map // for each ticket, a channel with room for its two responses
}

func (l *link) inbox(ticket core.CallID) chan response {
	c, _ := l.inboxes.LoadOrStore(ticket, make(chan response, 2))
	return c.(chan response)
}

func (l *link) deliver(r response) { l.inbox(r.Ticket) <- r }

func (l *link) await(ctx context.Context, ticket core.CallID) response {
	select {
	case r := <-l.inbox(ticket):
		return r
	case <-l.dead:
		return response{Lost: true}
	case <-ctx.Done():
		return response{Lost: true, Failure: context.Cause(ctx).Error()}
	}
}

func inProcess(at trace.Location) (*link, error) {
	l := &link{}
	n, err := openNode(at, l.deliver)
	if err != nil {
		return nil, err
	}
	l.send = func(r request) { go n.serve(r) }
	l.close = n.gate.Close
	return l, nil
}

const workerVariable = "INTERLOCK_LINEAR_WORKER"

// spawn runs this program again, as a worker.
func spawn(ctx context.Context, at trace.Location) (*link, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), workerVariable+"=1")
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	l := &link{dead: make(chan struct{})}
	write := lockedEncoder[request](in)
	lockedEncoder[trace.Location](in)(at)
	go func() {
		defer close(l.dead)
		decodeAll(json.NewDecoder(out), l.deliver)
	}()
	l.send = write
	l.kill = func() { _ = cmd.Process.Kill() } // it fails only if the worker is gone already
	l.freeze = func() bool { return freeze(cmd.Process) }
	l.close = func() error {
		in.Close()
		<-l.dead
		return cmd.Wait()
	}
	return l, nil
}

// ServeIfWorker must be called first by a program that runs histories across
// processes. In a worker it does not return.
func ServeIfWorker() {
	if os.Getenv(workerVariable) == "" {
		return
	}
	var at trace.Location
	var n *node
	in := json.NewDecoder(os.Stdin)
	err := in.Decode(&at)
	if err == nil {
		n, err = openNode(at, lockedEncoder[response](os.Stdout))
	}
	if err == nil {
		decodeAll(in, func(r request) { go n.serve(r) })
		err = n.gate.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// lockedEncoder ignores errors: a peer that is gone is noticed by the reader.
func lockedEncoder[T any](w io.Writer) func(T) {
	var mu sync.Mutex
	return func(message T) {
		mu.Lock()
		defer mu.Unlock()
		_ = json.NewEncoder(w).Encode(message)
	}
}

func decodeAll[T any](d *json.Decoder, take func(T)) {
	for {
		var message T
		if d.Decode(&message) != nil {
			return
		}
		take(message)
	}
}

// racy is a gate with a race put in: it acknowledges a revocation or a halt at
// once, and commits it only when it is next asked for an act.
func racy(honest *link) *link {
	l := &link{close: honest.close}
	var mu sync.Mutex
	var postponed []request
	l.send = func(r request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Op == core.OpHalt || r.Op == core.OpRevoke {
			postponed = append(postponed, r)
			l.deliver(response{Ticket: r.Ticket})
			return
		}
		if r.Op == core.OpResume || r.Op == core.OpGrant {
			for _, act := range postponed {
				honest.send(act)
				<-honest.inbox(act.Ticket)
			}
			postponed = nil
		}
		honest.inboxes.Store(r.Ticket, l.inbox(r.Ticket))
		honest.send(r)
	}
	return l
}
