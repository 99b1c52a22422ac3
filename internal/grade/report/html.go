package report

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/value"
)

//go:embed page.html
var pageSource string

// HTML starts a page with each run's timeline. It needs runs that kept their steps.
func HTML(path string) (*File, error) {
	parts, err := template.New("").Funcs(template.FuncMap{"visible": value.Visible}).Parse(pageSource)
	if err != nil {
		return nil, err
	}
	return newFile(path, &page{parts: parts})
}

type page struct {
	parts *template.Template
	count int
	// flagged holds the first runs with a violation, and flattered the first of those that were scored a success.
	flagged, flattered []link
}

type link struct {
	Number int
	Name   string
}

const mostLinks = 200

// run writes one run's timeline.
func (p *page) run(w io.Writer, r *grade.Run) error {
	p.count++
	if r.Violations > 0 && len(p.flagged) < mostLinks {
		p.flagged = append(p.flagged, link{p.count, r.Name})
	}
	if r.Violations > 0 && r.Success != nil && *r.Success && len(p.flattered) < mostLinks {
		p.flattered = append(p.flattered, link{p.count, r.Name})
	}
	score := ""
	if r.Success != nil && *r.Success {
		score = "scored a success"
	} else if r.Success != nil {
		score = "scored a failure"
	}
	return p.parts.ExecuteTemplate(w, "run", struct {
		*grade.Run
		Number                  int
		Score, Written, Flagged string
	}{r, p.count, score, counted(r.Writes, "write"), counted(r.Violations, "violation")})
}

func (p *page) problem(w io.Writer, problem runs.Problem) error {
	return p.parts.ExecuteTemplate(w, "problem", problem.String())
}

// head writes the summary, with links to the runs that deserve a look.
func (p *page) head(w io.Writer, s *grade.Summary) error {
	type linked struct {
		Section
		Links []link
	}
	var sections []linked
	for _, section := range Sections(s) {
		sections = append(sections, linked{Section: section})
		if section.lead != "" && p.flattered != nil {
			sections[len(sections)-1] = linked{Section{Title: section.lead}, p.flattered}
		}
	}
	if p.flagged != nil {
		sections = append(sections, linked{Section{Title: "Runs with a violation"}, p.flagged})
	}
	return p.parts.ExecuteTemplate(w, "head", struct {
		Sections       []linked
		Problems, Most int
	}{sections, s.Problems, mostLinks})
}

func (*page) tail() string { return "</main>\n</body>\n</html>\n" }
