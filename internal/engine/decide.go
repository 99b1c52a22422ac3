package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Facts are derived outside the ledger's lock, so that no expression holds up
// another call. The commit then checks that what they rest on is still so, and
// if it is not, they are derived again.
const (
	mostTries = 8
	// clockSlack is how far the "now" of an expression may be from the time of its decision.
	clockSlack core.Time = 1000
)

// derive makes the call's facts under the policy in force.
func (c *activeCall) derive(ctx context.Context) (facts.Result, error) {
	if p := c.engine.Policy(); p != c.parsed.Policy {
		c.parsed = facts.Parse(p, c.req.Request, c.engine.mac)
	}
	in, call := &c.input, c.parsed
	c.tries++
	in.Contended = c.tries >= mostTries
	c.findRoute(ctx)
	in.Rechecked = nil
	if c.phase == core.PhaseChecking && c.rechecks.policy == call.Policy.Digest { // another policy may read those answers otherwise
		in.Rechecked = c.rechecks.found
	}
	in.Now = localTime() + core.Time(c.engine.clockOffset.Load())

	var failure error
	in.LookUp = func(wants []facts.Want) []facts.Read {
		reads, err := c.lookUp(wants)
		failure = cmp.Or(failure, err)
		return reads
	}
	derived := call.Derive(*in)
	return derived, failure
}

// findRoute asks the target where the call would go. A call that is refused in any case has no route.
func (c *activeCall) findRoute(ctx context.Context) {
	in, call := &c.input, c.parsed
	in.Route = facts.Route{}
	if c.req.Fault == "" && (call.Listed || call.Policy.Shadow) {
		in.Route = c.req.Target.Route(ctx, c.req.Origin.Tool, call.Tool.Pin != "")
		in.Route.Silent = c.engine.cutOffs.why(c.route(), call.Policy.CutOffAfter, time.Now())
		in.Route.Trespass = c.engine.Trespass(string(c.req.Origin.Tool), call.Args(), in.Route)
	}
}

func localTime() core.Time { return core.Time(time.Now().UnixMilli()) }

// stillHolds reports whether the ledger is as the derivation took it to be. If
// not, it corrects the input for the next.
func (c *activeCall) stillHolds(tx *trace.Tx, derived *facts.Result) bool {
	in, state := &c.input, tx.State()
	now, wall := tx.Now(), tx.Wall()
	c.engine.clockOffset.Store(int64(wall - localTime()))
	onTime := !derived.UsedTime || max(wall-in.Now, in.Now-wall) <= clockSlack
	holds := onTime && c.engine.Policy() == c.parsed.Policy

	standing := c.parsed.Stand(state, now, c.id)
	if standing.IsShort() {
		tx.MakeRoom()
		standing = c.parsed.Stand(state, now, c.id)
	}
	if standing != in.Standing {
		holds = false // the ledger has changed, so derive the facts again
		in.Standing, in.First = standing, nil
		if standing.Repeats != 0 {
			in.First = Basis(tx, standing.Repeats)
		}
	}
	for _, b := range derived.LookedUp {
		holds = holds && c.parsed.StillCites(state, now, c.citingID(), b.Want(), b.Citation)
	}
	// Facts that are contended refuse the call, so they need not hold.
	return holds || in.Contended
}

// commitDecision has core decide on the facts, and waits until that has led
// somewhere: to the call's dispatch, to its end, or to a reason to decide again.
func (c *activeCall) commitDecision(ctx context.Context, derived facts.Result) error {
	cmd := derived.Command(core.OpProceed, c.id)
	detail := trace.Detail{Names: derived.Names(), Under: c.parsed.Policy.Under, Parent: c.req.parent}
	detail.Note, detail.Saw = derived.Note, derived.Saw()
	isNew := c.id == 0
	if isNew {
		detail.Args = c.parsed.Logged()
	}
	var basis value.Raw
	if f := &cmd.Facts; f.Confirm || f.Approve != "" || f.Terms.Compensable || f.Idempotent {
		basis = derived.Basis()
	}
	var outdated, delivering bool
	var told []core.CallID
	err := c.engine.Ledger.Update(func(tx *trace.Tx) {
		told = append(told, c.engine.takeDelivered()...)
		recordTold(tx, told)
		before, _ := tx.State().Call(c.id)
		switch {
		case before.Phase != c.phase: // the event that moved it on is in the inbox
		case !isNew && (before.Terms.Fingerprint != c.parsed.Fingerprint || before.Origin.Case != c.parsed.Origin.Case):
			tx.Step(core.Command{Op: core.OpCancel, Call: c.id}, trace.Noting("the new policy reads these arguments as another call"))
		case isNew && c.awaitsDelivery(tx, &derived):
			delivering = true
		case !c.stillHolds(tx, &derived):
			outdated = true
		default:
			if isNew {
				cmd.Call = c.input.Resumes
				if cmd.Call == 0 {
					cmd.Op, cmd.Call = core.OpAttempt, tx.NewCall()
				}
				c.subscribe(cmd.Call)
			}
			c.decided = derived
			c.basis = basis
			if c.input.Stranded == "" {
				c.stage = tx.State().Stage(cmd.Origin.Run)
			}
			c.storeFor(tx, &cmd.Facts, tx.Step(cmd, detail))
		}
	})
	if err != nil && told != nil {
		c.engine.warnUntold(told, err)
	}
	if err != nil && isNew {
		c.unsubscribe()
		c.id = 0
	}
	if err == nil && delivering {
		return c.awaitDelivery(ctx)
	}
	if err != nil || outdated {
		return err
	}
	c.markDecided()
	c.tries = 0
	c.rechecks.stop()
	c.rechecks = nil
	return c.wait(ctx)
}

// storeFor stores beside the ledger what the decision's events call for.
func (c *activeCall) storeFor(tx *trace.Tx, f *core.Facts, events []core.Event) {
	for _, e := range events {
		switch {
		case e.Call != c.id:
		case e.Kind == core.Held:
			tx.Put(blobName(c.id, blobBasis), tx.Now()+core.Time(f.ApprovalTTL), c.basis)
			if e.Related != c.id && Basis(tx, e.Related) == nil { // it was erased, and nobody can answer the request without it
				tx.Put(blobName(e.Related, blobBasis), tx.Now()+core.Time(f.ApprovalTTL), c.basis)
			}
		case e.Kind == core.Dispatched && (f.Terms.Compensable || f.Idempotent):
			tx.Put(blobName(c.id, blobBasis), e.Deadline+2*core.Time(f.Terms.Keep), c.basis)
		}
		if e.Call == c.id && e.Kind == core.Dispatched && c.memo != nil {
			tx.Put(memoName(c.id), e.Deadline+core.Time(f.Terms.Keep), c.memo)
		}
		if e.Call == c.id && e.Reason != "" {
			c.storeRefusal(tx, f, e)
		}
	}
}
