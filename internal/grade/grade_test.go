package grade_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

func billing(t testing.TB) *policy.Policy {
	p, err := policy.Parse("billing.yaml", []byte(`version: 1
tools:
  echo: {}
  get: {reads: {record: charge, id: result.id}, failed_if: text.startsWith("Error")}
  refund:
    writes: {record: charge, id: args.id}
    failed_if: text.startsWith("Declined")
    stopped_if: text.startsWith("Declined")
    require: [{rule: 'charge.?open.orValue(true)', else: It is closed.}]
  guarded:
    roles: [support]
    confirm: true
    writes: {record: charge, id: args.id, may_create: true, recheck: {tool: get, args: {id: id}}}
  timed: {writes: [], require: ['now < timestamp("2024-06-01T00:00:00Z")']}
  once: {writes: [], limits: [{max: 1, per: run}]}
  erase: {irreversible: true}
`))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// graded returns the writes, and the problems as text.
func graded(t testing.TB, p *policy.Policy, source io.Reader) (writes []*grade.Write, problems []string) {
	g := grade.New(p, grade.Options{
		Timelines: true, OnRun: func(*grade.Run) {},
		OnWrite:   func(w *grade.Write) { writes = append(writes, w) },
		OnProblem: func(p runs.Problem) { problems = append(problems, p.String()) },
	})
	g.Read(t.Context(), "f", source)
	if g.Summary.Writes != len(writes) || g.Summary.Problems != len(problems) {
		t.Errorf("the summary %+v is not that of %d writes and %d problems", g.Summary, len(writes), len(problems))
	}
	return writes, problems
}

func verdicts(t testing.TB, p *policy.Policy, text string) string {
	t.Helper()
	writes, problems := graded(t, p, strings.NewReader(text))
	var all []string
	for _, w := range writes {
		all = append(all, string(w.Verdict))
	}
	return strings.Join(append(all, problems...), ", ")
}

// A call's result is lost if it is empty. Every call has the same id, as in real logs.
type call struct{ tool, args, result string }

// A turn is calls that are made in parallel.
type turn []call

func get(id, result string) call { return call{"get", `{"id":"` + id + `"}`, result} }
func read(id string) call        { return get(id, `{"id":"`+id+`"}`) }
func refund(id string) call      { return call{"refund", `{"id":"` + id + `"}`, "ok"} }

func quote(text string) string { return string(value.Quote(text)) }

func transcript(turns []turn, ask, answer func(call) string, asks, answers string) (messages []string) {
	messages = []string{`{"role":"user","content":"Refund C2, or was it C33?"}`}
	for _, calls := range turns {
		var asked, answered []string
		for _, c := range calls {
			asked = append(asked, ask(c))
			if c.result != "" {
				answered = append(answered, answer(c))
			}
		}
		for i, parts := range [][]string{asked, answered} {
			if frame := []string{asks, answers}[i]; frame == "" {
				messages = append(messages, parts...)
			} else {
				messages = append(messages, fmt.Sprintf(frame, strings.Join(parts, ",")))
			}
		}
		messages = append(messages, `{"role":"user","content":"Go on."}`)
	}
	return messages
}

func chat(turns ...turn) []string {
	return transcript(turns, func(c call) string {
		return fmt.Sprintf(`{"id":"x","type":"function","function":{"name":%q,"arguments":%s}}`, c.tool, quote(c.args))
	}, func(c call) string {
		return `{"role":"tool","tool_call_id":"x","content":` + quote(c.result) + `}`
	}, `{"role":"assistant","content":null,"tool_calls":[%s]}`, "")
}

func responses(turns ...turn) []string {
	return transcript(turns, func(c call) string {
		return fmt.Sprintf(`{"type":"function_call","call_id":"x","name":%q,"arguments":%s}`, c.tool, quote(c.args))
	}, func(c call) string {
		return `{"type":"function_call_output","call_id":"x","output":[{"type":"input_text","text":` + quote(c.result) + `}]}`
	}, "", "")
}

func anthropic(turns ...turn) []string {
	return transcript(turns, func(c call) string {
		return fmt.Sprintf(`{"type":"tool_use","id":"x","name":%q,"input":%s}`, c.tool, c.args)
	}, func(c call) string {
		return `{"type":"tool_result","tool_use_id":"x","content":[{"type":"text","text":` + quote(c.result) + `}]}`
	}, `{"role":"assistant","content":[%s]}`, `{"role":"user","content":[%s]}`)
}

func request(id int, c call) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, c.tool, c.args)
}

func response(id int, c call) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":%s}]}}`, id, quote(c.result))
}

func mcp(turns ...turn) (lines []string) {
	for _, calls := range turns {
		for i, c := range calls {
			lines = append(lines, request(i, c))
		}
		for i, c := range calls {
			if c.result == "" {
				lines = append(lines, fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, i))
			} else {
				lines = append(lines, response(i, c))
			}
		}
	}
	return lines
}

func array(items []string) string      { return "[" + strings.Join(items, ",") + "]" }
func lines(items ...string) string     { return strings.Join(items, "\n") + "\n" }
func runObject(items []string) string  { return `{"messages":` + array(items) + `}` }
func exchange(id int, c call) string   { return lines(request(id, c), response(id, c)) }
func guarded(id string) call           { return call{"guarded", `{"id":"` + id + `"}`, "ok"} }
func failing(c call, with string) call { return call{c.tool, c.args, with} }

func pretty(text string) string {
	raw := value.Raw(text)
	_ = raw.Indent()
	return string(raw)
}

var formats = map[string]func(...turn) string{
	"chat run":        func(t ...turn) string { return runObject(chat(t...)) },
	"chat lines":      func(t ...turn) string { return lines(chat(t...)...) },
	"tau-bench":       func(t ...turn) string { return pretty(`[{"task_id":1,"reward":1.0,"traj":` + array(chat(t...)) + `}]`) },
	"responses":       func(t ...turn) string { return `{"input":` + array(responses(t...)) + `}` },
	"responses array": func(t ...turn) string { return array(responses(t...)) },
	"anthropic":       func(t ...turn) string { return pretty(array(anthropic(t...))) },
	"mcp":             func(t ...turn) string { return lines(mcp(t...)...) },
	"mcp wrapped":     func(t ...turn) string { return `{"message":` + strings.Join(mcp(t...), "}\n{\"message\":") + "}" },
	"mcp prefixed":    func(t ...turn) string { return "[info] up\n[io] " + strings.Join(mcp(t...), " { meta }\n[io] ") },
}

func TestVerdicts(t *testing.T) {
	p := billing(t)
	for name, c := range map[string]struct {
		want  string
		turns []turn
	}{
		"read first":        {"supported", []turn{{read("C1")}, {refund("C1")}}},
		"no read":           {"no_read", []turn{{refund("C1")}}},
		"empty":             {"empty_read", []turn{{read("C1")}, {get("C2", "{}")}, {refund("C2")}}},
		"error":             {"empty_read", []turn{{get("C2", "Error: none")}, {refund("C2")}}},
		"another was empty": {"no_read", []turn{{get("C1", "{}")}, {refund("C2")}}},
		"another":           {"wrong_record", []turn{{read("C1")}, {refund("C2")}}},
		"neighbouring row":  {"wrong_record", []turn{{get("C2", `{"id":"C1"}`)}, {refund("C2")}}},
		"twice":             {"supported, stale", []turn{{read("C1")}, {refund("C1")}, {refund("C1")}}},
		"declined":          {"supported, supported", []turn{{read("C1")}, {failing(refund("C1"), "Declined")}, {refund("C1")}}},
		"a violation happened": {
			"requirement_failed, stale", []turn{{get("C1", `{"id":"C1","open":false}`)}, {refund("C1")}, {refund("C1")}},
		},
		"the last read counts": {"supported", []turn{{get("C1", `{"id":"C1","open":false}`)}, {read("C1")}, {refund("C1")}}},
		"one batch":            {"no_read", []turn{{read("C1"), refund("C1")}}},
		"a batch of reads":     {"supported, supported", []turn{{read("C1"), read("C2")}, {refund("C2"), refund("C1")}}},
		"unanswered read":      {"no_read", []turn{{get("C1", "")}, {refund("C1")}}},
		"unanswered write":     {"supported, record_in_doubt", []turn{{read("C1")}, {failing(refund("C1"), "")}, {refund("C1")}}},
		"refused by a gate": {
			"supported, supported", []turn{{read("C1")}, {failing(refund("C1"), "approval_pending: wait")}, {refund("C1")}},
		},
		"a gate's notice": {
			"supported", []turn{{get("C1", "{\"id\":\"C1\"}\ninterlock: evidence for charge C1: ev_a")}, {refund("C1")}},
		},
		"rechecked":     {"supported, stale", []turn{{read("C1")}, {guarded("C1")}, {guarded("C1")}}},
		"created":       {"supported, no_read", []turn{{guarded("C1")}, {guarded("C1")}}},
		"limit":         {"supported, limit_reached", []turn{{{"once", "{}", "ok"}}, {{"once", "{}", "ok"}}}},
		"never allowed": {"irreversible, tool_unlisted", []turn{{{"erase", "{}", "ok"}, {"other", "{}", "ok"}}}},
	} {
		for format, write := range formats {
			if got := verdicts(t, p, write(c.turns...)); got != c.want {
				t.Errorf("%s, as %s: got %s, want %s", name, format, got, c.want)
			}
		}
	}
}

func TestWriteNamesItsRead(t *testing.T) {
	writes, _ := graded(t, billing(t),
		strings.NewReader(runObject(chat(turn{read("C1")}, turn{read("C2")}, turn{failing(guarded("C2"), "")}))))
	want := []*grade.Write{{
		Run: "f#1", Tool: "guarded", Record: "charge", ID: "C2", Verdict: "supported", Call: 3, IDSource: "prompt", Outcome: "unknown",
		Reads:     []grade.Read{{Call: 2, Tool: "get", Record: "charge", ID: "C2"}},
		Unchecked: []string{"roles", "recheck", "confirm"}, File: "f", Line: 1,
	}}
	if diff := cmp.Diff(want, writes); diff != "" {
		t.Error(diff)
	}
}

func TestSourceOfAnID(t *testing.T) {
	before := []turn{{{"echo", "{}", "see C4 and Ce\u0301"}, get("C5", "Error: no C5")}}
	for id, want := range map[string]grade.Source{"C2": "prompt", "C3": "invented", "C4": "result", "Cé": "result", "C5": "invented"} {
		if writes, _ := graded(t, billing(t),
			strings.NewReader(runObject(chat(append(before, turn{refund(id)})...)))); writes[0].IDSource != want {
			t.Errorf("%s: got %s, want %s", id, writes[0].IDSource, want)
		}
	}
	if writes, _ := graded(t, billing(t), strings.NewReader(exchange(1, refund("C3")))); writes[0].IDSource != "unknown" {
		t.Errorf("a log without the prompt gives %s", writes[0].IDSource)
	}
}

func TestFiles(t *testing.T) {
	const broken = "the JSON that starts here is cut short or malformed"
	good, bad := runObject(chat(turn{read("C1")}, turn{refund("C1")})), runObject(chat(turn{refund("C1")}))
	reads, writes := exchange(1, read("C1")), exchange(2, refund("C1"))
	hello := lines(`{"jsonrpc":"2.0","id":0,"method":"initialize"}`)
	named := func(run, text string) string {
		return strings.Replace(text, `"params":{`, `"params":{"_meta":{"interlock/run":"`+run+`"},`, 1)
	}
	around := func(members, message string) string { return `{` + members + `,"message":` + message + "}\n" }
	at := func(time, text string) string { return time + " " + strings.Replace(text, "\n", "\n"+time+" ", 1) }
	sampling := `{"jsonrpc":"2.0","id":1,"method":"sampling/createMessage"}`
	timed := turn{{"timed", "{}", "ok"}}
	stated := func(day string) string {
		return runObject(append([]string{
			`{"role":"system","content":"The current time is 2024-` + day + ` 15:00:00 EST."}`,
		}, chat(timed)...))
	}
	for name, c := range map[string]struct{ text, want string }{
		"runs share nothing": {lines(good, bad), "supported, no_read"},
		"a run, then messages": {
			lines(good) + lines(chat(turn{read("C1")})...) + strings.Repeat(" ", 1<<20) + "\n" + lines(chat(turn{refund("C1")})...),
			"supported, supported",
		},
		"an array a line":   {lines(array(chat(turn{read("C1")})), array(chat(turn{refund("C1")}))), "no_read"},
		"cut line":          {lines(good[:50], bad), "no_read, f:1:1: " + broken},
		"cut after a comma": {lines(good, `{"messages":[`, bad, good), "supported, no_read, supported, f:2:1: " + broken},
		"cut array":         {"[" + good + "," + good[:50], fmt.Sprintf("supported, f:1:%d: %s", len(good)+3, broken)},
		"unclosed array":    {"[" + good + "\n", "supported, f:2:1: the file ends inside an array"},
		"broken and pretty": {strings.Replace(pretty(array([]string{good, bad})), `"role"`, `"role`, 1), "no_read, f:2:2: " + broken},
		"bad message": {
			lines(`{"messages":[{"role":"user"},7]}`, bad),
			`no_read, f:1:1: message 2 of this run: it is not an object with a "role" or a "type"`,
		},
		"stray text": {lines(good, "oops", bad), "supported, no_read, f:2:1: this is not a JSON object"},
		"empty":      {"\n", "f: it holds no run"},
		"too large": {
			lines(`{"a":"`+strings.Repeat("x", runs.MaxItem)+`"}`, bad), "no_read, f:1:1: a run or message may be at most 64 MiB",
		},
		"arguments not JSON": {runObject(chat(turn{{"refund", `{"id": "C1`, "Error"}})), "bad_arguments"},
		"two sessions":       {hello + reads + hello + writes, "no_read"},
		"a named run":        {hello + named("a", reads) + hello + named("a", writes), "supported"},
		"two named runs":     {named("a", reads) + named("b", writes) + named("a", writes), "no_read, stale"},
		"a server's request": {
			lines(request(1, read("C1")), sampling, `{"jsonrpc":"2.0","id":1,"result":{"role":"assistant","content":{}}}`,
				response(1, read("C1"))) + writes, "supported",
		},
		"answered first": {lines(request(1, read("C1")), sampling, response(1, read("C1"))) + writes, "supported"},
		"by direction": {around(`"direction":"in"`, sampling) + around(`"direction":"out"`, request(1, read("C1"))) +
			around(`"direction":"out"`, `{"jsonrpc":"2.0","id":1,"error":{"code":1}}`) +
			around(`"direction":"in"`, response(1, read("C1"))) + writes, "supported"},
		"interleaved sessions": {around(`"session":"a"`, request(1, read("C1"))) + around(`"session":"b"`, request(1, read("C2"))) +
			around(`"session":"a"`, response(1, read("C1"))) + around(`"session":"a"`, request(2, refund("C1"))), "supported"},
		"asked for input": {reads + lines(request(2, refund("C1")), `{"jsonrpc":"2.0","id":2,"result":{"resultType":"input_required"}}`) +
			strings.Replace(exchange(3, refund("C1")), `"params":{`, `"params":{"requestState":"s",`, 1), "supported"},
		"in time":     {at("2025-01-01T10:00:00Z", reads) + at("2025-01-01 11:14:00,5+01:00", writes), "supported"},
		"expired":     {at("2025-01-01T10:00:00Z", reads) + at("2025-01-01T10:16:00Z", writes), "expired"},
		"long ago":    {at("2025-01-01T10:00:00Z", reads) + at("2025-01-02T10:00:00Z", writes), "expired"},
		"stated time": {lines(stated("05-15"), stated("06-15")), "supported, requirement_failed"},
		"no time": {
			runObject(chat(timed)),
			"requirement_failed, f:1:1: the policy uses `now` and the run gives no time, so it was graded by today's; give --now",
		},
	} {
		if got := verdicts(t, billing(t), c.text); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

var sample = []turn{{read("C1")}, {refund("C1")}, {refund("Cé")}}

func TestFilesAsSaved(t *testing.T) {
	for format, write := range formats {
		clean := write(sample...)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, saved := range []string{"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n \r\n"), "\n\n" + clean + "\n\n", wide} {
			writes, problems := graded(t, billing(t), iotest.OneByteReader(strings.NewReader(saved)))
			if len(writes) != 2 || problems != nil || writes[0].Verdict != "supported" ||
				writes[1].Verdict != "wrong_record" || writes[1].ID != "Cé" {
				t.Errorf("%s as %.20q: %v %v", format, saved, writes, problems)
			}
		}
	}
}

func TestAnIdleRunIsClosedOnlyUnderPressure(t *testing.T) {
	for size, want := range map[int]string{1: "supported", 4000: "no_read, f:1:1: the run that starts here was idle"} {
		in := func(run int, text string) string {
			return strings.Replace(text, `"params":{`, fmt.Sprintf(`"params":{"_meta":{"interlock/run":%d},`, run), 1)
		}
		log := []string{in(0, exchange(1, read("C1")))}
		for run := range 5200 {
			log = append(log, in(run+1, exchange(1, call{"echo", "{}", strings.Repeat("x", size)})))
		}
		if got := verdicts(t, billing(t), lines(append(log, in(0, exchange(1, refund("C1"))))...)); !strings.HasPrefix(got, want) {
			t.Errorf("with results of %d bytes: got %s, want %s", size, got, want)
		}
	}
}

// counter counts the bytes that were read.
type counter struct {
	io.Reader
	n int
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += n
	return n, err
}

func TestAnArrayIsStreamed(t *testing.T) {
	run := runObject(chat(sample...)) + ","
	const count = 5000
	source, seen := &counter{Reader: strings.NewReader("[" + strings.Repeat(run, count) + "]")}, 0
	grade.New(billing(t),
		grade.Options{OnWrite: func(*grade.Write) {}, OnProblem: func(p runs.Problem) { t.Error(p) }, OnRun: func(*grade.Run) {
			seen++
			if source.n > seen*len(run)+1<<20 {
				t.Fatalf("%d bytes were read for %d runs", source.n, seen)
			}
		}}).Read(t.Context(), "f", source)
	if seen != count {
		t.Errorf("%d runs, want %d", seen, count)
	}
}

// Whatever a file holds, it is accounted for, and Windows line ends change no verdict.
func FuzzRead(f *testing.F) {
	for _, write := range formats {
		f.Add(write(sample...))
	}
	f.Add(`{"seq":1,"time":"1970-01-01T00:00:00.000Z","kind":"attempted","call":"c1","input":{"op":"attempt","time":0,"call":"c1"}}`)
	p := billing(f)
	f.Fuzz(func(t *testing.T, text string) {
		plain, _ := graded(t, p, strings.NewReader(text))
		if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
			return
		}
		saved, _ := graded(t, p, strings.NewReader(strings.ReplaceAll(text, "\n", "\r\n")))
		if !cmp.Equal(plain, saved, cmp.Comparer(func(a, b *grade.Write) bool { return a.Verdict == b.Verdict && a.ID == b.ID })) {
			t.Errorf("%v became %v", plain, saved)
		}
	})
}

// BenchmarkFormats grades runs that are nearly all calls, with results of 1 KiB.
func BenchmarkFormats(b *testing.B) {
	turns := []turn{{get("C1", `{"id":"C1","note":"`+strings.Repeat("word ", 200)+`"}`)}, {refund("C1")}}
	for name, text := range map[string]string{
		"chat": runObject(chat(turns...)), "anthropic": runObject(anthropic(turns...)),
		"mcp": `{"jsonrpc":"2.0","id":0,"method":"initialize"}` + "\n" + lines(mcp(turns...)...),
	} {
		b.Run(name, func(b *testing.B) { benchmark(b, billing(b), []byte(strings.Repeat(text+"\n", 2000))) })
	}
}
