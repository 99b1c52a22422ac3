package agent_test

import (
	"maps"
	"testing"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/value"
)

func TestPredict(t *testing.T) {
	read := func(string) string { return "one\r\ntwo\r\none\r\n" }
	patch := func(body string) string {
		return string(value.Of(map[string]string{"command": "*** Begin Patch\n" + body + "*** End Patch\n"}))
	}
	for args, want := range map[string]map[string]string{
		`{"content":"new"}`:                                        {"/d/a": "new"},
		`{"old_string":"one","new_string":"1"}`:                    {"/d/a": "1\ntwo\none\n"},
		`{"old_string":"one","new_string":"1","replace_all":true}`: {"/d/a": "1\ntwo\n1\n"},
		`{"old_string":"three","new_string":"3"}`:                  nil,
		patch("*** Update File: a\n@@ two\n-one\n+1\n"):            {"/d/a": "one\ntwo\n1"},
		patch("*** Update File: a\n@@\n-three\n+3\n"):              nil,
		patch("*** Add File: b\n+x\n+y\n"):                         {"/d/b": "x\ny"},
	} {
		got := agent.Call{Args: value.Raw(args), Dir: "/d", Files: []string{"/d/a"}}.Predict(read)
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}
