// Command plainlint checks the one rule of style that golangci-lint has no linter for:
// an "if" or a "switch" may declare with ":=", and do nothing else.
// An assignment or a call in that place is easy to miss, so it gets a line of its own.
//
// It takes a folder, and exits 1 if any Go file below it breaks the rule. `make lint` runs it.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: plainlint FOLDER")
		os.Exit(2)
	}
	faults, err := checkTree(os.DirFS(os.Args[1]))
	if err != nil {
		fmt.Fprintln(os.Stderr, "plainlint:", err)
		os.Exit(2)
	}
	for _, at := range faults {
		fmt.Printf("%s: move this statement out of the condition\n", at)
	}
	if len(faults) > 0 {
		os.Exit(1)
	}
}

// checkTree returns the places that break the rule, in all Go files but those of npm packages.
func checkTree(tree fs.FS) (faults []token.Position, err error) {
	files := token.NewFileSet()
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "node_modules":
			return fs.SkipDir
		case filepath.Ext(path) != ".go":
			return nil
		}
		source, err := fs.ReadFile(tree, path)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if init := initOf(node); init != nil && !declares(init) {
				faults = append(faults, files.Position(init.Pos()))
			}
		}
		return nil
	})
	return faults, err
}

// initOf returns the statement before a condition's semicolon, or nil.
func initOf(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	}
	return nil
}

func declares(s ast.Stmt) bool {
	assignment, ok := s.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}
