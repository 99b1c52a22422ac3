package e2e_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestWhatEarlierFormatsStoredStillOpensWhole(t *testing.T) {
	for _, f := range []fixture{
		{1, "merge", "{}", `{"amount":600,"expected":1}`},
		{2, "manage", `{"action":"void"}`, `{"amount":600}`},
	} {
		t.Run(fmt.Sprint("format ", f.format), f.opensWhole)
	}
}

// fixture is a stored ledger, with what sets it apart from the others.
type fixture struct {
	format int
	// An operator has disabled this call.
	disabledTool string
	disabledArgs doc
	// approved is what the target must get of the refund that was approved.
	approved string
}

func (f fixture) opensWhole(t *testing.T) {
	w := newWorld(t, "")
	w.ok(os.CopyFS(w.path("state"), os.DirFS(fmt.Sprint("testdata/format", f.format))))
	w.write("policy.yaml", w.file("state/policy.yaml"))
	unpacked, err := gzip.NewReader(strings.NewReader(w.file("state/ledger.db.gz")))
	w.ok(err)
	database, err := io.ReadAll(unpacked)
	w.ok(err)
	w.write("state/ledger.db", string(database))
	known := doc(w.file("state/known.json"))

	w.run("ledger", "verify", "--checkpoint", "state/checkpoint")
	before := w.run("ledger", "export")
	if strings.Contains(before, `"format":3`) {
		t.Error("reading the ledger has changed its format")
	}
	w.verify = []string{"--checkpoint", "state/checkpoint"}
	w.contains(w.run("calls", "--unknown", "--json"), `"call":`+string(known.at("unknown")))
	w.contains(w.run("calls", "--pending"), `{"charge":{"amount":900,"id":"C3",`)
	w.run("approve", known.at("pending").text(), "--as", "approver")

	g := w.serveOnPuppets()
	call := func(tool string, args doc) doc {
		return g.do(http.StatusOK, known.at("token").text(), "POST /v1/runs/r/calls", `{"tool":"`+tool+`","arguments":`+string(args)+`}`)
	}
	for tool, reason := range map[string]string{"echo": "workflow", "search": "tool_masked"} {
		w.has(call(tool, "{}"), `{"end":{"reason":"`+reason+`"}}`)
	}
	w.has(call(f.disabledTool, f.disabledArgs), `{"end":{"reason":"tool_disabled"}}`)
	w.has(call("refund", `{"charge_id":"C2","amount":1}`), `{"end":{"reason":"record_in_doubt"}}`)
	w.has(call("refund", known.at("approved")), `{"task":{"arguments":`+f.approved+`}}`)
	w.has(call("refund", known.at("unspent")), `{"end":{"reason":"limit_reached"}}`) // 300, 50 and 600 count
	w.has(g.do(http.StatusOK, g.operator, "GET /v1/status", "").at("roles", "2"), `{"principal":"other","held":false}`)

	compensation := w.command("compensate", known.at("executed").text())
	w.ok(compensation.Start())
	g.own.answer(g.own.gets(`{"method":"server/discover"}`), `{"supportedVersions":["2026-07-28"]}`)
	g.own.answer(g.own.gets(`{"params":{"name":"reverse","arguments":{"id":"C1"}}}`), textResult("reversed"))
	w.ok(compensation.Wait())
	migration := fmt.Sprintf(`{"kind":"migrated","format":3,"note":"from format %d to format 3"}`, f.format)
	if migrated := w.events(migration); len(migrated) != 1 {
		t.Errorf("the migration is recorded as %s", migrated)
	}
	oldEvents, _, _ := strings.Cut(before, `{"kind":"checkpoint"`)
	w.contains(w.run("ledger", "export"), oldEvents)
	if strings.Contains(w.log(), "snapshot") {
		t.Error("the stored snapshot was passed over")
	}
}
