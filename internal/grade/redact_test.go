package grade_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/grade/report"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/policy"
)

func TestThePageIsRedacted(t *testing.T) {
	p, err := policy.Parse("p.yaml", []byte(`version: 1
tools:
  login: {redact: password}
  pay: {writes: [], redact: cards.number}
`))
	if err != nil {
		t.Fatal(err)
	}
	turns := []turn{
		{{"login", `{"user":"shown-1","password":"SECRET"}`, "ok"}},
		{{"login", `{"Password":"SECRET"}`, "ok"}},
		{{"pay", `{"cards":[{"brand":"shown-2","number":"SECRET"}]}`, "ok"}},
	}
	recordings := map[string]string{"cut short": runObject(chat(append(turns, turn{{"login", `{"password":"SECRET`, "no"}})...))}
	for format, write := range formats {
		recordings[format] = write(turns...)
	}
	for format, recording := range recordings {
		path := filepath.Join(t.TempDir(), "page.html")
		file, err := report.HTML(path)
		if err != nil {
			t.Fatal(err)
		}
		g := grade.New(p, grade.Options{
			Timelines: true,
			OnWrite:   func(*grade.Write) {},
			OnRun:     file.Run,
			OnProblem: func(p runs.Problem) { t.Error(p) },
		})
		g.Read(t.Context(), "f", strings.NewReader(recording))
		if err := file.Finish(&g.Summary); err != nil {
			t.Fatal(err)
		}
		file.Close()
		data, _ := os.ReadFile(path)
		page := string(data)
		if strings.Contains(page, "SECRET") || !strings.Contains(page, "shown-1") || !strings.Contains(page, "shown-2") {
			t.Errorf("as %s:\n%s", format, page)
		}
	}
}
