package hook

import (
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
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/shell"
	"github.com/interlock-gate/interlock/internal/worktree"
)

// A Finding is one answer of a Checkup.
type Finding struct {
	// Holds is false too where the answer is unknown.
	Holds bool
	Text  string
}

func holds(text string) Finding { return Finding{true, text} }

func lacks(format string, args ...any) Finding { return Finding{Text: fmt.Sprintf(format, args...)} }

// Checkup says whether an agent that starts in one folder would run the hook.
type Checkup struct {
	// Present says that some settings have the hook, whether or not it works.
	Present                bool
	Installed, On, Trusted Finding
	// Words are those of the hook's command.
	Words []string
	// Fired is zero if the hook never has.
	Fired time.Time
}

// Examine looks at an agent's settings for a folder. file, if not "", is one more that the agent is given.
// state is the folder that a hook uses unless its command names another.
func Examine(ctx context.Context, of agent.Name, dir, file, state string) Checkup {
	files := settingsFiles(of, dir, file)
	c := Checkup{Installed: lacks("no: run `interlock hook install %s`", of), On: SwitchedOn(of, dir, file)}
	for _, path := range files {
		var s settings
		if err := readJSON(path, &s); err != nil {
			c.Present, c.Installed = true, lacks("unknown: %v", err)
			break
		}
		if words := s.command(subscriptions[of][len(subscriptions[of])-1].event); words != nil {
			c.Present, c.Words = true, words
			c.Installed, state = s.installed(of, path, words), stateIn(words, state)
		}
	}
	if c.Present {
		c.Trusted = Trusted(ctx, of, dir)
	}
	if info, err := os.Stat(firingFile(state, of)); err == nil {
		c.Fired = info.ModTime()
	}
	return c
}

func firingFile(state string, of agent.Name) string { return filepath.Join(state, "fired-"+string(of)) }

// noteFiring leaves the time of an event for Examine. If that fails, the time there is only older.
func noteFiring(state string, of agent.Name) { _ = os.WriteFile(firingFile(state, of), nil, 0o600) }

// settingsFiles lists the files from which an agent takes its hooks, those that yield to others first.
func settingsFiles(of agent.Name, dir, file string) []string {
	own, _ := SettingsFile(of)
	files := []string{own}
	for _, project := range slices.Compact([]string{cmp.Or(worktree.Root(dir), dir), dir}) {
		files = append(files, filepath.Join(project, "."+string(of), filepath.Base(own)))
		if of == agent.Claude {
			files = append(files, filepath.Join(project, ".claude", "settings.local.json"))
		}
	}
	if file != "" {
		files = append(files, file)
	}
	return append(files, managedFiles[of]...)
}

var managedFiles = map[agent.Name][]string{
	agent.Claude: {"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"},
	agent.Gemini: {"/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"},
}

// settings is what the three agents' files say of hooks.
type settings struct {
	Hooks map[string]jsontext.Value `json:"hooks"`

	DisableAllHooks       *bool `json:"disableAllHooks"`
	AllowManagedHooksOnly *bool `json:"allowManagedHooksOnly"`

	HooksConfig struct {
		Enabled  *bool    `json:"enabled"`
		Disabled []string `json:"disabled"`
	} `json:"hooksConfig"`
	Security struct {
		FolderTrust struct {
			Enabled *bool `json:"enabled"`
		} `json:"folderTrust"`
	} `json:"security"`
}

// readJSON reads a file that may have comments. One that is missing or empty says nothing.
func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	text := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && text == "" {
		return nil
	}
	if err == nil {
		data, err = hujson.Standardize([]byte(text + "\n"))
	}
	if err == nil {
		err = json.Unmarshal(data, into, jsontext.AllowDuplicateNames(true))
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", path, err)
	}
	return nil
}

// command returns the words of Interlock's hook for an event, or nil. One that is only for some tools does not count.
func (s settings) command(event string) []string {
	var groups []struct {
		Matcher string `json:"matcher"`
		Hooks   []struct {
			Command string `json:"command"`
		} `json:"hooks"`
	}
	_ = json.Unmarshal(s.Hooks[event], &groups) // in any other shape, the agent would not find the hook either
	for _, group := range groups {
		for _, e := range group.Hooks {
			isForAll := slices.Contains([]string{"", "*", ".*"}, group.Matcher)
			if commands, _ := shell.Words(e.Command); strings.HasSuffix(e.Command, mark) && commands != nil && isForAll {
				return commands[0]
			}
		}
	}
	return nil
}

func (s settings) installed(of agent.Name, path string, words []string) Finding {
	program := words[max(slices.Index(words, "hook")-1, 0)]
	if _, err := exec.LookPath(program); err != nil {
		return lacks("in %s, but %s is gone, so every call is stopped: install again", path, program)
	}
	for _, wanted := range subscriptions[of] {
		if s.command(wanted.event) == nil {
			return lacks("in %s, but not for every %s: install again", path, wanted.event)
		}
	}
	return holds("in " + path)
}

// stateIn returns the state folder that a hook's command names, or else the usual one.
func stateIn(words []string, usual string) string {
	if at := slices.Index(words, "--state"); at >= 0 && at+1 < len(words) {
		return words[at+1]
	}
	for _, word := range words {
		if home, is := strings.CutPrefix(word, "XDG_STATE_HOME="); is {
			return filepath.Join(home, "interlock")
		}
	}
	return usual
}
