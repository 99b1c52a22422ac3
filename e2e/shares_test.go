package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

const crowded = `version: 1
name: crowded
ceiling: 10m
wait: 0s
cut_off_after: 0
shares: {calls: 4, doubts: 3, handles: 2, requests: 2}
roles: {supervisor: [approver]}
tools:
  get_charge: {reads: {record: charge, id: result.id, version: result.version}}
  pay: {writes: [], ceiling: 50ms}
  hold: {writes: []}
  ask: {writes: [], approve: {by: supervisor}}
`

func (g *site) admit(token, tool string, n int) doc {
	return g.do(http.StatusOK, token, "POST /v1/runs/r/calls", fmt.Sprintf(`{"tool":%q,"arguments":{"n":%d}}`, tool, n))
}

func (g *site) refusesForRoom(tool, remedy string) {
	g.Helper()
	g.contains(string(g.has(g.admit(g.agent, tool, -1), `{"end":{"reason":"overloaded"}}`)), remedy)
}

func TestTortureANoisyNeighbourTakesOnlyItsShare(t *testing.T) {
	w := newWorld(t, crowded)
	posts := &peer{world: w, lines: make(chan doc, 100)}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); doc(body).at("event").text() == "near_limit" {
			posts.lines <- doc(body)
		}
	}))
	t.Cleanup(receiver.Close)
	g, quiet := w.serve("--webhook", receiver.URL), w.token("quiet")
	w.has(g.do(http.StatusOK, "", "GET /healthz", ""), `{"status":"ok","near":null}`)

	for n := range 3 {
		w.recorded(`{"kind":"ended","call":` + string(g.admit(g.agent, "pay", n).at("task", "call")) + `}`)
	}
	g.refusesForRoom("pay", "`interlock settle --principal agent --target ")
	g.harnessRead("C1")
	w.has(g.admit(quiet, "hold", 0), `{"end":null}`)
	w.has(g.do(http.StatusOK, "", "GET /healthz", ""), `{"status":"near_limit","near":["doubts"]}`)
	w.has(g.do(http.StatusOK, g.operator, "GET /v1/status", ""),
		`{"near_limits":[{"resource":"doubts","principal":"agent","used":3,"limit":3}]}`)
	w.contains(string(g.do(http.StatusOK, "", "GET /metrics", "")), `interlock_near_limit{resource="doubts"} 1`+"\n")
	posts.gets(`{"resource":"doubts","principal":"agent","policy":"crowded","used":3,"limit":3}`)
	w.contains(w.log(), "a limit is near")

	settle := []string{"settle", "--principal", "agent", "--target", "stopped", "--note", "the server was down"}
	w.contains(w.run(append(settle, "--dry-run")...), "would settle 3 calls\n")
	g.refusesForRoom("pay", "")
	w.contains(w.run(append(settle, "--tool", "hold")...), "settled 0 calls\n")
	w.contains(w.run(settle...), "settled 3 calls\n")

	for n := range 2 {
		g.admit(g.agent, "ask", n)
	}
	g.refusesForRoom("ask", "`interlock reject --principal agent`")
	w.has(g.admit(quiet, "ask", 0), `{"end":{"reason":"approval"}}`)
	w.contains(w.exits(1, "reject", "--all", "--as", "stranger"), "3 of 3 acts were denied")
	w.contains(w.run("reject", "--principal", "agent", "--as", "approver"), "rejected 2 calls\n")
	w.has(g.admit(g.agent, "ask", 2), `{"end":{"reason":"approval"}}`)

	g.harnessRead("C2")
	g.refusesForRoom("get_charge", "`interlock close --principal agent`")
	w.contains(w.run("close", "--all", "--dry-run"),
		"would close 2 runs\ncrowded/agent/r: calls 0, handles 2\ncrowded/quiet/r: calls 1, handles 0\n")
	w.contains(w.exits(1, "close", "crowded/agent/other"), "holds nothing of a run")
	w.has(g.do(http.StatusOK, g.operator, "POST /v1/acts/close", `{"runs":["crowded/agent/r"]}`), `{"runs":[{"handles":2}]}`)
	w.recorded(`{"kind":"closed","run":"crowded/agent/r","by":"approver"}`)
	g.harnessRead("C3")

	var held []string
	for n := range 4 {
		held = append(held, g.admit(g.agent, "hold", 10+n).at("task", "call").text())
	}
	g.refusesForRoom("get_charge", "`interlock cancel --principal agent`")
	w.contains(w.exits(1, "cancel", held[0], held[1], held[1], "c99999"), "1 of 3 acts were denied, and the rest are done")
	w.has(g.do(http.StatusOK, g.operator, "POST /v1/acts/cancel", `{"where":{"run":"crowded/agent/r"}}`),
		`{"calls":[{"call":"`+held[2]+`"},{"call":"`+held[3]+`"}]}`)
	w.contains(w.run("calls", "--running"), "quiet")
}

func TestAnOrderInBulkThatIsUnclearDoesNothing(t *testing.T) {
	w := newWorld(t, crowded)
	g := w.serve()
	call := g.admit(g.agent, "hold", 0).at("task", "call").text()
	for want, args := range map[string][]string{
		"give a filter": {"cancel"}, "one of the two": {"cancel", call, "--all"},
		"--principal is blank": {"cancel", "--tool", "hold", "--principal", ""},
		"names no call":        {"cancel", call, "17x"}, "needs a target": {"settle", "--all"}, "unknown flag": {"approve", "--all"},
	} {
		w.contains(w.exits(2, args...), want)
	}
	for route, body := range map[string]string{
		"cancel": `{"dry_run":true}`, "halt": `{"dry_run":true}`, "approve": `{"calls":["c1"]}`,
		"close": `{"where":{"tool":"hold"}}`, "reject": `{"runs":["r"]}`,
	} {
		g.do(http.StatusBadRequest, g.operator, "POST /v1/acts/"+route, body)
	}
	w.contains(w.exits(1, "cancel", call, "c99999", "--dry-run"), "1 of the named calls")
	w.contains(w.run("calls", "--running"), call)
}
