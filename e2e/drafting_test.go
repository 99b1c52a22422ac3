package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestADraftInReceiptsModeLoads(t *testing.T) {
	w := newWorld(t, "")
	w.write("policy.yaml", w.output(w.command("init", "--receipts", "--", "sdkserver")))
	w.contains(w.file("policy.yaml"), "mode: receipts\n")
	w.run("policy", "check", "policy.yaml")
}

func TestADraftIsSafeUneditedOnARealServer(t *testing.T) {
	server := npm(t, ".bin/mcp-server-filesystem")
	w := newWorld(t, "")
	w.write("note", "kept")
	w.write("other", "kept")
	w.contains(w.run("init", "--no-preset", "--probe", "-o", "probed.yaml", "--", server, w.dir), "which shows that there is none")
	w.ok(os.Rename(w.path("probed.yaml"), w.path("policy.yaml")))
	a := agent{w.proxy()}
	a.reply(a.ask("initialize", greeting("{}")))
	at := func(name, rest string) string { return fmt.Sprintf(`{"path":%q%s}`, w.path(name), rest) }
	a.does("missing_evidence", "write_file", at("note", `,"content":"lost"`))
	head := func() doc { return a.does("executed", "read_text_file", at("note", `,"head":1`)) }
	a.does("missing_evidence", "write_file", at("note", `,"content":"lost"`), head())
	// An earlier read of the whole does not vouch for lines that were added since.
	a.does("executed", "read_text_file", at("note", ""))
	w.write("note", "kept\nadded")
	a.does("recheck_failed", "write_file", at("note", `,"content":"lost"`), head())
	seen := a.does("executed", "read_text_file", at("note", ""))
	a.does("wrong_record", "move_file", fmt.Sprintf(`{"source":%q,"destination":%q}`, w.path("note"), w.path("other")), seen)
	a.does("executed", "write_file", at("note", `,"content":"changed"`), seen)
	a.does("executed", "write_file", at("new", `,"content":"made"`))
	w.contains(w.file("note")+w.file("other")+w.file("new"), "changedkeptmade")
}

func TestInitSendsHeadersAndKeepsThemOutOfTheDraft(t *testing.T) {
	w := newWorld(t, "")
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "list_orders", InputSchema: map[string]string{"type": "object"}}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer open-sesame" {
			handler.ServeHTTP(out, r)
		} else {
			out.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer site.Close()
	w.contains(w.exits(2, "init", "--url", site.URL), "401")
	out := w.run("init", "--url", site.URL, "-H", "Authorization: Bearer open-sesame", "-o", "shop.yaml")
	w.contains(out, "set SERVER_TOKEN")
	if strings.Contains(out+w.file("shop.yaml"), "sesame") {
		t.Error("the secret was written")
	}
	w.contains(w.file("shop.yaml"), "\nname: shop\n")
	w.contains(w.exits(2, "policy", "check", "shop.yaml", "--servers"), "SERVER_TOKEN is not set")
	w.env = []string{"SERVER_TOKEN=open-sesame"}
	w.contains(w.run("policy", "check", "shop.yaml", "--servers"), "list_orders  nothing: a read")
}

func TestARecordingIsPrivateAndTeachesADraft(t *testing.T) {
	w := newWorld(t, strings.Replace(billing, "roles: support\n", "roles: support\n    redact: [card]\n", 1)+"enforce: false\n")
	client := w.proxy(append([]string{"--record", "calls.jsonl"}, w.puppet()...)...)
	p := (&pair{w, client, w.accept()}).greet("{}")
	for _, id := range []string{"C100001", "C100002", "C100003"} {
		_, answer := p.through("get_charge", `{"id":"`+id+`"}`, textResult(`{"id":"`+id+`","version":7}`))
		p.through("refund", fmt.Sprintf(`{"charge_id":%q,"card":"4242-4242","evidence":[%s]}`, id, answer.handle()),
			textResult("refunded to 4242-4242"))
	}
	p.through("refund", `{"charge_id":"C100004"}`, textResult("refunded"))
	p.quiet()
	info, err := os.Stat(w.path("calls.jsonl"))
	w.ok(err)
	if info.Mode().Perm() != 0o600 || strings.Contains(w.file("calls.jsonl"), "4242") || strings.Contains(w.file("calls.jsonl"), "ev_") {
		t.Fatal(info.Mode(), w.file("calls.jsonl"))
	}
	w.write("ledger.jsonl", w.run("ledger", "export"))
	w.contains(w.exits(1, "grade", "--policy", "policy.yaml", "ledger.jsonl"), "were not used on it")
	for _, from := range []string{"calls.jsonl", "ledger.jsonl"} {
		w.contains(w.run("init", "--from", from, "-o", from+".yaml"), "(in the runs it was, 3 of 4 times)")
		w.contains(w.exits(1, "grade", "--policy", from+".yaml", "calls.jsonl"), "4 writes, 1 violation")
	}
	w.write("broken.json", "{")
	w.contains(w.exits(2, "init", "--from", "calls.jsonl", "broken.json"), "no policy was drafted")
}

func TestExplainShowsTheRuleThatFailed(t *testing.T) {
	p := connect(t, billing+"  checked: {<<: *refund, require: charge.amount < 5}\n")
	call := p.refuses("checked", p.read("1"), "requirement_failed").report().at("call").text()
	for _, want := range []string{"charge.amount < 5", "no such key: amount", "evidence"} {
		p.contains(p.run("explain", call), want)
	}
}

func TestACaseCanBeDisabledByItself(t *testing.T) {
	p := connect(t, billing+`  manage: {cases: [{name: get, when: args.op == "get"}, {name: void, when: args.op == "void", writes: []}]}`)
	p.run("disable", "manage.void")
	p.agent.call("manage", `{"op":"void"}`)
	p.ended(agent{p.agent}.reply(doc(fmt.Sprintf(`"r%d"`, p.agent.count))), "refused not_sent tool_disabled")
	id := p.agent.call("manage", `{"op":"get"}`)
	p.server.answer(p.server.gets(`{"method":"tools/call"}`), textResult("here"))
	p.ended(agent{p.agent}.reply(id), "executed executed")
	p.recorded(`{"kind":"attempted","tool":"manage","case":"get"}`)
}

func TestTheMemoryPresetSeesAChangeFromOutside(t *testing.T) {
	server := npm(t, ".bin/mcp-server-memory")
	w := newWorld(t, "version: 1\npreset: memory\n")
	w.env = []string{"MEMORY_FILE_PATH=" + w.path("memory.jsonl")}
	entity := func(observation string) string {
		return `{"type":"entity","name":"A","entityType":"person","observations":["` + observation + `"]}`
	}
	w.write("memory.jsonl", entity("old"))
	a := agent{w.proxy("--", server)}
	a.reply(a.ask("initialize", greeting("{}")))
	seen := a.does("executed", "read_graph", `{}`)
	w.write("memory.jsonl", entity("new"))
	a.does("stale", "delete_entities", `{"entityNames":["A"]}`, seen)
	a.does("executed", "delete_entities", `{"entityNames":["A"]}`, a.does("executed", "search_nodes", `{"query":"A"}`))
}
