package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy/preset"
)

// MaxSize is the size of the largest policy file.
const MaxSize = 1 << 20

// Load reads and compiles a policy file. Faults in it come back as Problems.
func Load(path string) (*Policy, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the policy: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the policy: %w", err)
	}
	p, err := Parse(path, data)
	if err == nil {
		p.Path = path
	}
	return p, err
}

type loader struct {
	// rowReader is the database's "read_with".
	rowReader string
	walker
	policy   *Policy
	compiler expr.Compiler
	// content is the file as text, and lines the same by YAML's line numbers.
	content string
	lines   []string
	// presetText returns a preset by its name, or nil.
	presetText func(string) []byte
}

// Preset returns a preset as a policy of its own.
func Preset(name string) (*Policy, error) { return Parse(name, preset.Text(name)) }

// Parse compiles a policy. The file's name goes in messages, and is the default name.
func Parse(file string, data []byte) (*Policy, error) { return parse(file, data, preset.Text) }

func parse(file string, data []byte, presetText func(string) []byte) (*Policy, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: a policy may be at most 1 MiB", file)
	}
	root, err := document(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	content, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	digest := sha256.Sum256(data)
	l := loader{walker: walker{file: file}, content: content, lines: lineEnd.Split(content, -1), presetText: presetText, policy: &Policy{
		Name:   core.PolicyName(strings.ToValidUTF8(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), "?")),
		Digest: hex.EncodeToString(digest[:]), EvidenceArg: "evidence", File: file, Nameless: true,
		Tools: map[core.ToolID]*Tool{}, readers: map[core.RecordKind][]*Tool{}, Presets: map[string]string{},
	}}
	l.policy.Lines, l.policy.Text = l.lines, content
	l.top(l.fields(root, "policy"))
	if err := l.result(); err != nil {
		return nil, err
	}
	return l.policy, nil
}

// Hinted adds to a syntax error the likely causes that are hard to see in a pasted file.
func Hinted(err error, data []byte) error {
	for _, cause := range []struct{ sign, hint string }{
		{"\n\t", "YAML is indented with spaces, not tabs"},
		{"\u00a0", "replace the no-break space, U+00A0, with a plain one"},
		{"\n```", "remove the Markdown fence"},
	} {
		if before, _, found := strings.Cut("\n"+string(data), cause.sign); found {
			err = fmt.Errorf("%w (line %d: %s)", err, strings.Count(before+cause.sign, "\n"), cause.hint)
		}
	}
	return err
}

// document returns the file's one YAML document.
func document(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New(`the policy is empty; it starts with "version: 1"`)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, Hinted(err, data)
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here; a file holds one policy", doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

// top reads the keys at the top of the file, with their defaults, and then the tools and the workflow.
func (l *loader) top(f fields) {
	p, tools := l.policy, l.inherit(f)
	if v := f["version"]; v != nil && v.Value != "1" {
		l.fault(placeOf(v), "this program reads version 1, not %q", v.Value)
	}
	if f["name"] != nil {
		p.Name = core.PolicyName(l.text(f["name"]))
		p.Nameless = false
	}
	if f["evidence_arg"] != nil {
		p.EvidenceArg = l.text(f["evidence_arg"])
	}
	p.Receipts = l.choice(f["mode"], "handles", "receipts") == "receipts"
	if f["runs"] != nil {
		p.Runs = Runs(l.choice(f["runs"], string(AnyRun), string(NamedRuns)))
	}
	p.PassUnlisted = l.choice(f["unlisted"], "deny", "pass") == "pass"
	p.Shadow = !l.flag(f["enforce"], true)
	p.Ceiling = l.duration(f["ceiling"], 30*time.Second, time.Millisecond)
	p.HandleTTL = l.duration(f["handle_ttl"], 15*time.Minute, time.Millisecond)
	p.Wait = l.duration(f["wait"], 45*time.Second, 0)
	p.ApprovalTTL = l.duration(f["approval_ttl"], 24*time.Hour, time.Millisecond)
	p.Late = l.duration(f["late"], 5*time.Minute, 0)
	p.Keep = l.duration(f["keep"], 7*24*time.Hour, time.Millisecond)
	p.KeepContents = l.duration(f["keep_contents"], 400*24*time.Hour, time.Millisecond)
	p.PassEnv = l.variables(f["pass_env"])
	p.Shares = l.shares(f["shares"])
	p.CutOffAfter = l.number(f["cut_off_after"], 5, 0, Doubts.Capacity())
	for _, entry := range l.entries(f["servers"]) {
		p.Servers = append(p.Servers, l.server(entry))
	}
	for _, entry := range l.entries(f["roles"]) {
		p.Roles = append(p.Roles, core.Role(l.text(entry.key)))
		for _, who := range texts[core.Principal](&l.walker, entry.value) {
			p.Grants = append(p.Grants, core.Grant{Principal: who, Role: core.Role(l.text(entry.key))})
		}
	}
	p.Edition = edition(p.Name, p.Grants)
	if f["database"] != nil {
		l.database(f["database"])
	}
	var operations []*Tool
	for _, entry := range tools {
		t := l.tool(entry.pair)
		for _, op := range append([]*Tool{t}, t.Cases...) {
			op.Preset = entry.preset
		}
		p.Tools[t.Name] = t
		operations = append(operations, t.Operations()...)
	}
	l.link(operations)
	if f["workflow"] != nil {
		l.workflow(l.fields(f["workflow"], "workflow"))
	}
}

func (l *loader) entries(n *yaml.Node) []pair {
	if n == nil {
		return nil
	}
	return l.pairs(n)
}
