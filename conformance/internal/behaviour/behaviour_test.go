package behaviour

import (
	"reflect"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
)

func TestExportFitsARealClockAndRealAmounts(t *testing.T) {
	const start, month = 1_800_000_000_000, 30 * 24 * 3600 * 1000
	limits := []core.Limit{{Amount: 250_000_000, Max: 20_000_000_000, Window: month}}
	text, err := export([]Trace{{Steps: []Step{
		{Cmd: core.Command{Time: start, Facts: core.Facts{Limits: limits}}},
		{Cmd: core.Command{Time: start + 9}, Out: []core.Event{{Deadline: start + 20}}},
	}}})
	for _, want := range []string{"time |-> 1,", "amount |-> 1, max |-> 80, window |-> 10", "time |-> 10]", "deadline |-> 21]"} {
		if err != nil || !strings.Contains(text, want) {
			t.Errorf("%v: the module lacks %q:\n%s", err, want, text)
		}
	}
	if limits[0].Window != month {
		t.Error("the export changed the trace")
	}
}

func TestADoctoredTraceDiffersAtItsStepAlone(t *testing.T) {
	honest := Random(1, 400)
	doctored := Doctor(honest)
	if len(doctored) < 4 {
		t.Fatalf("only %d forgeries apply", len(doctored))
	}
	for _, d := range doctored {
		for i, step := range d.Steps {
			if reflect.DeepEqual(step, honest.Steps[i]) == (i+1 == d.Doctored) {
				t.Errorf("%s: step %d, doctored at %d", d.Name, i+1, d.Doctored)
			}
		}
	}
}
