package mutant

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// A source is a package as this machine would build it, with its types.
type source struct {
	name, dir string
	files     []sourceFile
	info      *types.Info
}

type sourceFile struct {
	name, text string
	syntax     *ast.File
}

// listed is what `go list` says of a package.
type listed struct {
	ImportPath, Name, Dir, Export string
	GoFiles                       []string
}

// list returns the package in dir, and the compiled form of all that it imports.
func list(dir string) (last listed, exports map[string]string, err error) {
	var complaints bytes.Buffer
	cmd := exec.Command("go", "list", "-deps", "-export", "-json=ImportPath,Name,Dir,Export,GoFiles", ".")
	cmd.Dir, cmd.Stderr = dir, &complaints
	out, err := cmd.Output()
	if err != nil {
		return last, nil, fmt.Errorf("go list in %s: %w\n%s", dir, err, &complaints)
	}
	exports = map[string]string{}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
		last = listed{}
		if err := packages.Decode(&last); err != nil {
			return last, nil, err
		}
		exports[last.ImportPath] = last.Export
	}
	return last, exports, nil
}

// load parses the package in dir and checks its types.
func load(dir string) (source, error) {
	p, exports, err := list(dir)
	if err != nil {
		return source{}, err
	}
	s := source{name: p.Name, dir: p.Dir, info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}}
	set := token.NewFileSet()
	var trees []*ast.File
	for _, name := range p.GoFiles {
		text, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil {
			return s, err
		}
		syntax, err := parser.ParseFile(set, name, text, 0)
		if err != nil {
			return s, err
		}
		s.files = append(s.files, sourceFile{name, string(text), syntax})
		trees = append(trees, syntax)
	}
	compiled := importer.ForCompiler(set, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	_, err = (&types.Config{Importer: compiled}).Check(p.ImportPath, set, trees, s.info)
	return s, err
}
