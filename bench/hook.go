package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// hook times one process that an agent starts for a call on the file "edited".
func (b bench) hook(state, event, tool string, n int) time.Duration {
	response := map[string]any{"type": "text", "file": map[string]string{"content": string(must(os.ReadFile(b.path("edited"))))}}
	return b.hookIn("/", state, map[string]any{
		"hook_event_name": event, "tool_name": tool, "tool_use_id": fmt.Sprint(tool, n),
		"tool_input": map[string]string{"file_path": b.path("edited")}, "tool_response": response,
	})
}

// hookIn times one process that an agent starts in a folder.
func (b bench) hookIn(dir, state string, event map[string]any) time.Duration {
	event["session_id"], event["cwd"] = "s", dir
	cmd := exec.Command(b.interlock, "hook", "claude", "--state", b.path(state))
	cmd.Stdin = bytes.NewReader(must(json.Marshal(event)))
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

// shellHooks times both hooks of a command that changes one file, in repositories with 25 uncommitted files.
func (b bench) shellHooks() {
	check(os.WriteFile(b.path("edited"), []byte(strings.Repeat("a line\n", 100)), 0o600))
	for _, size := range []struct {
		name   string
		files  int
		target float64
	}{{"5,000", 5000, 2.5}, {"50,000", 50_000, noTarget}} {
		dir, state := b.repository(size.files), fmt.Sprint("state", size.files)
		var commands, reads []time.Duration
		for n := range 50 {
			event := map[string]any{
				"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_use_id": fmt.Sprint(n),
				"tool_input": map[string]string{"command": "make generate"}, "tool_response": map[string]string{"stdout": "done"},
			}
			before := b.hookIn(dir, state, event)
			check(os.WriteFile(filepath.Join(dir, "generated"), fmt.Append(nil, n), 0o600))
			event["hook_event_name"] = "PostToolUse"
			commands, reads = append(commands, before+b.hookIn(dir, state, event)), append(reads, b.hookedRead(state, n))
		}
		compare("both hooks of a command, "+size.name+" files", quantile(commands, 0.5), "of a read", quantile(reads, 0.5), size.target)
	}
}

// repository makes one with so many files, 50 in each folder.
func (b bench) repository(files int) (dir string) {
	dir = b.path(fmt.Sprint("repository", files))
	write := func(n int, text string) {
		folder := filepath.Join(dir, fmt.Sprint(n/50))
		check(os.MkdirAll(folder, 0o700))
		check(os.WriteFile(filepath.Join(folder, fmt.Sprint(n)), []byte(strings.Repeat(fmt.Sprintln(text, n), 100)), 0o600))
	}
	for n := range files {
		write(n, "committed")
	}
	time.Sleep(time.Second) // git reads again each file that is as new as its index
	commit := exec.Command("sh", "-c", "git init -q && git add -A && git -c gc.auto=0 -c user.name=a -c user.email=a@b commit -qm all")
	commit.Dir = dir
	check(commit.Run())
	for n := range 25 {
		write(n*files/25, "changed")
	}
	return dir
}
