// Package preset holds the rules for well-known servers, and for coding agents. Each preset is an ordinary policy
// file. Package policy merges one into a file that names it, and `interlock init` picks one for a server that it
// knows.
package preset

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// byServer has each preset under the name that its server gives in a handshake.
var byServer = map[string]string{
	"secure-filesystem-server": "filesystem",
	"memory-server":            "memory",
	"mcp-git":                  "git",
	"github-mcp-server":        "github",
	"gitlab-mcp-server":        "gitlab",
}

// For returns the name of a server's preset, or "".
func For(server string) string { return byServer[server] }

// Text returns a preset's file, or nil.
func Text(name string) []byte {
	text, _ := files.ReadFile(name + ".yaml")
	return text
}

// Names lists the presets.
func Names() []string {
	names, _ := fs.Glob(files, "*.yaml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}
