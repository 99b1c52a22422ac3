package script

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestScenarios(t *testing.T) {
	names, err := filepath.Glob("../../testdata/*/*.txt")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no script: %v", err)
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			steps, err := Parse(string(text))
			if err != nil || len(steps) == 0 {
				t.Fatalf("%d commands, %v", len(steps), err)
			}
			if err := Run(steps); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestAWrongScriptFails(t *testing.T) {
	steps, err := Parse("{\"op\":\"halt\",\"time\":1}\n  resumed\n")
	if err != nil {
		t.Fatal(err)
	}
	if err := Run(steps); err == nil || !strings.Contains(err.Error(), "command 1") {
		t.Errorf("got %v, want a failure at command 1", err)
	}
	if _, err := Parse(`{"op":"halt","tmie":1}`); err == nil {
		t.Error("a misspelt field was accepted")
	}
}
