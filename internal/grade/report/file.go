package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/grade/runs"
)

// A format writes the parts of a report.
type format interface {
	run(io.Writer, *grade.Run) error
	problem(io.Writer, runs.Problem) error
	head(io.Writer, *grade.Summary) error
	tail() string
}

// File is a report in the making. Its totals come first but are known last, so
// the runs wait in a scratch file beside it.
type File struct {
	path    string
	format  format
	scratch *os.File
	body    *bufio.Writer
	err     error
}

func newFile(path string, f format) (*File, error) {
	scratch, err := os.CreateTemp(filepath.Dir(path), ".interlock-*")
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return &File{path: path, format: f, scratch: scratch, body: bufio.NewWriter(scratch)}, nil
}

// Run adds a run.
func (f *File) Run(r *grade.Run) {
	if f.err == nil {
		f.err = f.format.run(f.body, r)
	}
}

// Problem adds something that could not be graded.
func (f *File) Problem(p runs.Problem) {
	if f.err == nil {
		f.err = f.format.problem(f.body, p)
	}
}

// Finish writes the report.
func (f *File) Finish(s *grade.Summary) error {
	_, err := f.body.WriteString(f.format.tail())
	if err := errors.Join(f.err, err, f.body.Flush()); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, err)
	}
	out, err := os.Create(f.path)
	if err != nil {
		return err
	}
	err = f.format.head(out, s)
	if err == nil {
		_, err = io.Copy(out, io.NewSectionReader(f.scratch, 0, 1<<62))
	}
	return errors.Join(err, out.Close())
}

// Close removes the scratch file.
func (f *File) Close() error { return errors.Join(f.scratch.Close(), os.Remove(f.scratch.Name())) }
