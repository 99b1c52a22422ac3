package mutant

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Edit replaces the text Old, which must occur once in the file. In New, $old is
// the old text, $on is true under the mutant, and $or(a, b) is a under it and else b.
type Edit struct{ File, Old, New string }

// Choose adds one mutant that makes all the edits, in the module at root.
func (s *Schema) Choose(root, name string, edits ...Edit) error {
	if s.Files == nil {
		s.Files = map[string]string{}
	}
	id := len(s.Mutants) + 1
	s.Mutants = append(s.Mutants, Mutant{Name: name, id: id})
	var faults []error
	for _, e := range edits {
		file := filepath.Join(root, e.File)
		if s.Files[file] == "" {
			source, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			dir := filepath.Dir(file)
			s.Files[file], s.Files[filepath.Join(dir, supportFile)] = string(source), fmt.Sprintf(support, filepath.Base(dir))
		}
		if n := strings.Count(s.Files[file], e.Old); n != 1 {
			faults = append(faults, fmt.Errorf("%s: %s has %q %d times", name, e.File, e.Old, n))
		}
		text := strings.NewReplacer("$old", e.Old, "$on", fmt.Sprintf("mutantIs(%d)", id),
			"$or(", fmt.Sprintf("mutantOr(%d, ", id)).Replace(e.New)
		s.Files[file] = strings.Replace(s.Files[file], e.Old, text, 1)
	}
	return errors.Join(faults...)
}
