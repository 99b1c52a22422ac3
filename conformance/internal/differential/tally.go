package differential

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/monitor"
)

// Tally says how deep the runs went.
type Tally struct {
	Runs       int                 `json:"runs"`
	Operations int                 `json:"operations"`
	Writes     int                 `json:"writes_attempted"`
	Admitted   int                 `json:"writes_admitted"`
	Kinds      map[core.Kind]int   `json:"kinds"`
	Reasons    map[core.Reason]int `json:"reasons"`
	// Cases counts what the monitors checked, by invariant.
	Cases map[string]int `json:"monitored_cases"`

	writes map[core.CallID]bool
}

func newTally() *Tally {
	return &Tally{Kinds: map[core.Kind]int{}, Reasons: map[core.Reason]int{}, Cases: map[string]int{}, writes: map[core.CallID]bool{}}
}

// count takes a write as admitted once, and not if only shadow mode let it through.
func (t *Tally) count(cmd core.Command, events []core.Event) {
	t.Operations++
	for _, e := range events {
		t.Kinds[e.Kind]++
		if e.Reason != "" {
			t.Reasons[e.Reason]++
		}
		if e.Kind == core.Attempted && cmd.Op != core.OpProceed {
			t.writes[e.Call] = cmd.Op == core.OpAttempt && cmd.Facts.Terms.Effect
			if t.writes[e.Call] {
				t.Writes++
			}
		}
		if e.Kind == core.Dispatched && e.Reason == "" && t.writes[e.Call] {
			t.writes[e.Call] = false
			t.Admitted++
		}
	}
}

func (t *Tally) finish(counts []monitor.Count) {
	t.Runs++
	for _, c := range counts {
		t.Cases[c.Invariant] += c.Cases
	}
}

var declaration = regexp.MustCompile(`(?m)^\t\w+ +(Kind|Reason) += "(\w+)"`)

// Shortfall reports the kinds, reasons and invariants that never came up, and too few
// admitted writes. It reads the vocabulary from core's source, under the
// module's root, so that a new word cannot be overlooked.
func (t *Tally) Shortfall(root string) error {
	source, err := os.ReadFile(filepath.Join(root, "core", "event.go"))
	if err != nil {
		return err
	}
	var faults []error
	words := declaration.FindAllStringSubmatch(string(source), -1)
	if len(words) < len(t.Kinds)+len(t.Reasons) {
		faults = append(faults, errors.New("events use words that core/event.go does not declare"))
	}
	for _, w := range words {
		if w[1] == "Kind" && t.Kinds[core.Kind(w[2])] == 0 || w[1] == "Reason" && t.Reasons[core.Reason(w[2])] == 0 {
			faults = append(faults, fmt.Errorf("no run reached %s %s", w[1], w[2]))
		}
	}
	for _, c := range monitor.New().Counts() {
		if t.Cases[c.Invariant] == 0 {
			faults = append(faults, errors.New("no run had a case of "+c.Invariant))
		}
	}
	if t.Admitted*10 < t.Writes {
		faults = append(faults, fmt.Errorf("only %d of %d writes were admitted", t.Admitted, t.Writes))
	}
	return errors.Join(faults...)
}
