package engine

import (
	"cmp"
	"slices"
	"sync"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// citingID returns the id under which core knows the call: its own, or that of the paused call which it resumes.
func (c *activeCall) citingID() core.CallID { return cmp.Or(c.id, c.input.Resumes) }

// lookUp returns the read that each want can rest on, with its content.
func (c *activeCall) lookUp(wants []facts.Want) ([]facts.Read, error) {
	reads := make([]facts.Read, len(wants))
	lines := make([][]byte, len(wants))
	err := c.engine.Ledger.Glance(func(tx *trace.Tx) { // the decision's commit checks that each read still holds
		records := newRecordStore(tx)
		recent := sync.OnceValue(func() bool { return unexpired(tx, c.parsed.Offered) })
		for i, w := range wants {
			reads[i].Citation = c.parsed.Cite(tx.State(), tx.Now(), c.citingID(), w)
			if alias := reads[i].Alias; alias.Call != 0 {
				reads[i].OwnName = ownName(records.line(alias))
			}
			if reads[i].Cited() {
				lines[i] = records.line(reads[i].Evidence.Handle)
			} else {
				reads[i].Unexpired = recent()
			}
		}
	})

	// The records are parsed here, outside the ledger's lock.
	for i, w := range wants {
		read := &reads[i]
		read.Content = decodeRecord(lines[i], w.Need.Consulted || w.Need.Recheck != nil)
		if err == nil && read.Content != nil && read.Content.Notes.Part != nil {
			read.Siblings, err = c.siblings(read.Record)
		}
	}
	return reads, err
}

// ownName returns the name of the record that a stored alias stands for, or "".
func ownName(alias []byte) core.RecordID {
	var name string
	if content := decodeRecord(alias, true); content != nil {
		name, _ = content.Version.(string)
	}
	return core.RecordID(name)
}

// siblings returns the run's valid reads of a record, the latest first.
func (c *activeCall) siblings(record core.Record) (all []facts.Sibling, err error) {
	var reads []core.Evidence
	var lines [][]byte
	err = c.engine.Ledger.View(func(tx *trace.Tx) {
		reads = c.parsed.Siblings(tx.State(), tx.Now(), c.citingID(), record)
		records := newRecordStore(tx)
		for _, read := range reads[:min(len(reads), facts.MaxRecords)] {
			lines = append(lines, records.line(read.Handle))
		}
	})
	for i, line := range lines {
		if content := decodeRecord(line, true); content != nil {
			all = append(all, facts.Sibling{Evidence: reads[i], Content: *content})
		}
	}
	return all, err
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
