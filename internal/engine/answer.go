package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// observe has the policy read the target's response. Where the policy leaves its meaning open, the server is asked.
func (c *activeCall) observe(ctx context.Context) {
	c.answer = c.response.Answer.Read(c.decided.NeedsContent() || c.decided.Call.Tool.Undo != nil)
	size := len(c.answer.Text)
	value.Reclaim(size)
	if reads := c.decided.Reads(); reads != nil {
		ctx, cancel := c.patience(ctx)
		c.answer = inquiry{c.engine, c.id, c.req, c.decided.Call, c.decided.Now}.complete(ctx, c.input.Route.Server, reads, c.answer, nil)
		cancel()
	}
	c.reading = c.decided.Observe(c.answer)
	if c.req.renewal != nil {
		c.difference = c.req.renewal.Judge(&c.reading, c.answer.Noise)
	}
	if c.reading.Reply != core.ReplyExecuted && !c.answer.Lost {
		c.targetError = fmt.Sprintf("%.2000s", cmp.Or(c.answer.Text, string(c.answer.Structured)))
	}
	if !c.answer.Lost && c.decided.Call.Tool.Undo == nil {
		c.answer.Text = "" // nothing else reads it
		value.Reclaim(size)
	}
	if c.decided.Effect() && !c.answer.Lost {
		c.engine.cutOffs.answered(c.route())
	}
}

// commitAnswer puts the reading in the ledger, in time or late, and stores the records that it found.
func (c *activeCall) commitAnswer() error {
	cmd := c.reading.Command(c.id)
	detail := trace.Noting(c.reading.Trouble)
	detail.Names = c.decided.NamesAfter(c.reading)
	if c.answer.Lost {
		detail.Note = c.decided.Call.WithoutSecrets(c.answer.Text)
	}
	if c.note != "" {
		detail.Note = strings.TrimPrefix(detail.Note+"; "+c.note, "; ")
	}
	records := encodeRecords(c.reading.Found)
	var answer []byte
	if c.decided.Call.Tool.Undo != nil && cmd.Reply == core.ReplyExecuted {
		answer = encodeAnswer(c.answer)
	}
	result := c.encodeResult(cmd.Reply)
	err := c.engine.Ledger.Update(func(tx *trace.Tx) {
		before, known := tx.State().Call(c.id)
		if known && !before.Live() && cmd.Reply == core.ReplyDoubt {
			return // no news
		}
		if cmd.Reply == core.ReplyStopped && c.decided.Effect() {
			records = newRecordStore(tx).copies(before.Spent)
		}
		if known && result != nil {
			cmd.Unheard = c.keepResult(tx, before, result)
		}
		for _, e := range tx.Step(cmd, detail) {
			if e.Call == c.id && len(e.Evidence) > 0 {
				c.storeRecords(tx, tx.Now()+2*core.Time(before.Terms.HandleTTL)+core.Time(before.Terms.Ceiling), records)
			}
		}
		if c.memo != nil && cmd.Reply != core.ReplyDoubt { // it holds the arguments, which nothing needs any more
			tx.Put(memoName(c.id), tx.Now(), nil)
		}
		if known && c.targetError != "" {
			c.storeRemarks(tx, facts.Remark{Text: c.targetError})
		}
		if known && answer != nil {
			tx.Put(blobName(c.id, blobAnswer), tx.Now()+2*core.Time(before.Terms.Keep), answer)
		}
	})
	c.recorded = err == nil
	for i := range c.reading.Found { // a retry observes anew
		c.reading.Found[i].Content = facts.Content{Notes: c.reading.Found[i].Content.Notes}
	}
	value.Reclaim(len(records))
	return err
}

// awaitLateAnswer waits out the policy's "late" for the answer to a call that has
// ended. An answer that the ledger cannot take is offered again until then.
func (c *activeCall) awaitLateAnswer(patient bool) {
	defer c.exchange.Forget()
	late := time.NewTimer(c.decided.Call.Policy.Late)
	defer late.Stop()
	over, cancel := context.WithCancel(context.Background())
	cancel() // the caller has gone, so the server is asked nothing more
	for last := false; ; {
		var again <-chan time.Time
		if c.response.Answer != nil {
			c.observe(over)
			if c.commitAnswer() == nil {
				return
			}
			again = time.After(time.Second)
		}
		if last {
			break
		}
		select {
		case c.response = <-c.responses:
			continue
		case <-again:
			continue
		case <-late.C:
		case <-c.engine.closing.Done():
		}
		last = true
		select {
		case c.response = <-c.responses:
		default:
		}
	}
	if c.response.Answer != nil {
		c.engine.Log.Error("an answer could not be recorded; the call stays unknown", "call", c.id, "failed", c.answer.Failed)
	} else if patient {
		c.exchange.Signal()
	}
}
