package draft

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

const preface = `# A draft. Check each GUESS, and delete its comment once you agree. Then run
#   interlock policy check THIS_FILE
# To see what it would refuse without refusing anything, add "enforce: false".
version: 1
`

// guessMark starts a comment that the coverage table shows.
const guessMark = "# GUESS: "

var (
	plain      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_./-]*$`)
	breaksYAML = regexp.MustCompile(`^[^A-Za-z]|: | #|[:\s]$`)
)

// scalar writes text so that YAML reads it back as that text.
func scalar(text string) string {
	switch {
	case plain.MatchString(text) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)):
		return text
	case isOneLine(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	var b strings.Builder
	for _, r := range text {
		if shown := string(r); r == '"' || r == '\\' {
			b.WriteString(`\` + shown)
		} else if !isOneLine(shown) {
			fmt.Fprintf(&b, `\U%08x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

func isOneLine(text string) bool {
	return value.Visible(text) == text && !strings.ContainsAny(text, "\n\t")
}

// code writes CEL, without quotes where YAML needs none.
func code(source string) string {
	if source == "" || isOneLine(source) && !breaksYAML.MatchString(source) {
		return source
	}
	return scalar(source)
}

func toolID(t *tool) core.ToolID { return core.ToolID(t.name) }

type writer struct {
	strings.Builder
	*catalog
	secrets
}

func (w *writer) line(indent, format string, args ...any) {
	fmt.Fprintf(w, indent+format+"\n", args...)
}

// comment keeps a server's text on one line, where it cannot become a rule.
func (w *writer) comment(indent, mark, text string) {
	w.line(indent, "%s%s", mark, value.Visible(strings.Join(strings.Fields(w.scrub(text)), " ")))
}

// settings writes those that have a value. Under a dash they are one item of a list.
func (w *writer) settings(indent string, all ...setting) {
	for _, s := range all {
		if s.value != "" {
			w.line(indent, "%s: %s", s.key, s.value)
			indent = strings.Replace(indent, "-", " ", 1)
		}
	}
}

// policy writes the whole draft.
func (w *writer) policy(from Sources) {
	var server policy.Server
	if from.Server != nil {
		server = w.conceal(*from.Server)
	}
	w.WriteString(preface)
	w.line("", "name: %s", scalar(w.scrub(from.Name)))
	if from.Preset != "" {
		w.line("", "preset: %s  # `interlock policy preset %[1]s` prints it. A key under \"tools\" takes the place of its own.",
			from.Preset)
	}
	if from.Shadow {
		w.line("", "enforce: false  # Delete this line once `interlock report` shows nothing that you would not refuse.")
	}
	if from.Receipts {
		w.line("", "mode: receipts")
	}
	if slices.ContainsFunc(w.tools, func(t *tool) bool { return t.takes("evidence") }) {
		w.line("", `evidence_arg: interlock_evidence  # a tool has an "evidence" of its own`)
	}
	switch {
	case from.Wrapped && server.URL == "":
		w.line("", "pass_env: ['*']  # The server gets the variables that its client gives the proxy.")
	case from.Server != nil && !from.Wrapped:
		w.server(server)
	}
	if w.database != nil {
		w.writeDatabase()
	}
	heading := "tools:"
	for _, t := range w.tools {
		if t.preset && !from.Pin {
			continue
		}
		w.line("", "%s", heading)
		heading = ""
		if t.summary() != "" {
			w.comment("  ", "# ", fmt.Sprintf("%.110s", w.scrub(t.summary())))
		}
		w.line("  ", "%s:", scalar(t.name))
		if from.Pin {
			w.line("    ", "pin: %s", upstream.Pin(t.definition))
		}
		if t.sql != "" {
			w.line("    ", "sql: %s", scalar(t.sql))
		} else if !t.preset {
			w.tool(t)
		}
	}
}

func flow(items []string, quoted func(string) string) string {
	for i, item := range items {
		items[i] = quoted(item)
	}
	return strings.Join(items, ", ")
}

// server writes the entry of "servers".
func (w *writer) server(s policy.Server) {
	w.line("", "servers:\n  server:")
	if s.URL != "" {
		w.line("    ", "url: %s", scalar(s.URL))
	} else {
		w.line("    ", "command: [%s]", flow(s.Command, scalar))
	}
	if s.PassEnv != nil {
		w.line("    ", "pass_env: [%s]", flow(slices.Clone(s.PassEnv), scalar))
	}
	for key, entries := range map[string]map[string]string{"env": s.Env, "headers": s.Headers} { // a server has only one of them
		if len(entries) > 0 {
			w.line("    ", "%s: {%s}", key,
				flow(slices.Sorted(maps.Keys(entries)), func(name string) string { return scalar(name) + ": " + scalar(entries[name]) }))
		}
	}
}

// tool writes a tool's rules, as cases if it has several operations.
func (w *writer) tool(t *tool) {
	if t.operations[0].choice == "" {
		w.operation("    ", t.operations[0])
		return
	}
	w.line("    ", "cases:")
	for _, o := range t.operations {
		w.settings("      - ", setting{"name", scalar(o.choice)}, setting{"when", code(o.when)})
		w.operation("        ", o)
	}
}

// operation writes one operation's guesses and rules.
func (w *writer) operation(indent string, o *operation) {
	if o.effect.onlyReads() && o.basis == "" {
		w.comment(indent, "# ", "The server says that it only reads.")
	}
	for _, guess := range o.guesses {
		w.comment(indent, guessMark, guess+".")
	}
	if o.writes && !slices.ContainsFunc(o.needs, func(n need) bool { return n.write }) {
		w.line(indent, "writes: []")
	}
	for _, key := range []string{"writes", "needs"} {
		heading := key + ":"
		for _, n := range o.needs {
			if n.write == (key == "writes") {
				w.heading(indent, &heading)
				w.need(indent+"  ", o, n)
			}
		}
	}
	w.reads(indent, o)
	w.settings(indent, setting{"confirm", code(joined(" || ", o.confirm...))})
	if o.errorLabel != "" {
		w.settings(indent, setting{"failed_if", code("text.startsWith(" + quote(o.errorLabel) + ")")})
	}
	for _, text := range o.errors {
		w.comment(indent, "# ", fmt.Sprintf("An error in the runs: %.100s", w.scrub(text)))
	}
}

// heading writes a list's key before its first item.
func (w *writer) heading(indent string, key *string) {
	if *key != "" {
		w.line(indent, "%s", *key)
	}
	*key = ""
}

// need writes one entry of "writes" or "needs".
func (w *writer) need(indent string, o *operation, n need) {
	when, as := n.named(), n.as
	if strings.HasSuffix(o.when, when) { // the case has seen to it
		when = ""
	}
	if as == n.kind {
		as = ""
	}
	w.settings(indent+"- ", setting{"record", scalar(n.kind)}, setting{"as", as}, setting{"id", code(n.ids())}, setting{"when", code(when)})
	if !n.write {
		return
	}
	args, complete := n.recheck(o)
	w.line(indent, "  recheck:\n%s    tool: %s", indent, scalar(n.reader.id()))
	if !complete || n.varies() {
		w.line(indent, "    repeat: true")
	}
	heading := "args:"
	for _, arg := range args {
		w.heading(indent+"    ", &heading)
		w.line(indent, "      %s: %s", scalar(arg.key), code(arg.value))
	}
	if n.mayCreate {
		w.line(indent, "  may_create: true")
		w.line(indent, "  replaces: true")
		w.line(indent, "  renew: true")
	}
}

// reads writes the records that an operation is evidence for.
func (w *writer) reads(indent string, o *operation) {
	heading := "reads:"
	for _, r := range w.records {
		kind := setting{"record", scalar(r.kind)}
		switch {
		case r.reader == o && !r.listed:
			w.heading(indent, &heading)
			w.read(indent, kind, r)
		case w.sameFile(o, r) != nil:
			w.heading(indent, &heading)
			w.read(indent, kind, w.sameFile(o, r))
		case r.reader == o, w.mayShow(o, r):
			w.heading(indent, &heading)
			find := setting{"find", "[" + flow(r.idNames(), scalar) + "]"}
			w.settings(indent+"  - ", kind, find, setting{"id", code(r.id("id", r.parentsIn(o)))})
		}
	}
}

// read writes the entry of "reads" for a record that its reader's arguments name.
func (w *writer) read(indent string, kind setting, r *record) {
	var own string
	if r.own != nil {
		own = r.own.code()
	}
	w.settings(indent+"  - ", kind, setting{"id", code(r.id(own, r.parents))}, setting{"when", code(r.current())})
	when, limit := r.partial(), r.defaultLimit()
	if when != "" || limit != "" {
		w.line(indent, "    part:")
		w.settings(indent+"      ", setting{"when", code(when)}, setting{"defaults", limit})
	}
}
