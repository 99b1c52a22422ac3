package e2e_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Function tools, through the packages in clients/.

const functions = `[
  {"type": "function", "function": {"name": "get_note",
    "parameters": {"type": "object", "properties": {"note_id": {"type": "string"}}, "required": ["note_id"]}}},
  {"name": "update_note", "input_schema": {"type": "object",
    "properties": {"note_id": {"type": "string"}, "text": {"type": "string"}}, "required": ["note_id", "text"]}},
  {"name": "send_mail", "inputSchema": {"type": "object"}},
  {"type": "function", "name": "get_report", "strict": true, "parameters": {"type": "object", "properties": {}}}
]`

// serveFunctions serves an unedited draft, but for a person who confirms each mail. It returns what plays that person and an operator.
func serveFunctions(t *testing.T) (g *site, people func()) {
	w := newWorld(t, "")
	w.write("tools.json", "\ufeff"+functions)
	w.ok(os.Remove(w.path("policy.yaml")))
	w.contains(w.run("init", "--tools", "tools.json", "-o", "policy.yaml"), "evidence for the note")
	drafted, _, _ := strings.Cut(w.file("policy.yaml"), "  send_mail:")
	w.write("policy.yaml", drafted+"  send_mail: {writes: [], confirm: true}\n  get_report: {}\nwait: 0s\n")
	g = w.serve()
	return g, func() {
		w.run("confirm", w.pendingCall(), "--as", "requester")
		w.run("cancel", w.recorded(`{"kind":"dispatched","tool":"get_report"}`).at("call").text())
	}
}

func (g *site) runClient(cmd *exec.Cmd, people func()) {
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	cmd.Env = append(os.Environ(), "INTERLOCK_URL="+g.url, "INTERLOCK_TOKEN="+g.agent, "no_proxy=127.0.0.1",
		"PYTHONPATH=../clients/python", "PYTHONDONTWRITEBYTECODE=1")
	g.ok(cmd.Start())
	g.Cleanup(func() {
		_ = cmd.Process.Kill()
		g.Log(&out)
	})
	people()
	g.ok(cmd.Wait())
	g.recorded(`{"kind":"refused","tool":"update_note","reason":"stale"}`)
	g.recorded(`{"kind":"ended","tool":"update_note","outcome":"executed"}`)
}

func TestEachToolComesBackInItsOwnForm(t *testing.T) {
	g, _ := serveFunctions(t)
	g.run("disable", "send_mail")
	g.has(g.do(http.StatusOK, g.agent, "POST /v1/runs/r/tools", `{"tools":`+functions+`}`), `{"tools":[
		{"function":{"parameters":{"properties":{"evidence":null}}}},
		{"input_schema":{"required":["note_id","text","evidence"]}},
		{"strict":true,"parameters":{"required":[]}}]}`)
	g.do(http.StatusBadRequest, g.agent, "POST /v1/runs/r/tools", `{"tools":[{"type":"web_search"}]}`)
}

func TestThePythonPackage(t *testing.T) {
	python := needs(t, "python3", "install Python 3")
	g, people := serveFunctions(t)
	g.runClient(exec.Command(python, "testdata/clients/agent.py", g.path("tools.json")), people)
}

func TestTheTypeScriptPackageInsideTheAISDK(t *testing.T) {
	installed := filepath.Dir(filepath.Dir(npm(t, ".bin/tsc")))
	g, people := serveFunctions(t)
	g.ok(os.CopyFS(g.path("package"), os.DirFS("../clients/typescript")))
	g.ok(os.CopyFS(g.path("app"), os.DirFS("testdata/clients")))
	g.env = []string{"PATH=" + installed + "/.bin:" + os.Getenv("PATH"), "INSTALLED=" + installed}
	g.user(`cd package; npm pack --silent; cd ../app; echo '{"type":"module"}' > package.json
		npm install --offline --no-audit --no-fund --silent ../package/*.tgz
		for name in ai zod @types; do ln -s "$INSTALLED/$name" node_modules/; done
		tsc --strict --skipLibCheck --types node --module nodenext --target es2023 agent.ts`)
	g.runClient(exec.Command("node", g.path("app/agent.js")), people)
}
