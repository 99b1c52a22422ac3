package engine

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/refusal"
	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/trace"
)

// explainStale finds out what changed, for a call that core refused as stale before any recheck.
// It compares the stale read with the run's later one, or else with a read that it makes now.
func (c *activeCall) explainStale(ctx context.Context) {
	// With receipts, core says "spent" if any of the run's reads is, though a later one may have gone stale.
	if c.end == nil || c.end.Reason != core.ReasonStale && (c.end.Reason != core.ReasonSpent || !c.parsed.Receipts()) {
		return
	}
	if refusal.Particulars(&c.decided, core.ReasonStale) != "" {
		return
	}
	stale, later := c.readsOf(c.end.Record)
	i := slices.IndexFunc(c.decided.Rechecks, func(r facts.Recheck) bool { return r.Record == c.end.Record && r.Read != nil })
	var text string
	switch {
	case stale == nil:
	case i >= 0 && !c.req.Reported: // a harness would be handed a task for a call that has ended
		recheck := c.decided.Rechecks[i]
		recheck.Cited = stale
		text = c.readAgain(ctx, recheck)
	case later != nil && later.Evidence.Sighting.Version.Source == stale.Evidence.Sighting.Version.Source && !c.req.Reported:
		if changes := shown.Changes(stale.Content.Tree(), later.Content.Tree()); changes != nil {
			text = facts.Changed(changes)
		}
	}
	if text != "" {
		c.decided.Remarks = append(c.decided.Remarks, facts.Remark{Reason: core.ReasonStale, Text: text})
		_ = c.engine.Ledger.Update(func(tx *trace.Tx) { c.storeTold(tx, *c.end) }) // without it an operator is only told less
	}
}

// readsOf returns the run's latest stale read of a record, and its latest valid one. Either may be nil.
func (c *activeCall) readsOf(record core.Record) (stale, valid *facts.Sibling) {
	var lines [2][]byte
	var reads [2]core.Evidence
	// Without the ledger the refusal only says less.
	_ = c.engine.Ledger.View(func(tx *trace.Tx) {
		run := c.parsed.Origin.Run
		var spent core.Evidence
		if c.end.Reason == core.ReasonSpent {
			spent, _ = tx.State().Latest(run, record, core.StatusSpent)
		}
		for i, status := range []core.Status{core.StatusStale, core.StatusValid} {
			if read, found := tx.State().Latest(run, record, status); found && read.Handle.Call > spent.Handle.Call {
				reads[i] = read
				lines[i] = newRecordStore(tx).line(read.Handle)
			}
		}
	})
	var found [2]*facts.Sibling
	for i, line := range lines {
		if content := decodeRecord(line, true); content != nil {
			found[i] = &facts.Sibling{Evidence: reads[i], Content: *content}
		}
	}
	return found[0], found[1]
}

// longestExplanation is how long a refusal may wait for the read that explains it.
const longestExplanation = 2 * time.Second

// readAgain makes a recheck's read as a probe, and says how the record differs from the cited one.
func (c *activeCall) readAgain(ctx context.Context, r facts.Recheck) string {
	if r.Cited.Content.Notes.Args != nil && r.Cited.Content.Notes.Part != nil {
		return "" // it was another page
	}
	ctx, cancel := context.WithTimeout(ctx, longestExplanation)
	defer cancel()
	q := inquiry{c.engine, c.id, c.req, r.Read, c.decided.Now}
	answer, ok := q.probe(ctx, r.Read.Request.Args)
	if !ok {
		return ""
	}
	server := c.req.Target.Route(ctx, r.Read.Tool.Name, false).Server
	found, ok := r.Saw(q.complete(ctx, server, r.Reads(), answer, r.Cited))
	if !ok {
		return ""
	}
	return found.Finding.Text
}
