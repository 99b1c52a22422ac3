package policy

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/internal/secret"
)

// Source is a policy as the ledger keeps it, with all that it takes to compile it again. It is stored format.
type Source struct {
	// Digest is the policy's own, and Program the version of the program that ran it.
	Digest  string `json:"digest"`
	Program string `json:"program"`
	// Text is the file's. If that held a secret, it is written anew without it.
	Text    string            `json:"text"`
	Presets map[string]string `json:"presets,omitempty"`
}

// Source returns what the ledger keeps of the policy.
func (p *Policy) Source(program string) (Source, error) {
	s := Source{Digest: p.Digest, Program: program, Text: strings.ToValidUTF8(p.Text, "?"), Presets: p.Presets}
	root, err := document([]byte(p.Text))
	if err != nil {
		return s, err
	}
	c := concealer{seen: map[visit]bool{}}
	c.top(root)
	if !c.changed && !hasSecretComment(p.Lines) {
		return s, nil
	}
	dropComments(root)
	text, err := yaml.Marshal(root)
	s.Text = string(text)
	return s, err
}

// ReadSource decodes what the ledger has.
func ReadSource(text []byte) (s Source, err error) {
	err = json.Unmarshal(text, &s)
	return s, err
}

// Compile returns the policy again, with the presets that it had then.
func (s Source) Compile() (*Policy, error) {
	p, err := parse("policy", []byte(s.Text), func(name string) []byte { return []byte(s.Presets[name]) })
	if err != nil {
		return nil, fmt.Errorf("this program cannot read the policy %.12s: %w", s.Digest, err)
	}
	p.Digest = s.Digest
	return p, nil
}

// variableReference matches a value that only names a variable, perhaps after a word such as "Bearer".
var variableReference = regexp.MustCompile(`^(\w+ )?\$\{\w+\}$`)

// A concealer takes the secrets out of a policy's YAML.
type concealer struct {
	changed bool
	// seen keeps aliases from multiplying the work.
	seen map[visit]bool
}

type visit struct {
	node    *yaml.Node
	isValue bool
}

// top looks for secrets of any kind among the servers. In a rule it goes by shape alone, since `args.token == "x"` is none.
func (c *concealer) top(root *yaml.Node) {
	for i := 0; i+1 < len(root.Content); i += 2 {
		if root.Content[i].Value == "servers" {
			c.server(root.Content[i+1], false)
		}
	}
	c.rules(root)
}

// server conceals a part of "servers". isValue says that it is under "env" or "headers", where any value may be a secret.
func (c *concealer) server(n *yaml.Node, isValue bool) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if c.seen[visit{n, isValue}] {
		return
	}
	c.seen[visit{n, isValue}] = true
	switch n.Kind {
	case yaml.MappingNode:
		for i := 0; i+1 < len(n.Content); i += 2 {
			key := n.Content[i].Value
			c.server(n.Content[i+1], isValue || key == "env" || key == "headers" || key == "client_secret")
		}
	case yaml.SequenceNode:
		for i, item := range n.Content {
			flag := n.Content[max(i-1, 0)].Value
			c.server(item, isValue || i > 0 && strings.HasPrefix(flag, "-") && secret.NamesOption(flag))
		}
	default:
		if isValue && !variableReference.MatchString(n.Value) {
			c.set(n, secret.Mark)
		} else {
			c.set(n, secret.InAddress(n.Value))
		}
	}
}

func (c *concealer) rules(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode {
		c.set(n, secret.ByShape(n.Value))
	}
	for _, inner := range n.Content {
		c.rules(inner)
	}
}

func (c *concealer) set(n *yaml.Node, text string) {
	if text != n.Value {
		n.SetString(text)
		c.changed = true
	}
}

// hasSecretComment reports whether what follows a "#" on some line holds a secret, as a line that was commented out may.
func hasSecretComment(lines []string) bool {
	for _, line := range lines {
		if _, comment, found := strings.Cut(line, "#"); found && secret.Find(comment) != nil {
			return true
		}
	}
	return false
}

func dropComments(n *yaml.Node) {
	n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	for _, inner := range n.Content {
		dropComments(inner)
	}
}
