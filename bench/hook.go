package main

import (
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// hook times one process that an agent starts for a call on the file "edited".
func (b bench) hook(state, event, tool string, n int) time.Duration {
	cmd := exec.Command(b.interlock, "hook", "claude", "--state", b.path(state))
	cmd.Stdin = strings.NewReader(
		fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":"/","tool_name":%q,"tool_use_id":"%[2]s%d",`+
			`"tool_input":{"file_path":%q}}`, event, tool, n, b.path("edited")))
	return timed(func() {
		if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
			log.Panicf("%s: %v", out, err)
		}
	})()
}

// hookedRead times both hooks of a read.
func (b bench) hookedRead(state string, n int) time.Duration {
	return b.hook(state, "PreToolUse", "Read", n) + b.hook(state, "PostToolUse", "Read", n)
}

// hooks times the two processes that an agent starts for a call, on the ledger that longLedgers has filled.
// There are enough calls to pass from one snapshot to the next.
func (b bench) hooks() {
	const calls, target = 300, 30 * time.Millisecond
	file := b.path("edited")
	check(os.WriteFile(file, nil, 0o600))
	var reads, edits, gates []time.Duration
	for n := range calls {
		reads = append(reads, b.hookedRead("1m", n))
		before := b.hook("1m", "PreToolUse", "Edit", n)
		gates = append(gates, before)
		check(os.WriteFile(file, []byte(strings.Repeat("a line\n", 1000+n)), 0o600))
		edits = append(edits, before+b.hook("1m", "PostToolUse", "Edit", n))
	}
	compare("the hook before an edit, 1 million events, p50", quantile(gates, 0.5), "the aim", target, 1)
	compare("both hooks of a read", quantile(reads, 0.5), "the aim", target, noTarget)
	compare("both hooks of an edit", quantile(edits, 0.5), "the aim", target, noTarget)
}

// crowdedHooks times a hook while another run on its ledger holds 10,000 handles.
func (b bench) crowdedHooks() {
	check(os.WriteFile(b.path("edited"), nil, 0o600))
	ledger := must(trace.Open(trace.Location{Dir: b.path("crowded")}, slog.Default()))
	for n := range 10_000 {
		check(ledger.Update(func(tx *trace.Tx) {
			call := tx.NewCall()
			terms := core.Terms{Ceiling: 1000, HandleTTL: core.Span(time.Hour.Milliseconds())}
			record := core.Record{Policy: "other", Kind: "file", ID: ledger.Conceal("file", core.RecordID(fmt.Sprint(n)))}
			found := []core.Sighting{{Record: record, Version: core.Version{Value: "1"}}}
			attempt := core.Command{Op: core.OpAttempt, Call: call, Origin: core.Origin{Run: "other"}, Facts: core.Facts{Terms: terms}}
			tx.Step(attempt, trace.Detail{})
			tx.Step(core.Command{Op: core.OpAnswer, Call: call, Reply: core.ReplyExecuted, Found: found}, trace.Detail{})
		}))
	}
	check(ledger.Close())
	var crowded, empty []time.Duration
	for n := range 50 {
		crowded, empty = append(crowded, b.hookedRead("crowded", n)), append(empty, b.hookedRead("empty", n))
	}
	compare("both hooks of a read, with 10,000 live reads", quantile(crowded, 0.5), "with none", quantile(empty, 0.5), 1.2)
}
