package tour

import (
	"strings"
	"testing"
)

func TestScenes(t *testing.T) {
	for _, scene := range Scenes() {
		t.Run(scene.Name, func(t *testing.T) {
			if export, err := scene.Play(t.Context(), t.TempDir()); err != nil || len(export) == 0 {
				t.Fatalf("%d bytes of ledger, %v", len(export), err)
			}
		})
	}
}

func TestAWrongScriptFails(t *testing.T) {
	scene := Scene{"wrong", plainPut, func(s *stage) { s.call(done, "put", `{"id":"A"}`) }}
	if _, err := scene.Play(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "missing_evidence") {
		t.Fatalf("got %v, want the refusal", err)
	}
}
