package promise_test

import (
	"slices"
	"strings"
	"testing"
)

// layers lists the product's packages from the top. One may import only those of
// later layers, and those inside its own folder. A package takes its nearest listed folder's place.
var layers = [][]string{
	{"cmd/interlock"},
	{"internal/cli"},
	{"gate", "internal/httpapi", "internal/demo"},
	{"internal/draft", "internal/clientconfig", "internal/scenario", "internal/telemetry"},
	{
		"internal/mcp/proxy", "internal/harness", "internal/hook", "internal/undo",
		"internal/grade", "internal/auth", "internal/audit", "internal/console",
	},
	{"internal/mcp/upstream", "internal/login", "internal/recording", "internal/operator"},
	{"internal/history"},
	{"internal/mcp/wire", "internal/engine"},
	{"internal/refusal", "internal/probe", "internal/agent", "internal/image", "internal/monitor", "spec"},
	{"internal/facts", "internal/compare", "trace"},
	{"internal/policy", "internal/handle"},
	{"internal/expr", "internal/shown", "internal/secret", "internal/ownfiles", "internal/footprint", "internal/sql"},
	{"internal/value", "internal/shell", "internal/worktree", "core"},
	{"internal/container", "internal/version"},
}

func place(path string) (folder string, layer int) {
	for folder = path; folder != ""; folder = folder[:max(strings.LastIndex(folder, "/"), 0)] {
		layer = slices.IndexFunc(layers, func(l []string) bool { return slices.Contains(l, folder) })
		if layer >= 0 {
			break
		}
	}
	return folder, layer
}

func TestImportsRunOneWay(t *testing.T) {
	listing := output(t, "go", "list", "-deps", "-f", "{{.ImportPath}}{{range .Imports}} {{.}}{{end}}",
		module+"/cmd/interlock", module+"/gate")
	edges := 0
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		from, ours := strings.CutPrefix(paths[0], module+"/")
		folder, layer := place(from)
		if ours && layer < 0 {
			t.Errorf("the product links %s, which is in no layer", from)
		}
		for _, path := range paths[1:] {
			to, own := strings.CutPrefix(path, module+"/")
			if other, below := place(to); ours && own && other != folder && below <= layer {
				t.Errorf("%s imports %s, which is not below it", from, to)
			} else if ours && path == "unsafe" ||
				from == "internal/facts" && slices.Contains([]string{"os", "net", "net/http", "context", "log/slog"}, path) {
				t.Errorf("%s imports %s", from, path)
			}
			edges++
		}
	}
	if edges == 0 {
		t.Error("no import was listed")
	}
}
