package clientconfig

import (
	"cmp"
	"os"
	"path/filepath"
)

// Place is a file in which a client keeps servers.
type Place struct{ Client, Path string }

// Places lists where the clients keep their user's servers, and those of the project in dir. The files need not exist.
func Places(dir string) []Place {
	home, _ := os.UserHomeDir()
	config, _ := os.UserConfigDir()
	in := func(variable string, otherwise ...string) string {
		return cmp.Or(os.Getenv(variable), filepath.Join(otherwise...))
	}
	return []Place{
		{"Claude Desktop", filepath.Join(config, "Claude", "claude_desktop_config.json")},
		{"Claude Code", filepath.Join(in("CLAUDE_CONFIG_DIR", home), ".claude.json")},
		{"Claude Code", filepath.Join(dir, ".mcp.json")},
		{"Cursor", filepath.Join(home, ".cursor", "mcp.json")},
		{"Cursor", filepath.Join(dir, ".cursor", "mcp.json")},
		{"VS Code", filepath.Join(config, "Code", "User", "mcp.json")},
		{"VS Code", filepath.Join(config, "Code", "User", "settings.json")},
		{"VS Code", filepath.Join(dir, ".vscode", "mcp.json")},
		{"Gemini CLI", filepath.Join(in("GEMINI_CLI_HOME", home), ".gemini", "settings.json")},
		{"Gemini CLI", filepath.Join(dir, ".gemini", "settings.json")},
		{"Codex", filepath.Join(in("CODEX_HOME", home, ".codex"), "config.toml")},
		{"Codex", filepath.Join(dir, ".codex", "config.toml")},
	}
}
