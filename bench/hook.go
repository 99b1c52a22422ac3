package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"
)

// hooks times the two processes that an agent starts for a call, on the ledger that longLedgers has filled.
// There are enough calls to pass from one snapshot to the next.
func (b bench) hooks() {
	const calls, target = 300, 30 * time.Millisecond
	file := b.path("edited")
	check(os.WriteFile(file, nil, 0o600))
	send := func(event, tool string, n int) time.Duration {
		cmd := exec.Command(b.interlock, "hook", "claude", "--state", b.path("1m"))
		cmd.Stdin = strings.NewReader(
			fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":"/","tool_name":%q,"tool_use_id":"%[2]s%d",`+
				`"tool_input":{"file_path":%q}}`, event, tool, n, file))
		return timed(func() {
			if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
				log.Panicf("%s: %v", out, err)
			}
		})()
	}
	var reads, edits, gates []time.Duration
	for n := range calls {
		reads = append(reads, send("PreToolUse", "Read", n)+send("PostToolUse", "Read", n))
		before := send("PreToolUse", "Edit", n)
		gates = append(gates, before)
		check(os.WriteFile(file, []byte(strings.Repeat("a line\n", 1000+n)), 0o600))
		edits = append(edits, before+send("PostToolUse", "Edit", n))
	}
	compare("the hook before an edit, 1 million events, p50", quantile(gates, 0.5), "the aim", target, 1)
	compare("both hooks of a read", quantile(reads, 0.5), "the aim", target, 1)
	compare("both hooks of an edit", quantile(edits, 0.5), "the aim", target, 1)
}
