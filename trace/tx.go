package trace

import (
	"time"

	"github.com/interlock-gate/interlock/core"
)

// Tx is a view of the ledger's head, valid during one callback. A failure in
// any of its methods fails the whole transaction.
type Tx struct {
	ledger  *Ledger
	now     core.Time
	ahead   core.Span
	*draft  // nil in a view
	events  int64
	stored  bool // Put was called
	snapped bool // a snapshot was taken
	err     error
}

// State returns the core's state, for queries.
func (tx *Tx) State() *core.State { return tx.ledger.replica.state }

// Halted reports whether the gate is halted, or a request to halt waits to be recorded.
func (tx *Tx) Halted() bool {
	return tx.State().Halted() || tx.draft == nil && len(tx.ledger.requests) > 0
}

// Now returns the ledger's time, which never goes back.
func (tx *Tx) Now() core.Time { return tx.now }

// At returns what the ledger's time was at a moment not long ago.
func (tx *Tx) At(t time.Time) core.Time { return tx.ledger.clock.at(t) }

// Wall returns the time of day. It is Now, unless a clock was once set too far ahead.
func (tx *Tx) Wall() core.Time { return tx.now - core.Time(tx.ahead) }

func (l *Ledger) newTx(d *draft) *Tx {
	return &Tx{ledger: l, now: l.clock.now(l.replica.state.Now()), ahead: l.clock.ahead, draft: d}
}

func (tx *Tx) tick() {
	if tx.State().Due(tx.now) {
		tx.Step(core.Command{Op: core.OpTick}, Detail{})
	}
}

// MakeRoom has the state let go of what it no longer needs, before a call is refused for lack of room.
func (tx *Tx) MakeRoom() {
	r := tx.ledger.replica
	if r.state.Forgets(tx.now) {
		tx.Step(core.Command{Op: core.OpTick}, Detail{})
	}
	if _, charges := r.state.Piles(); charges > r.folded+r.folded/16 {
		r.fold()
	}
}

func (tx *Tx) next() int64 { return tx.ledger.replica.Tree.Size + tx.events + 1 }

// NewCall returns an id that no call has had: the next step's sequence number.
func (tx *Tx) NewCall() core.CallID { return core.CallID(tx.next()) }

// Step applies a command at the ledger's time and appends its events. Nothing
// may act on them before Update has returned nil.
func (tx *Tx) Step(cmd core.Command, detail Detail) []core.Event {
	cmd.Time = tx.now
	tx.ledger.replica.dirty = true
	tx.ledger.replica.ahead = tx.ahead
	events := tx.State().Step(cmd)
	if (cmd.Facts.Confirm || cmd.Facts.Approve != "") && events[len(events)-1].Kind == core.Dispatched {
		c, _ := tx.State().Call(cmd.Call)
		detail.ApprovedBy = c.Consent.Approver
		if c.Consent.Confirmed {
			detail.ConfirmedBy = c.Origin.Person
		}
	}
	step := Step{Seq: tx.next(), Command: cmd, Events: events, Detail: detail, Ahead: tx.ahead}
	tx.note(tx.add(step, tx.seal(&step)))
	tx.events += int64(len(events))
	if cmd.Op == core.OpHalt || cmd.Op == core.OpResume {
		tx.putLastHalt(&step)
	}
	return events
}

// Began returns the step that began a call, with its contents, or the zero Step.
func (tx *Tx) Began(call core.CallID) (began Step) {
	c, err := tx.ledger.store.Around(int64(call))
	tx.note(err)
	commit := Commit{First: c.Size + 1 - countEvents(c.Lines), Lines: c.Lines}
	commit.opener = &opener{source: tx.ledger.source, contents: true, ahead: 1}
	tx.note(commit.Steps(func(step Step) error {
		if step.Seq == int64(call) {
			began = step
		}
		return nil
	}))
	return began
}

// key returns the key in force, or fails the transaction.
func (tx *Tx) key() *key {
	k, err := tx.ledger.keys.find(tx.ledger.replica.Key)
	tx.note(err)
	return k
}

func (tx *Tx) note(err error) {
	if tx.err == nil {
		tx.err = err
	}
}
