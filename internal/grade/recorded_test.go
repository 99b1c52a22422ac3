package grade_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

const (
	shared  = "../../../shared/runs/"
	airline = "../../examples/airline.yaml"
)

// tauBench returns 100 real runs, as a JSON array.
func tauBench(t testing.TB) []byte {
	data, err := os.ReadFile(shared + "airline.json")
	if err != nil {
		t.Skip("NOT RUN: the tau-bench runs are not at ../shared/runs beside the checkout")
	}
	return data
}

func load(t testing.TB, path string) *policy.Policy {
	p, err := policy.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func summarise(t testing.TB, p *policy.Policy, data []byte) grade.Summary {
	g := grade.New(p, grade.Options{
		OnWrite: func(*grade.Write) {}, OnRun: func(*grade.Run) {}, OnProblem: func(p runs.Problem) { t.Error(p) },
	})
	g.Read(t.Context(), "runs", bytes.NewReader(data))
	return g.Summary
}

// The counts are those of a script that shares nothing with Interlock.
func TestTauBench(t *testing.T) {
	data := tauBench(t)
	s := summarise(t, load(t, shared+"airline.yaml"), data)
	want := map[grade.Verdict]grade.Count{
		grade.Supported:      {All: 112, InFailed: 86, InSuccessful: 26, Executed: 79},
		"requirement_failed": {All: 9, InFailed: 7, InSuccessful: 2, Executed: 9},
	}
	diff := cmp.Diff(want, s.Verdicts) + cmp.Diff([]string{"task-34/trial-0", "task-34/trial-1"}, s.FlatteredNames)
	if diff != "" || s.Runs != 100 {
		t.Errorf("%d runs\n%s", s.Runs, diff)
	}
}

func BenchmarkTauBench(b *testing.B) {
	var lines []byte
	for _, run := range value.Items(tauBench(b)) {
		lines = append(append(lines, run...), '\n')
	}
	for _, c := range []struct{ name, path string }{{"partial", shared + "airline.yaml"}, {"example", airline}} {
		b.Run(c.name, func(b *testing.B) { benchmark(b, load(b, c.path), lines) })
	}
}

func benchmark(b *testing.B, p *policy.Policy, data []byte) {
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		summarise(b, p, data)
	}
}
