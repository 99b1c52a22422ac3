// Package audit is `interlock ledger verify`. It checks a ledger's signatures with package trace, has the model in
// package spec make every decision again, and has package monitor look for a broken invariant. It does not run
// core, which is what is being checked. It also derives each call's facts again from its policy (policies.go).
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
	// The rest is set by a replay. From and To are the times of the first event and the last.
	From, To   core.Time
	Invariants []monitor.Count
	Derived    *Derivation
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

// Export checks an export. If its error is a Contradiction, all else holds, and the Summary is complete.
func Export(export io.Reader, o Options) (s Summary, err error) {
	model := spec.NewReplay(core.View{})
	monitors := monitor.New()
	audit := trace.Audit{Key: o.Key, Checkpoint: o.Checkpoint, Archive: o.Archive, Base: func(events int64, state core.View) {
		s.Archived = events
		monitors = monitor.From(ObservedBase(events, state))
		model = spec.NewReplay(state) // which goes on to change it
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
	s.Derived = newDerivation()
	judge := func(steps []trace.Step) {
		var err error
		for i := 0; i < len(steps) && err == nil; i++ {
			err = errors.Join(steps[i].Check(model.Step(steps[i].Command)), monitors.Step(Observed(steps[i])))
			s.Derived.step(&steps[i])
		}
		judged <- err
	}
	audit.Visit = func(step trace.Step) error {
		s.From, s.To = cmp.Or(s.From, step.Wall()), step.Wall()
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
	s.Invariants = monitors.Counts()
	s.Derived.end()
	return s, cmp.Or(err, unreadable, s.Derived.first)
}

// Stored checks a ledger where it lies, by way of its export. With no key it takes the ledger's own.
func Stored(r *trace.Reader, o Options) (Summary, error) {
	o.Key = cmp.Or(o.Key, r.PublicKey())
	// The archived events' contents are still in the store, so the export is made of the segments too.
	how := trace.Exporting{Checkpoint: o.Checkpoint, Archive: o.Archive}
	export, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(r.Export(w, how))
	}()
	summary, err := Export(export, o)
	export.Close()
	<-done
	return summary, err
}
