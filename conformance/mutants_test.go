package conformance

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/interlock-gate/interlock/conformance/internal/mutant"
)

func TestTheListsOfSurvivorsNameRealMutants(t *testing.T) {
	ofCore, coreErr := mutant.Generate(filepath.Join("..", "core"))
	ofFacts, factsErr := mutant.Generate(filepath.Join("..", factsPackage))
	ofRuntime, runtimeErr := runtimeSchema("..")
	if err := errors.Join(coreErr, factsErr, runtimeErr); err != nil {
		t.Fatal(err)
	}
	for file, schema := range map[string]*mutant.Schema{
		"equivalent.txt": ofCore, "equivalent-facts.txt": ofFacts, "survivors.txt": ofRuntime,
	} {
		if _, err := explanations("..", schema, file); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}
