package grade

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// memory is what a run has been shown. It explains decisions, and makes none.
type memory struct {
	reads  map[core.Record]Read // the last read of each record
	latest map[core.RecordKind]Read
	empty  map[question]int // the call that got nothing

	prompts, results []passage
	size             int
	// prompted says that the recording holds the prompt, and cut that text was dropped.
	prompted, cut bool
}

// question is a value that was put to a tool.
type question struct {
	tool core.ToolID
	id   string
}

type passage struct {
	text   runs.Text
	data   value.Raw // a structured result
	prompt bool
	// args is what the call sent: a result that echoes an id is not its source.
	args value.Raw
}

// mostText is how much of a run's latest text is searched for ids.
const mostText = 4 << 20

// saw keeps a passage that the agent was shown. Past the limit on size it drops the oldest, results before prompts.
func (m *memory) saw(p passage) {
	if p.prompt {
		m.prompts, m.prompted = append(m.prompts, p), true
	} else {
		m.results = append(m.results, p)
	}
	for m.size += p.size(); m.size > mostText; m.cut = true {
		oldest := &m.results
		if len(m.results) == 0 {
			oldest = &m.prompts
		}
		m.size -= (*oldest)[0].size()
		(*oldest)[0], *oldest = passage{}, (*oldest)[1:]
	}
}

func (p passage) size() int { return len(p.text) + len(p.data) + len(p.args) + 64 }

// found notes which read last showed each record, and each kind of record.
func (m *memory) found(step *Step, evidence []core.Evidence) {
	if m.reads == nil {
		m.reads = map[core.Record]Read{}
		m.latest = map[core.RecordKind]Read{}
	}
	for _, e := range evidence {
		record := e.Sighting.Record
		if facts.IsAlias(record) {
			continue
		}
		read := Read{step.Call, step.Tool, record.Kind, record.ID}
		m.reads[record], m.latest[record.Kind] = read, read
	}
}

// foundNothing notes the values that a read was asked about, and the records that it showed to be absent.
func (m *memory) foundNothing(step *Step, args value.Raw, absent []core.Sighting) {
	if m.empty == nil {
		m.empty = map[question]int{}
	}
	parsed, _ := value.Parse(args)
	eachValue(parsed, func(text string) { m.empty[question{step.Tool, text}] = step.Call })
	for _, x := range absent {
		m.empty[question{step.Tool, string(x.Record.ID)}] = step.Call
	}
}

// eachValue visits every string and number in a value.
func eachValue(v any, visit func(string)) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			eachValue(item, visit)
		}
	case map[string]any:
		for _, item := range v {
			eachValue(item, visit)
		}
	default:
		if text, ok := value.Text(v); ok {
			visit(text)
		}
	}
}

func (m *memory) emptyRead(p *policy.Policy, record core.Record) (call int) {
	for _, tool := range p.Readers(record.Kind) {
		call = max(call, m.empty[question{tool.Name, string(record.ID)}])
	}
	return call
}

// source says where the agent may have got an id from. It looks for each word of the id, since a policy may join
// several arguments into one.
func (m *memory) source(record core.Record) Source {
	words := strings.Fields(norm.NFC.String(string(record.ID)))
	holdsAll := func(text string) bool {
		text = norm.NFC.String(text)
		return !slices.ContainsFunc(words, func(word string) bool { return !mentions(text, word) })
	}
	// A plain word is the same in JSON, so most text can be ruled out undecoded.
	longest := []byte(slices.MaxFunc(append(words, ""), func(a, b string) int { return len(a) - len(b) }))
	plain := !bytes.ContainsFunc(longest, func(r rune) bool { return r > 'z' || r < '-' || strings.ContainsRune(`/<=>\`, r) })
	shows := func(passages []passage) bool {
		for _, p := range slices.Backward(passages) {
			if plain && !bytes.Contains(p.text, longest) && !bytes.Contains(p.data, longest) {
				continue
			}
			if (holdsAll(p.text.String()) || holdsAll(string(p.data))) && !holdsAll(string(p.args)) {
				return true
			}
		}
		return false
	}
	_, read := m.reads[record]
	switch {
	case shows(m.prompts):
		return FromPrompt
	case read || shows(m.results):
		return FromResult
	case m.prompted && !m.cut:
		return Invented
	default:
		return SourceUnknown
	}
}

// mentions reports whether word stands in text on its own, so that C1 is not found in C12.
func mentions(text, word string) bool {
	// Scripts that are written without spaces, as Chinese is, have no case.
	joins := func(r rune) bool { return r == '_' || unicode.IsDigit(r) || unicode.IsUpper(r) || unicode.IsLower(r) }
	for from := 0; ; from++ {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return false
		}
		from += i
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(word):])
		if (!joins(before) || strings.HasSuffix(text[:from], `\n`)) && !joins(after) {
			return true
		}
	}
}
