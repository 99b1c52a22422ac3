package monitor

import (
	"go/build"
	"strings"
	"testing"
)

// That each monitor rejects a broken gate, and accepts a sound one, is shown in conformance.
func TestOnlyTheStandardLibraryIsImported(t *testing.T) {
	p, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range p.Imports {
		if strings.Contains(path, ".") {
			t.Errorf("the monitors import %s", path)
		}
	}
}

func TestWhatHasRunOutIsForgotten(t *testing.T) {
	m := New()
	for id := range int64(5000) {
		id, found := id+1, Sighting{Record: Record{ID: string(rune(id))}, Version: "1"}
		facts := Facts{Ceiling: 5, HandleTTL: 10, Keep: 10, Limits: []Limit{{Key: "reads", Amount: 1, Max: 20, Window: 10}}}
		for _, s := range []Step{
			{
				3 * id, Input{Op: "attempt", Time: id, Call: id, Facts: facts},
				[]Event{{Kind: "attempted", Call: id}, {Kind: "dispatched", Call: id}},
			},
			{3*id + 2, Input{Op: "answer", Time: id, Call: id, Reply: "executed", Found: []Sighting{found}}, []Event{
				{Kind: "ended", Call: id, Outcome: "executed", Target: "executed", Evidence: []Evidence{{Handle{id, 1}, found}}},
			}},
		} {
			if err := m.Step(&s); err != nil {
				t.Fatal(err)
			}
		}
	}
	if held := len(m.calls) + len(m.open) + len(m.reads) + len(m.records) + len(m.budgets[""]["reads"].windows); held > 500 {
		t.Errorf("%d entries are held after 5,000 reads, of which about ten are alive", held)
	}
}
