package fuzz_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/fuzz"
	"github.com/interlock-gate/interlock/spec"
)

// FuzzRules lets coverage steer the generator: each byte is one of its choices.
func FuzzRules(f *testing.F) {
	f.Add([]byte(strings.Repeat("reads, writes and operators' acts; ", 40)))
	f.Fuzz(func(t *testing.T, choices []byte) {
		g := fuzz.NewGenerator(func(n int) (choice int) {
			if len(choices) > 0 {
				choice, choices = int(choices[0])%n, choices[1:]
			}
			return choice
		})
		state, model := core.New(), spec.New()
		for len(choices) > 0 {
			cmd := g.Next()
			got, want := state.Step(cmd), model.Step(cmd)
			if !reflect.DeepEqual(want, got) {
				t.Fatalf("%+v (-model +core):\n%s", cmd, cmp.Diff(want, got))
			}
			g.Observe(got)
		}
	})
}

func TestTargetsAreFoundAndCanFail(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module sample\n\ngo 1.26\n",
		"a_test.go": `package sample
import "testing"
func TestOther(*testing.T) {}
func FuzzBroken(f *testing.F) { f.Add(1); f.Fuzz(func(t *testing.T, _ int) { t.Fatal("found it") }) }`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	targets, err := fuzz.Targets(t.Context(), dir)
	if want := []fuzz.Target{{Package: "sample", Name: "FuzzBroken"}}; err != nil || !cmp.Equal(want, targets) {
		t.Fatalf("got %v, %v; want %v", targets, err, want)
	}
	if err := targets[0].Run(t.Context(), dir, time.Minute); err == nil || !strings.Contains(err.Error(), "found it") {
		t.Fatalf("got %v, want the target's failure", err)
	}
}
