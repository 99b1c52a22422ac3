package engine

import (
	"cmp"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// lookUp adds to the input the evidence that the facts want, with its content.
func (c *activeCall) lookUp(wants []facts.Want) error {
	in, lines := &c.input, make([][]byte, len(wants))
	if in.Reads == nil {
		in.Reads = make(map[facts.Want]facts.Read, len(wants))
	}
	var err error
	if !c.lookUpNearby(wants, lines) {
		err = c.lookUpInLedger(wants, lines)
	}
	for i, w := range wants { // parsed here, outside the lock
		read := facts.Read{Citation: in.Reads[w].Citation, Content: decodeRecord(lines[i], w.Need.Consulted || w.Need.Recheck != nil)}
		if err == nil && read.Content != nil && read.Content.Notes.Part != nil {
			read.Siblings, err = c.siblings(read.Record)
		}
		in.Reads[w] = read
	}
	return err
}

// siblings returns the run's valid reads of a record, the latest first.
func (c *activeCall) siblings(record core.Record) (all []facts.Sibling, err error) {
	var reads []core.Evidence
	var lines [][]byte
	err = c.engine.Ledger.View(func(tx *trace.Tx) {
		reads = c.parsed.Siblings(tx.State(), tx.Now(), cmp.Or(c.id, c.input.Resumes), record)
		for _, read := range reads[:min(len(reads), facts.MaxRecords)] {
			lines = append(lines, c.engine.records(tx).line(read.Handle))
		}
	})
	for i, line := range lines {
		if content := decodeRecord(line, true); content != nil {
			all = append(all, facts.Sibling{Evidence: reads[i], Content: *content})
		}
	}
	return all, err
}

// lookUpNearby reports whether this process has all the evidence, and so need not
// ask the database. The commit checks the citations in any case.
func (c *activeCall) lookUpNearby(wants []facts.Want, lines [][]byte) (found bool) {
	c.engine.Ledger.Peek(func(state *core.State, now core.Time) {
		records := c.engine.records(nil)
		for i, w := range wants {
			x := c.parsed.Cite(state, now, cmp.Or(c.id, c.input.Resumes), w)
			if !x.Cited() {
				return
			}
			c.input.Reads[w], lines[i] = facts.Read{Citation: x}, records.line(x.Evidence.Handle)
			if lines[i] == nil {
				return
			}
		}
		c.input.Unexpired, found = false, true
	})
	return found
}

func (c *activeCall) lookUpInLedger(wants []facts.Want, lines [][]byte) error {
	in := &c.input
	clear(lines)
	return c.engine.Ledger.View(func(tx *trace.Tx) {
		records, lacking := c.engine.records(tx), false
		for i, w := range wants {
			x := c.parsed.Cite(tx.State(), tx.Now(), cmp.Or(c.id, in.Resumes), w)
			in.Reads[w] = facts.Read{Citation: x}
			if x.Cited() {
				lines[i] = records.line(x.Evidence.Handle)
			}
			lacking = lacking || !x.Cited()
		}
		in.Unexpired = lacking && unexpired(tx, c.parsed.Offered)
	})
}

// unexpired reports whether there are a few handles, all from reads too recent
// to have expired. That only words a refusal, so it is not worth a long search.
func unexpired(tx *trace.Tx, handles []core.Handle) bool {
	const most = 8
	return len(handles) > 0 && len(handles) <= most && !slices.ContainsFunc(handles, func(h core.Handle) bool {
		read := tx.Began(h.Call).Command
		return read.Time+core.Time(read.Facts.Terms.HandleTTL) <= tx.Now()
	})
}
