package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/grade/runs"
)

// JUnit starts a report with a test case for each run, which fails on a new violation.
func JUnit(path string) (*File, error) { return newFile(path, &junit{}) }

type junit struct{ failures int }

type testCase struct {
	XMLName xml.Name `xml:"testcase"`
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Failure *fault   `xml:"failure"`
	Error   *fault   `xml:"error"`
}

type fault struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

func (c testCase) write(w io.Writer) error {
	text, err := xml.Marshal(c)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", text)
	}
	return err
}

// run writes one run as a test case.
func (j *junit) run(w io.Writer, r *grade.Run) error {
	c := testCase{Name: r.Name, Class: r.File}
	if r.New > 0 {
		j.failures++
		var lines []string
		for _, finding := range r.Findings {
			lines = append(lines, finding.String())
		}
		if more := r.New - len(lines); more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", more))
		}
		c.Failure = &fault{lines[0], string(r.Findings[0].Verdict), strings.Join(lines, "\n")}
	}
	return c.write(w)
}

func (*junit) problem(w io.Writer, p runs.Problem) error {
	name := fmt.Sprintf("line %d, column %d", p.At.Line, p.At.Column)
	if p.At.Line == 0 {
		name = "the file"
	}
	return testCase{Name: name, Class: p.File, Error: &fault{p.Err.Error(), "unreadable", p.String()}}.write(w)
}

func (j *junit) head(w io.Writer, s *grade.Summary) error {
	counts := fmt.Sprintf(`tests="%d" failures="%d" errors="%d"`, s.Runs+s.Problems, j.failures, s.Problems)
	_, err := fmt.Fprintf(w, "%s<testsuites %s>\n<testsuite name=\"interlock grade\" %[2]s>\n", xml.Header, counts)
	return err
}

func (*junit) tail() string { return "</testsuite>\n</testsuites>\n" }
