package engine

import (
	"testing"

	"github.com/interlock-gate/interlock/core"
)

// Subscribers counts the calls that the engine still delivers events to.
func (e *Engine) Subscribers() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.inboxes)
}

// A retry may take over a paused call's id before the first request has returned.
func TestACallLeavesItsSuccessorsInboxAlone(t *testing.T) {
	e := &Engine{inboxes: map[core.CallID]*inbox{}}
	paused, retry := &activeCall{engine: e}, &activeCall{engine: e}
	paused.subscribe(7)
	retry.subscribe(7)
	paused.unsubscribe()
	if e.inboxes[7] != &retry.inbox {
		t.Error("the retry no longer gets its events")
	}
}

func TestNoRecheckStartsForACallThatHasEnded(t *testing.T) {
	for _, end := range []core.Kind{core.Ended, core.Refused} {
		c := &activeCall{inbox: newInbox()}
		c.inbox.post(timedEvent{Event: &core.Event{Kind: core.Rechecking}})
		if c.inbox.holdsEnd() {
			t.Error("a recheck is taken for an end")
		}
		c.inbox.post(timedEvent{Event: &core.Event{Kind: end}})
		if err := c.wait(t.Context()); err != nil || c.end.Kind != end || c.rechecks != nil {
			t.Errorf("got %v, the end %+v and the rechecks %+v", err, c.end, c.rechecks)
		}
	}
}

// MisjudgeTimeBy has the next derivation take a time that is off the ledger's by so much.
func (e *Engine) MisjudgeTimeBy(d core.Time) { e.clockOffset.Store(int64(d)) }

func TestTheNamesOfAHooksBlobsAreStoredFormat(t *testing.T) {
	if memo, started := memoName(7), startedName("p"); memo != 0x800000000007 || started != 0x400082079eb1 {
		t.Errorf("got %#x and %#x", memo, started)
	}
}

// MemoName is the blob that Admit leaves for a call.
var MemoName = memoName
