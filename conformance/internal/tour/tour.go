// Package tour plays scripted scenes on the real gate, through its public API,
// and checks what callers are told and what reaches the target. The scenes kill
// the runtime's mutants, and the ledgers that they leave go to TLC.
package tour

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/gate"
	"github.com/interlock-gate/interlock/trace"
)

// Scene is a policy and a script.
type Scene struct {
	Name string
	// policy follows the preamble, so it starts among the tools.
	policy string
	script func(*stage)
}

const preamble = `
version: 1
name: shop
roles: {clerk: [agent], manager: [approver, requester]}
tools:
  undo: {writes: []}
  get:
    reads: {record: row, id: result.id, version: result.version, when: '!has(args.head)'}
    mask_after_empty: 2
`

// patience bounds each wait for the gate. To run out of it is to fail.
const patience = 10 * time.Second

// A stage is what a script acts on. Its methods end the scene at the first fault.
type stage struct {
	ctx      context.Context
	config   gate.Config
	gates    []*gate.Gate
	shop     *shop
	run      *gate.Run
	approver gate.Operator
}

type fault struct{ error }

// Play runs the scene on a new ledger in dir, and returns that ledger's export.
func (sc Scene) Play(ctx context.Context, dir string) (export []byte, err error) {
	ctx, cancel := context.WithCancel(ctx)
	s := &stage{ctx: ctx, shop: newShop(ctx), config: gate.Config{
		Policy: []byte(preamble + strings.TrimPrefix(sc.policy, "\n")), StateDir: dir, Logger: slog.New(slog.DiscardHandler),
	}}
	defer func() {
		cancel()
		for _, g := range s.gates {
			err = errors.Join(err, g.Close())
		}
		if cause := recover(); cause != nil {
			f, ours := cause.(fault)
			if !ours {
				panic(cause)
			}
			err = errors.Join(fmt.Errorf("%s: %w", sc.Name, f.error), err)
		}
	}()
	g := s.open()
	s.run = g.Run(gate.Caller{Person: "requester", Name: "main"})
	s.approver = g.Operator("approver")
	sc.script(s)
	return s.export(), nil
}

// Export returns what `interlock ledger export` prints for the ledger in dir.
func Export(dir string) ([]byte, error) {
	r, err := trace.OpenReader(trace.Location{Dir: dir})
	if err != nil {
		return nil, err
	}
	var export bytes.Buffer
	err = errors.Join(r.Export(&export, trace.Exporting{}), r.Close())
	return export.Bytes(), err
}

func (s *stage) must(err error) {
	if err != nil {
		panic(fault{err})
	}
}

func (s *stage) check(holds bool, format string, args ...any) {
	if !holds {
		s.must(fmt.Errorf(format, args...))
	}
}

func (s *stage) export() []byte {
	export, err := Export(s.config.StateDir)
	s.must(err)
	return export
}

// open starts another gate on the scene's ledger.
func (s *stage) open() *gate.Gate {
	g, err := gate.Open(s.config)
	s.must(err)
	s.gates = append(s.gates, g)
	s.shop.serve(g)
	return g
}

func (s *stage) eventually(what string, holds func() bool) {
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		s.must(s.ctx.Err())
		s.check(time.Since(start) < patience, "waited in vain until %s", what)
	}
}

// start makes a call. The function that it returns waits for the end, which
// must be as wanted: the outcome, then the reason or else the target.
func (s *stage) start(tool, args string, evidence ...string) func(want string) gate.Report {
	if len(evidence) > 0 {
		args = fmt.Sprintf(`{"evidence":%q,%s`, strings.Join(evidence, " "), args[1:])
	}
	run, ended := s.run, make(chan gate.Report, 1)
	go func() {
		_, report, _ := run.Call(s.ctx, tool, []byte(args)) // the report says it all
		ended <- report
	}()
	return func(want string) gate.Report {
		s.eventually(tool+" ends", func() bool { return len(ended) > 0 })
		r := <-ended
		got := r.Outcome + " " + cmp.Or(r.Reason, r.Target)
		s.check(got == want, "%s %s: got %q, want %q", tool, args, got, want)
		return r
	}
}

const done = "executed executed"

func (s *stage) call(want, tool, args string, evidence ...string) gate.Report {
	return s.start(tool, args, evidence...)(want)
}

// read returns a handle on the row.
func (s *stage) read(id string) string {
	handles := s.call(done, "get", fmt.Sprintf(`{"id":%q}`, id)).Handles()
	s.check(len(handles) == 1, "reading %s gave %d handles", id, len(handles))
	return handles[0]
}

// received checks the writes that have reached the target since the last check.
func (s *stage) received(want ...string) {
	s.eventually("the target has the writes", func() bool { return len(s.shop.writes) >= len(want) })
	var got []string
	for len(s.shop.writes) > 0 {
		got = append(got, <-s.shop.writes)
	}
	s.check(strings.Join(got, "\n") == strings.Join(want, "\n"), "the target received %q, want %q", got, want)
}
