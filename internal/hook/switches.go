package hook

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/internal/worktree"
)

// This file knows the ways in which each agent may leave an installed hook unused.

// SwitchedOn says whether an agent's settings for a folder let hooks run. file is as for Examine.
func SwitchedOn(of agent.Name, dir, file string) Finding {
	on := holds("yes")
	for _, path := range settingsFiles(of, dir, file) {
		var s settings
		if of == agent.Codex {
			on = codexSwitch(filepath.Join(filepath.Dir(path), "config.toml"), on)
			continue
		}
		switch err := readJSON(path, &s); {
		case err != nil:
			return lacks("unknown: %v", err)
		case slices.ContainsFunc(s.HooksConfig.Disabled, func(name string) bool { return strings.HasSuffix(name, mark) }):
			return lacks("no: the hook is switched off by hooksConfig.disabled in %s", path)
		case s.AllowManagedHooksOnly != nil && *s.AllowManagedHooksOnly && s.command("PreToolUse") == nil:
			return lacks("no: your hooks are switched off by allowManagedHooksOnly in %s", path)
		case s.DisableAllHooks != nil && of == agent.Claude:
			on = switchedBy(!*s.DisableAllHooks, "disableAllHooks", path)
		case s.HooksConfig.Enabled != nil && of == agent.Gemini:
			on = switchedBy(*s.HooksConfig.Enabled, "hooksConfig.enabled", path)
		}
	}
	return on
}

func switchedBy(isOn bool, key, path string) Finding {
	if isOn {
		return holds("yes")
	}
	return lacks("no: hooks are switched off by %s in %s", key, path)
}

func codexSwitch(path string, otherwise Finding) Finding {
	var config struct{ Features map[string]any }
	data, err := os.ReadFile(path)
	if err == nil {
		err = toml.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &config)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return lacks("unknown: %s cannot be read: %v", path, err)
	}
	for _, key := range []string{"hooks", "codex_hooks"} {
		if isOn, given := config.Features[key].(bool); given {
			return switchedBy(isOn, "features."+key, path)
		}
	}
	return otherwise
}

// Trusted says whether an agent trusts its hooks in a folder.
func Trusted(ctx context.Context, of agent.Name, dir string) Finding {
	switch of {
	case agent.Claude:
		return holds("yes: Claude Code asks for no trust beyond that of the folder")
	case agent.Codex:
		return codexTrust(ctx, dir)
	default:
		return geminiTrust(dir)
	}
}

// geminiTrust applies Gemini CLI's rule: the longest entry that covers the folder decides.
func geminiTrust(dir string) Finding {
	file, _ := SettingsFile(agent.Gemini)
	var s settings
	rules := map[string]string{}
	list := cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(filepath.Dir(file), "trustedFolders.json"))
	if err := errors.Join(readJSON(file, &s), readJSON(list, &rules)); err != nil {
		return lacks("unknown: %v", err)
	}
	var longest string
	for path, level := range rules {
		covered := path
		if level == "TRUST_PARENT" {
			covered = filepath.Dir(path)
		}
		if worktree.Within(worktree.Real(dir), worktree.Real(covered)) && len(path) > len(longest) {
			longest = path
		}
	}
	asks, forced := s.Security.FolderTrust.Enabled, os.Getenv("GEMINI_CLI_TRUST_WORKSPACE")
	if forced == "true" || forced != "false" && (asks != nil && !*asks || strings.HasPrefix(rules[longest], "TRUST_")) {
		return holds("yes, in " + dir)
	}
	return lacks("no: Gemini CLI runs no hook in %s until you trust that folder, with /permissions", dir)
}

// codexHook is one of Codex's hooks, as its app server lists them.
type codexHook struct {
	Command string `json:"command"`
	Enabled bool   `json:"enabled"`
	Trust   string `json:"trustStatus"`
}

// codexTrust asks Codex, which trusts a hook by a digest of its entry.
func codexTrust(ctx context.Context, dir string) Finding {
	hooks, err := askCodex(ctx, dir)
	hooks = slices.DeleteFunc(hooks, func(h codexHook) bool { return !strings.HasSuffix(h.Command, mark) })
	switch {
	case err != nil:
		return lacks("unknown: Codex could not be asked (%v); look in its /hooks", err)
	case len(hooks) == 0:
		return lacks("no: Codex does not load the hook in %s", dir)
	case slices.ContainsFunc(hooks, func(h codexHook) bool { return !h.Enabled }):
		return lacks("no: the hook is switched off in Codex's /hooks")
	case slices.ContainsFunc(hooks, func(h codexHook) bool { return h.Trust != "trusted" && h.Trust != "managed" }):
		return lacks("no: Codex skips the hook until you trust it in /hooks")
	}
	return holds("yes")
}

func askCodex(ctx context.Context, dir string) ([]codexHook, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "codex", "app-server")
	cmd.WaitDelay = time.Second
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() { _, _ = in.Close(), cmd.Wait() }() // it ends with its input
	defer context.AfterFunc(ctx, func() { _ = out.Close() })()
	fmt.Fprintf(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"interlock","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%s]}}
`, value.Quote(dir))
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		var answer struct {
			ID     int `json:"id"`
			Result struct {
				Data []struct {
					Hooks []codexHook `json:"hooks"`
				} `json:"data"`
			} `json:"result"`
		}
		if json.Unmarshal(lines.Bytes(), &answer) == nil && answer.ID == 2 {
			if len(answer.Result.Data) == 0 {
				break
			}
			return answer.Result.Data[0].Hooks, nil
		}
	}
	return nil, errors.New("it gave no list of its hooks")
}
