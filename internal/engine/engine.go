// Package engine is the runtime around core. It carries a call from its
// arguments to its answer: package facts derives core's input, core makes events,
// the ledger commits them, and only then does the engine act. It changes no fact
// and makes no decision. Start at run, in call.go.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/ownfiles"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/probe"
	"github.com/interlock-gate/interlock/trace"
)

// Engine guards calls under one policy.
type Engine struct {
	Ledger *trace.Ledger
	Log    *slog.Logger
	// Observe, if set before the first call, hears of each call and of its end.
	Observe func(origin core.Origin, trace Trace) (ended func(Report))
	// Record, if set before the first call, hears in full of each call that an agent makes.
	Record func(*facts.Call) (ended func(Result))

	policy   atomic.Pointer[policy.Policy]
	mac      ledgerKeys
	cutOffs  cutOffs
	memory   probe.Memory
	stored   storedBytes
	ownFiles *ownfiles.Guard
	// clockOffset is the ledger's time of day less this machine's, as last seen.
	clockOffset atomic.Int64
	health      atomic.Pointer[error]

	// sooner shortens the pause between two looks at the ledger.
	sooner chan time.Duration

	closing context.Context
	close   context.CancelFunc
	work    sync.WaitGroup

	mu        sync.Mutex
	inboxes   map[core.CallID]*inbox
	listeners map[*func(trace.Step)]bool
	undoer    Target
	idle      bool // the present pause is the long one
	claiming  map[core.CallID]bool
	// delivered holds the calls whose delivery is yet to be recorded, and telling says that a commit for them is due.
	delivered []core.CallID
	telling   bool
	undecided map[*activeCall]arrival
}

// ledgerKeys gives package facts the ledger's key, and its ids for records.
type ledgerKeys struct {
	handle.MAC
	ledger *trace.Ledger
}

func (k ledgerKeys) Conceal(kind core.RecordKind, name core.RecordID) core.RecordID {
	return k.ledger.Conceal(kind, name)
}

// Open opens the ledger and records that a gate has started with the policy.
func Open(p *policy.Policy, at trace.Location, log *slog.Logger) (*Engine, error) {
	return open(at, log, func(e *Engine) error { return e.Reload(p) })
}

// open opens the ledger, calls start, and begins to follow the events of other processes.
func open(at trace.Location, log *slog.Logger, start func(*Engine) error) (*Engine, error) {
	ledger, err := trace.Open(at, log)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		Ledger: ledger, Log: log, mac: ledgerKeys{ledger.MAC, ledger}, inboxes: map[core.CallID]*inbox{},
		listeners: map[*func(trace.Step)]bool{}, claiming: map[core.CallID]bool{}, undecided: map[*activeCall]arrival{},
		cutOffs: cutOffs{routes: map[route]silence{}}, sooner: make(chan time.Duration, 1),
	}
	ledger.Watch(e.deliver)
	ledger.WatchGaps(e.interrupt)
	if err := start(e); err != nil {
		return nil, errors.Join(err, ledger.Close())
	}
	e.Guard("")
	e.closing, e.close = context.WithCancel(context.Background())
	e.work.Go(func() { ledger.Poll(e.closing, e.sooner, e.looked) })
	return e, nil
}

// Policy returns the policy in force.
func (e *Engine) Policy() *policy.Policy { return e.policy.Load() }

// Halted reports whether an operator has halted the gate.
func (e *Engine) Halted() (halted bool, err error) {
	err = e.Ledger.View(func(tx *trace.Tx) { halted = tx.Halted() })
	return halted, err
}

// enter counts the caller as work, unless the engine is closing.
func (e *Engine) enter() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Err() != nil {
		return false
	}
	e.work.Add(1)
	return true
}

// Close aborts the calls that are under way, and closes the ledger.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.close()
	e.mu.Unlock()
	e.work.Wait()
	return e.Ledger.Close()
}
