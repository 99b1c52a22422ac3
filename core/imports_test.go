package core

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The list names what is allowed, so that a new route to I/O or a clock fails too.
var purePackages = []string{"cmp", "container/heap", "errors", "iter", "maps", "slices", "strconv", "strings", containers}

const containers = "github.com/interlock-gate/interlock/internal/container"

func TestCoreIsPure(t *testing.T) {
	names, err := filepath.Glob("*.go")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no source: %v", err)
	}
	more, err := filepath.Glob("../internal/container/*.go")
	if err != nil || len(more) == 0 {
		t.Fatalf("found no containers: %v", err)
	}
	for _, name := range append(names, more...) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.ImportSpec:
				if path, _ := strconv.Unquote(node.Path.Value); !slices.Contains(purePackages, path) {
					t.Errorf("%s imports %s", name, path)
				}
			case *ast.GoStmt, *ast.ChanType:
				t.Errorf("%s uses a goroutine or a channel", name)
			case *ast.Ident:
				if node.Name == "print" || node.Name == "println" {
					t.Errorf("%s prints", name)
				}
			}
			return true
		})
	}
}
