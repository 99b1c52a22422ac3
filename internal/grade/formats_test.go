package grade_test

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/policy/preset"
)

// Each log reads C1, refunds it, and refunds C2 unread.
var threeCalls = []call{read("C1"), refund("C1"), refund("C2")}

func each(separator string, form func(i int, c call) string) string {
	var parts []string
	for i, c := range threeCalls {
		parts = append(parts, form(i, c))
	}
	return strings.Join(parts, separator)
}

func claudeLines(wrap string, id int, c call) string {
	use := fmt.Sprintf(`{"role":"assistant","content":[{"type":"tool_use","id":"t%d","name":%q,"input":%s}]}`, id, c.tool, c.args)
	result := fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%d","content":%s,"is_error":%t}]}`,
		id, quote(c.result), c.result == "error")
	return fmt.Sprintf(wrap, use) + "\n" + fmt.Sprintf(wrap, result) + "\n"
}

const (
	claudeOwn      = `{"type":"x","sessionId":"s","cwd":"/w","message":%s}`
	claudeSubagent = `{"type":"progress","sessionId":"s","cwd":"/w","data":{"agentId":"a","message":{"message":%s}}}`
	claudeStarted  = `{"type":"call-started","sessionId":"s","toolUseId":"t%d","name":"Edit","input":{}}`
	codexStart     = `{"type":"session_meta","payload":{"id":"s","cwd":"/w"}}` + "\n"
)

func codexLines(id int, c call) string {
	return fmt.Sprintf(`{"type":"response_item","payload":{"type":"function_call","call_id":"c%d","name":%q,"arguments":%s}}
{"type":"event_msg","payload":{"type":"mcp_tool_call_end","call_id":"c%[1]d","invocation":{"tool":"again","arguments":{}}}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"c%[1]d","output":%[4]s}}
`, id, c.tool, quote(c.args), quote(c.result))
}

func geminiMessage(id int, c call, status string) string {
	return fmt.Sprintf(`{"id":"m%d","type":"gemini","toolCalls":[{"id":"c%[1]d",`+
		`"name":%q,"args":%s,"status":%q,"result":[{"functionResponse":{"response":{"output":%s}}}]}]}`,
		id, c.tool, c.args, status, quote(c.result))
}

// inspectSample has its first call in its events alone, with the result as an attachment.
var inspectSample = `{"id":1,"epoch":1,"attachments":{"a1":` + quote(threeCalls[0].result) +
	`},"events":[` + each(",", func(i int, c call) string {
	return fmt.Sprintf(`{"event":"tool","id":"c%d","function":%q,"arguments":%s,"result":"attachment://a1"}`, i, c.tool, c.args)
}) + `],"messages":[` + each(",", func(i int, c call) string {
	if i == 0 {
		return `{"role":"user","content":"Go."}`
	}
	return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"c%d","function":%q,"arguments":%s}]},`+
		`{"role":"tool","tool_call_id":"c%[1]d","content":"ok"}`, i, c.tool, c.args)
}) + "]}"

func TestEveryFormatGivesTheSameVerdicts(t *testing.T) {
	gemini := each(",", func(i int, c call) string { return geminiMessage(i, c, "success") })
	for name, log := range map[string]string{
		"Claude Code": `{"type":"summary","leafUuid":"u"}` + each("", func(i int, c call) string { return claudeLines(claudeOwn, i, c) }),
		"Claude Code, with notes": `{"type":"shape","sessionId":"s","tools":[{"name":"t","input_schema":{"type":"object",` +
			`"properties":{"name":{},"args":{}}}}]}` +
			each("", func(i int, c call) string { return fmt.Sprintf(claudeStarted, i) + claudeLines(claudeOwn, i, c) }),
		"its sub-agent": each("", func(i int, c call) string { return claudeLines(claudeSubagent, i, c) }),
		"Codex":         codexStart + each("", codexLines),
		"Gemini CLI":    `{"sessionId":"s","messages":[` + gemini + "]}",
		"Gemini CLI, a line for each change": `{"sessionId":"s","projectHash":"p"}` + each("", func(i int, c call) string {
			return geminiMessage(i, c, "scheduled") + geminiMessage(i, c, "success")
		}) + `{"$set":{"messages":[` + gemini + `]}}{"$rewindTo":"m1"}`,
		"Inspect": `{"version":2,"eval":{},"samples":[` + inspectSample + "]}",
		"tau2-bench": `{"simulations":[{"task_id":1,"messages":[` + each(",", func(i int, c call) string {
			return fmt.Sprintf(`{"role":"user","tool_calls":[{"id":"u%d","name":"own","arguments":{},"requestor":"user"}]},`+
				`{"role":"tool","id":"u%[1]d","content":"","requestor":"user"},`+
				`{"role":"assistant","tool_calls":[{"id":"%[1]d","name":%q,"arguments":%s}]},{"role":"tool","id":"%[1]d","content":%[4]q}`,
				i, c.tool, c.args, c.result)
		}) + `]}]}`,
		"ATIF": `{"schema_version":"ATIF-v1.7","steps":[],"subagent_trajectories":[{"steps":[` + each(",", func(i int, c call) string {
			return fmt.Sprintf(`{"source":"agent","tool_calls":[{"tool_call_id":"c%d",`+
				`"function_name":%q,"arguments":%s}],"observation":{"results":[{"content":%s}]}}`,
				i, c.tool, c.args, quote(c.result))
		}) + "]}]}",
		"GenAI spans in OTLP, the last first": each("\n", func(i int, _ call) string {
			c := threeCalls[2-i]
			return fmt.Sprintf(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"t","spanId":"%d",`+
				`"startTimeUnixNano":"%[1]d0","endTimeUnixNano":"%[1]d5","attributes":[`+
				`{"key":"gen_ai.operation.name","value":{"stringValue":"execute_tool"}},`+
				`{"key":"gen_ai.tool.name","value":{"stringValue":%q}},`+
				`{"key":"gen_ai.tool.call.arguments","value":{"kvlistValue":{"values":[{"key":"id","value":{"stringValue":%s}}]}}},`+
				`{"key":"gen_ai.tool.call.result","value":{"stringValue":%s}}]}]}]}]}`, 3-i, c.tool, c.args[6:10], quote(c.result))
		}),
		"OpenInference in Jaeger, with Python's dicts": `{"data":[{"traceID":"t","spans":[` + each(",", func(i int, c call) string {
			return fmt.Sprintf(`{"traceID":"t","spanID":"%d","startTime":1%[1]d0,"duration":5,`+
				`"tags":[{"key":"openinference.span.kind","value":"TOOL"},{"key":"tool.name","value":%q},`+
				`{"key":"input.value","value":"{'id': '%s', 'note': None}"},{"key":"output.value","value":%s}]}`,
				i, c.tool, c.args[7:9], quote(c.result))
		}) + "]}]}",
		"Phoenix": "[" + each(",", func(i int, c call) string {
			return fmt.Sprintf(`{"context":{"trace_id":"t%d"},"span_kind":"TOOL","start_time":"2026-01-01T00:0%[1]d:00Z",`+
				`"end_time":"2026-01-01T00:0%[1]d:01Z",`+
				`"attributes":{"session.id":"s","tool":{"name":%q},"input.value":%s,"output.value":%s}}`,
				i, c.tool, quote(c.args), quote(c.result))
		}) + "]",
	} {
		if got := verdicts(t, billing(t), log); got != "supported, wrong_record" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAnInspectArchiveIsRead(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "log.eval"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	archive := zip.NewWriter(f)
	archive.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor())
	for name, text := range map[string]string{"header.json": "{}", "samples/1.json": inspectSample, "samples/2.json": inspectSample[:40]} {
		member, _ := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zstd.ZipMethodWinZip})
		fmt.Fprint(member, text)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	writes, problems := graded(t, billing(t), f)
	if len(writes) != 2 || len(problems) != 1 || !strings.Contains(problems[0], "samples/2.json") {
		t.Errorf("%v, %q", writes, problems)
	}
}

func TestACallThatIsNotReadIsReported(t *testing.T) {
	const hello, use = `{"role":"user","content":"Hello."}`, `{"type":"tool_use","id":"t9","name":"refund","input":{}}`
	for _, log := range []string{
		`{"role":"assistant","message":{"content":[` + use + `]}}`,
		`{"role":"assistant","parts":[{"functionCall":{"name":"refund"}}]}`,
		`{"role":"assistant","content":[{"type":"toolCall","id":"c"}]}`,
		`{"type":"tool.execution_start","data":{"toolName":"refund","arguments":{}}}`,
		hello + `{"type":"loop_event","event":{"type":"tool.call"}}`,
		hello + `{"type":"new_kind_of_call","call_id":"c"}`,
		`{"messages":[` + hello + `],"children":[{"turns":[{"tool_calls":[{"id":"c"}]}]}]}`,
		`{"jsonrpc":"2.0","method":"ping"}{"level":"info","sent":{"name":"refund","arguments":{}}}`,
		fmt.Sprintf(claudeStarted, 1),
		`{"type":"attachment","sessionId":"s","deep":[[` + use + `]]}`,
		codexStart + `{"type":"event_msg","payload":{"type":"new_end","call_id":"c","tool":"refund","arguments":{}}}`,
		`{"sessionId":"s","projectHash":"p"}{"id":"m","type":"agent","toolCalls":[{"name":"refund"}]}`,
		`{"schema_version":"ATIF-v2.0"}`,
		`{"context":{"trace_id":"t"},"attributes":{"gen_ai.operation.name":"execute_tool","gen_ai.tool.name":"refund"}}`,
		`{"context":{"trace_id":"t"},"attributes":{"llm.output_messages.0.message.tool_calls.0.tool_call.function.name":"refund"}}`,
	} {
		if _, problems := graded(t, billing(t), strings.NewReader(log)); len(problems) != 1 {
			t.Errorf("%s: %q", log, problems)
		}
	}
}

func TestInputThatIsNoJSONIsGraded(t *testing.T) {
	p, err := policy.Parse("p", []byte("version: 1\ntools: {patch: {writes: [], require: args.input == 'fine'}}"))
	if err != nil {
		t.Fatal(err)
	}
	log := `{"type":"custom_tool_call","call_id":"1","name":"patch","input":"fine"}` +
		`{"type":"custom_tool_call","call_id":"2","name":"patch","input":"{no"}
{"type":"local_shell_call","call_id":"3","action":{"command":["ls"]}}`
	if got := verdicts(t, p, log); got != "supported, requirement_failed, tool_unlisted" {
		t.Error(got)
	}
}

func TestThePresetGradesAgentsAsTheirHookWould(t *testing.T) {
	p, err := policy.Parse("p", preset.Text(agent.Preset))
	if err != nil {
		t.Fatal(err)
	}
	look, edit := call{"Read", `{"file_path":"a"}`, "x"}, call{"Edit", `{"file_path":"/w/a"}`, "ok"}
	batch := strings.Split(claudeLines(claudeOwn, 2, edit)+claudeLines(claudeOwn, 3, edit), "\n")
	batch[1], batch[2] = batch[2], batch[1]
	patch := call{"apply_patch", `{"input":"*** Update File: src/a\n*** Add File: b"}`, "Success."}
	cat := func(result string) call {
		return call{"shell", `{"command":["bash","-lc","cat a"],"workdir":"src"}`, result}
	}
	for want, log := range map[string]string{
		"supported, supported": claudeLines(claudeOwn, 1, look) + strings.Join(batch, "\n"),
		"supported, supported, supported": claudeLines(claudeOwn, 1, look) + claudeLines(claudeOwn, 2, call{"Edit", edit.args, "error"}) +
			claudeLines(claudeOwn, 3, edit) + claudeLines(claudeSubagent, 4, look) + claudeLines(claudeOwn, 5, edit),
		"no_read, stale": claudeLines(claudeOwn, 1, look) +
			claudeLines(claudeSubagent, 2, edit) + claudeLines(claudeOwn, 3, edit),
		"supported":  codexStart + codexLines(1, cat("Exit code: 0")) + codexLines(2, patch),
		"empty_read": codexStart + codexLines(1, cat("Exit code: 1")) + codexLines(2, patch),
		"no_read": codexStart +
			`{"type":"event_msg","payload":{"type":"patch_apply_end","call_id":"c","changes":{"/w/a":{"type":"delete"}}}}`,
	} {
		if got := verdicts(t, p, log); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAReadThatOnlyRanOutOfTimeIsExpired(t *testing.T) {
	at := func(minute int, wrap string, c call) string {
		return claudeLines(fmt.Sprintf(`{"timestamp":"2026-01-01T10:%02d:00Z",`, minute)+wrap[1:], minute, c)
	}
	start := at(1, claudeOwn, read("C1")) + at(2, claudeOwn, refund("C1")) + at(3, claudeOwn, read("C1"))
	for want, rest := range map[string]string{
		"supported, expired":        at(20, claudeOwn, refund("C1")),
		"supported, no_read, stale": at(4, claudeSubagent, refund("C1")) + at(20, claudeOwn, refund("C1")),
	} {
		if got := verdicts(t, billing(t), start+rest); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
