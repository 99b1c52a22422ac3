// Package audit is `interlock ledger verify`. It checks a ledger's signatures with package trace, has the model in
// package spec make every decision again, and has package monitor look for a broken invariant. It does not run
// core, which is what is being checked.
package audit

import (
	"cmp"
	"errors"
	"io"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/monitor"
	"github.com/interlock-gate/interlock/spec"
	"github.com/interlock-gate/interlock/trace"
)

// Summary says what was checked.
type Summary struct {
	Events int64
	// Archived is how many of the first were not seen. The replay then starts from the signed base.
	Archived int64
	Replayed bool
	// Invariants is empty unless the replay started at event 1.
	Invariants []monitor.Count
}

// Options says what to check an export against.
type Options struct {
	Key string
	// Checkpoint, if not nil, is one that the export must extend.
	Checkpoint []byte
	// Archive, if not empty, is the folder of the archived segments.
	Archive        string
	SignaturesOnly bool
}

// Export checks an export.
func Export(export io.Reader, o Options) (s Summary, err error) {
	model := spec.NewReplay(core.View{})
	monitors := monitor.New()
	audit := trace.Audit{Key: o.Key, Checkpoint: o.Checkpoint, Archive: o.Archive, Base: func(events int64, state core.View) {
		s.Archived, model = events, spec.NewReplay(state)
	}}
	if o.SignaturesOnly {
		s.Events, err = audit.Verify(export)
		return s, err
	}
	// The steps are judged a batch at a time, beside the reading of the next.
	const batchSize = 256
	var batch []trace.Step
	judged := make(chan error, 1)
	judged <- nil
	judge := func(steps []trace.Step) {
		var err error
		for i := 0; i < len(steps) && err == nil; i++ {
			err = steps[i].Check(model.Step(steps[i].Command))
			if s.Archived == 0 { // a monitor takes no state on trust
				err = errors.Join(err, monitors.Step(Observed(steps[i])))
			}
		}
		judged <- err
	}
	audit.Visit = func(step trace.Step) error {
		batch = append(batch, step)
		if len(batch) < batchSize {
			return nil
		}
		if err := <-judged; err != nil {
			judged <- err
			return err
		}
		go judge(batch)
		batch = make([]trace.Step, 0, batchSize)
		return nil
	}
	events, unreadable := audit.Verify(export)
	err = <-judged
	if err == nil {
		judge(batch)
		err = <-judged
	}
	s.Events, s.Replayed = events, true
	if s.Archived == 0 {
		s.Invariants = monitors.Counts()
	}
	return s, cmp.Or(err, unreadable)
}

// Stored checks a ledger where it lies, by way of its export. With no key it takes the ledger's own.
func Stored(r *trace.Reader, o Options) (Summary, error) {
	o.Key = cmp.Or(o.Key, r.PublicKey())
	proveFor := o.Checkpoint
	if o.Archive != "" { // the segments need no proof
		proveFor = nil
	}
	export, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(r.Export(w, proveFor))
	}()
	summary, err := Export(export, o)
	export.Close()
	<-done
	return summary, err
}
