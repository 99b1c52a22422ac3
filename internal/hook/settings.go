package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/interlock-gate/interlock/internal/agent"
)

// mark ends each command that Install adds, as a comment of the shell. Uninstall knows them by it.
const mark = " # interlock hook"

// SettingsFile returns where an agent keeps the hooks of all its user's projects.
func SettingsFile(of agent.Name) (string, error) {
	home, err := os.UserHomeDir()
	switch of {
	case agent.Claude:
		return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json"), err
	case agent.Codex:
		return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "hooks.json"), err
	default:
		return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini", "settings.json"), err
	}
}

type entry struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	// Timeout is in seconds, but for Gemini CLI in milliseconds.
	Timeout   int64  `json:"timeout"`
	OnFailure string `json:"onFailure,omitzero"`
	Async     bool   `json:"async,omitzero"`
}

// entryFor returns one hook as an agent's settings spell it.
func entryFor(of agent.Name, s subscription, command string) entry {
	e := entry{Type: "command", Command: command + mark, Timeout: int64(agentTimeout.Seconds()), Async: s.moment == afterBatch}
	if s.moment == beforeCall { // only status 2, with a reason, stops the call in all agents
		e.Command = command + ` || { echo "Interlock could not check this call, so it did not run. Tell the user." >&2; exit 2; }` + mark
	} else { // at any other time, status 2 would hide a result or keep the agent from ending its turn
		e.Command = command + " || exit 1" + mark
	}
	switch {
	case of != agent.Gemini && s.moment == beforeCall:
		e.OnFailure = "block"
	case of == agent.Codex && (s.event == "SessionEnd" || s.event == "Interrupt"):
		e.Timeout = 3 // the most that it allows
	case of == agent.Gemini:
		e.Timeout = agentTimeout.Milliseconds()
	}
	return e
}

// Install returns an agent's settings with the shell command as its hook, in place
// of an earlier one. All else stays byte for byte, comments too.
func Install(settings []byte, of agent.Name, command string) ([]byte, error) {
	return edit(settings, func(root *hujson.Object) error {
		hooks, ok := member(root, "hooks", &hujson.Object{}, 1).(*hujson.Object)
		if !ok {
			return errors.New(`"hooks" is not an object`)
		}
		for _, s := range subscriptions[of] {
			groups, ok := member(hooks, s.event, &hujson.Array{}, 2).(*hujson.Array)
			if !ok {
				return fmt.Errorf(`%q in "hooks" is not a list`, s.event)
			}
			text, err := json.Marshal(map[string][]entry{"hooks": {entryFor(of, s, command)}},
				jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
			group, syntax := hujson.Parse(append(indent(3), text...))
			if err != nil || syntax != nil {
				return errors.Join(err, syntax)
			}
			groups.Elements = append(groups.Elements, group)
		}
		return nil
	})
}

// Uninstall returns the settings without what Install added.
func Uninstall(settings []byte) ([]byte, error) {
	if len(bytes.TrimSpace(settings)) == 0 {
		return settings, nil
	}
	return edit(settings, func(*hujson.Object) error { return nil })
}

// edit takes Interlock's hooks out of the settings, and then makes a change.
func edit(settings []byte, change func(root *hujson.Object) error) ([]byte, error) {
	text := bytes.TrimPrefix(settings, []byte("\ufeff"))
	order := settings[:len(settings)-len(text)]
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{\n}\n")
	}
	file, err := hujson.Parse(text)
	if err != nil {
		return nil, err
	}
	root, ok := file.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	prune(root, []string{"hooks", "", "", "hooks", ""})
	if err := change(root); err != nil {
		return nil, err
	}
	return slices.Concat(order, file.Pack()), nil
}

// prune removes Interlock's entries at the end of a path, in which "" is any
// member or item. It reports whether that has left nothing of the value.
func prune(v hujson.ValueTrimmed, path []string) (gone bool) {
	if len(path) == 0 {
		command := (&hujson.Value{Value: v}).Find("/command")
		return command != nil && strings.HasSuffix(text(*command), mark)
	}
	switch v := v.(type) {
	case *hujson.Object:
		had := len(v.Members)
		v.Members = slices.DeleteFunc(v.Members, func(m hujson.ObjectMember) bool {
			return (path[0] == "" || path[0] == text(m.Name)) && prune(m.Value.Value, path[1:])
		})
		if n := len(v.Members); 0 < n && n < had {
			endWithoutComma(&v.Members[n-1].Value, &v.AfterExtra)
		}
		return len(v.Members) < had && (len(v.Members) == 0 || path[0] != "") // a group is nothing without its hooks
	case *hujson.Array:
		had := len(v.Elements)
		v.Elements = slices.DeleteFunc(v.Elements, func(item hujson.Value) bool { return prune(item.Value, path[1:]) })
		if n := len(v.Elements); 0 < n && n < had {
			endWithoutComma(&v.Elements[n-1], &v.AfterExtra)
		}
		return had > 0 && len(v.Elements) == 0
	}
	return false
}

// endWithoutComma moves the space after a last item, for which hujson would write a comma that JSON does not allow.
func endWithoutComma(last *hujson.Value, after *hujson.Extra) {
	*after = slices.Concat(last.AfterExtra, *after)
	last.AfterExtra = nil
}

func text(v hujson.Value) string {
	literal, _ := v.Value.(hujson.Literal)
	return literal.String()
}

// member returns the value that an agent would take for a name, which is the last. If there is none it adds one.
func member(o *hujson.Object, name string, empty hujson.ValueTrimmed, depth int) hujson.ValueTrimmed {
	for _, m := range slices.Backward(o.Members) {
		if text(m.Name) == name {
			return m.Value.Value
		}
	}
	switch empty := empty.(type) {
	case *hujson.Object:
		empty.AfterExtra = indent(depth)
	case *hujson.Array:
		empty.AfterExtra = indent(depth)
	}
	o.Members = append(o.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: indent(depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: []byte(" "), Value: empty},
	})
	return empty
}

func indent(depth int) []byte { return []byte("\n" + strings.Repeat("  ", depth)) }
