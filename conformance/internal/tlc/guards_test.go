package tlc

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/spec"
)

func TestEveryGuardIsListedWithAnInvariantOrAReason(t *testing.T) {
	list, err := os.ReadFile("../../../" + GuardsFile)
	if err != nil {
		t.Fatal(err)
	}
	guards, err := Guards(string(list))
	if err != nil || len(guards) == 0 {
		t.Fatalf("%d guards: %v", len(guards), err)
	}
	for _, g := range guards {
		named := slices.ContainsFunc(spec.Invariants(), func(i spec.Invariant) bool { return i.Name == g.Breaks })
		if modules, err := g.opened(); err != nil || !strings.Contains(modules["Vocabulary.tla"], "OpenMust") || g.Breaks != "" && !named {
			t.Errorf("%s cannot be forced open, or breaks no named invariant: %v", g.Name, err)
		}
	}
	if _, err := Guards("Decide: TRUE\n  A reason."); err == nil || !strings.Contains(err.Error(), "do not have") {
		t.Errorf("a guard that does not exist gave %v", err)
	}
}
