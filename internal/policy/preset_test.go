package policy_test

import (
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/policy/preset"
)

func TestEveryPresetLoads(t *testing.T) {
	for _, name := range preset.Names() {
		for _, text := range []string{string(preset.Text(name)), "version: 1\nname: mine\npreset: " + name} {
			if p, err := policy.Parse(name, []byte(text)); err != nil || len(p.Tools) == 0 {
				t.Errorf("%s: %v %v", name, err, p)
			}
		}
	}
}

func TestAKeyTakesThePlaceOfThePresets(t *testing.T) {
	const start = "version: 1\nname: mine\npreset: [filesystem, git]\n"
	p, err := policy.Parse("p", []byte(start+"tools:\n  edit_file: {confirm: true, acts_within: 9s}\n  git_log:\n  mine: {}\n"))
	if err != nil {
		t.Fatal(err)
	}
	edit := p.Tools["edit_file"]
	if !edit.MayConfirm() || edit.ActsWithin.Seconds() != 9 || !edit.Needs[0].Renew || edit.Preset != "" || edit.Line != 5 {
		t.Errorf("%+v", edit)
	}
	if add := p.Tools["git_add"]; add.Preset != "git" || add.Line != 3 || p.Tools["mine"] == nil || p.Tools["git_log"] == nil {
		t.Errorf("%+v", add)
	}
	for text, want := range map[string]string{
		"version: 1\npreset: filesytem":            `p:2:9: there is no preset "filesytem"; did you mean "filesystem"?`,
		"version: 1\npreset: ../preset/git":        "there is no preset",
		"version: 1\npreset: [github, gitlab]":     "the presets github and gitlab both have a tool get_file_contents",
		start + "tools: {edit_file: {confrim: 1}}": `p:4:21: unknown key "confrim"`,
		start + "tools: {edit_file: yes}":          "p:4:20: expected keys and values",
		start + "tools: {git_status: {reads: []}}": "p:3:0: no tool reads a record of kind \"status\"",
	} {
		if _, err := policy.Parse("p", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
