package hook_test

import (
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/hook"
	"github.com/interlock-gate/interlock/internal/value"
)

func TestInstallingTouchesNothingElse(t *testing.T) {
	const theirs = `{"matcher": "Edit", "hooks": [{"type": "command", "command": "lint # interlock"}]}`
	for _, settings := range []string{
		"{}", "{\n  \"b\": 1.50,\n  \"a\": \"\\u00e9\"\n}\n", "\ufeff{\r\n\t\"a\": []\r\n}\r\n",
		`{"hooks": {"PreToolUse": [` + theirs + `], "Other": []}, "z": 9007199254740993}`,
		"// mine\n{\"a\": 1 /* why */\n}",
	} {
		for _, name := range []agent.Name{agent.Claude, agent.Codex, agent.Gemini} {
			old, _ := hook.Install([]byte(settings), name, "old")
			installed, err := hook.Install(old, name, "new")
			if err != nil || strings.Contains(string(installed), "old") || strings.Count(string(installed), "exit 2") != 1 {
				t.Fatalf("%q became %s, %v", settings, installed, err)
			}
			if _, err := value.ParseStrict([]byte(strings.TrimPrefix(string(installed), "\ufeff"))); err != nil &&
				!strings.Contains(settings, "//") {
				t.Errorf("%s is no JSON: %v", installed, err)
			}
			if left, err := hook.Uninstall(installed); string(left) != settings {
				t.Errorf("%q was left as %q, %v", settings, left, err)
			}
		}
	}
}

func TestUninstallingSparesWhatWasAddedSince(t *testing.T) {
	const ours = `{"command": "x # interlock hook"}`
	left, err := hook.Uninstall(
		[]byte(`{"hooks": {"A": [{"hooks": [{"command": "y"} , ` + ours + `]}], "B": [{"matcher": "*", "hooks": [` + ours + `]}]}}`))
	if want := `{"hooks": {"A": [{"hooks": [{"command": "y"} ]}]}}`; string(left) != want {
		t.Errorf("got %s, %v", left, err)
	}
}

func TestSettingsThatCannotBeReadAreAnError(t *testing.T) {
	for _, settings := range []string{"[]", `{"a": `, `{"hooks": []}`, `{"hooks": {"Stop": {}}}`, "\xff\xfe{\x00}\x00"} {
		if out, err := hook.Install([]byte(settings), agent.Claude, "x"); err == nil {
			t.Errorf("%q became %s", settings, out)
		}
	}
}
