package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Scenario is a series of calls on a fresh ledger.
type Scenario struct {
	Name string `yaml:"name"`
	// As, For and Claims say who calls. The defaults are "agent", for "person".
	As     core.Principal `yaml:"as"`
	For    core.Principal `yaml:"for"`
	Claims data           `yaml:"claims"`
	Calls  []Call         `yaml:"calls"`
}

// Call is one call, what its target answers, and how it must end.
type Call struct {
	Tool  located `yaml:"call"`
	Args  data    `yaml:"args"`
	Run   string  `yaml:"run"`
	Reply `yaml:",inline"`
	// Recheck and Renewal answer the gate's own reads, before and after the call.
	Recheck    *Reply         `yaml:"recheck"`
	Renewal    *Reply         `yaml:"renewal"`
	Confirmed  bool           `yaml:"confirmed"`
	ApprovedBy core.Principal `yaml:"approved_by"`
	// Expect is an outcome or a reason. The default is "executed".
	Expect string `yaml:"expect"`
}

// Reply is a canned answer: text, any other JSON as a structured result, or an error.
type Reply struct {
	Answer data    `yaml:"answer"`
	Error  *string `yaml:"error"`
	// Missing has the target say what it says of any record that does not exist.
	Missing bool `yaml:"missing"`
}

// located is a name, and its line.
type located struct {
	name core.ToolID
	line int
}

func (l *located) UnmarshalYAML(n *yaml.Node) error {
	l.line = n.Line
	return n.Decode(&l.name)
}

// data is YAML as JSON. It is not decoded through Go's numbers and times, which would respell them.
type data value.Raw

func (d *data) UnmarshalYAML(n *yaml.Node) (err error) {
	budget := policy.MaxSize
	*d, err = appendJSON(nil, n, &budget)
	return err
}

// appendJSON appends a YAML value as JSON, with its numbers as they were typed. budget bounds what aliases can expand to.
func appendJSON(out []byte, n *yaml.Node, budget *int) (_ []byte, err error) {
	*budget -= 16 + len(n.Value)
	if *budget < 0 {
		return nil, fmt.Errorf("line %d: the value is too large once its aliases are expanded", n.Line)
	}
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.AliasNode:
		return appendJSON(out, n.Alias, budget)
	case tag == "!!merge":
		return nil, fmt.Errorf(`line %d: "<<" is not understood in arguments and answers; write the keys out`, n.Line)
	case tag == "!!null":
		return append(out, "null"...), nil
	case tag == "!!bool":
		var b bool
		err = n.Decode(&b)
		return strconv.AppendBool(out, b), err
	case tag == "!!int" || tag == "!!float":
		if !value.Raw(n.Value).IsValid() {
			return nil, fmt.Errorf("line %d: %s is no JSON number; write it plainly, or in quotes if it is text", n.Line, n.Value)
		}
		return append(out, n.Value...), nil
	case n.Kind == yaml.ScalarNode:
		return append(out, value.Quote(n.Value)...), nil
	}
	brackets, isObject := "[]", n.Kind == yaml.MappingNode
	if isObject {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range n.Content {
		if isObject && i%2 == 1 {
			out = append(out, ':')
		} else if i > 0 {
			out = append(out, ',')
		}
		if isObject && i%2 == 0 && item.Kind == yaml.ScalarNode && item.ShortTag() != "!!merge" {
			out = append(out, value.Quote(item.Value)...)
			continue
		}
		out, err = appendJSON(out, item, budget)
		if err != nil {
			return nil, err
		}
	}
	return append(out, brackets[1]), nil
}

// Load reads a file that is a list of scenarios.
func Load(path string) ([]Scenario, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, policy.MaxSize+1))
	if err != nil || len(text) > policy.MaxSize {
		return nil, errors.Join(fmt.Errorf("%s: cannot read it, or it is over 1 MiB", path), err)
	}
	return parse(path, text)
}

func parse(path string, text []byte) (all []Scenario, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for decoder.KnownFields(true); err == nil; {
		var more []Scenario
		err = decoder.Decode(&more)
		all = append(all, more...)
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %s", path, goNames.Replace(policy.Hinted(err, text).Error()))
	}
	if len(all) == 0 {
		return nil, fmt.Errorf(`%s holds no scenario; it is a list, each with "name" and "calls"`, path)
	}
	for i, s := range all {
		if s.Name == "" || len(s.Calls) == 0 {
			return nil, fmt.Errorf(`%s: scenario %d needs a "name" and "calls"`, path, i+1)
		}
		for j, c := range s.Calls {
			answersTwice := c.Answer != nil && c.Error != nil || c.Missing && (c.Answer != nil || c.Error != nil)
			if c.Tool.name == "" || answersTwice {
				return nil, fmt.Errorf(`%s: call %d of %q needs a "call", and at most one of "answer", "error" and "missing"`,
					path, j+1, s.Name)
			}
		}
	}
	return all, nil
}

// goNames puts the YAML library's errors in the file's own terms.
var goNames = strings.NewReplacer(
	"[]scenario.Scenario", "a list of scenarios", "[]scenario.Call", "a list of calls",
	"type scenario.Scenario", "a scenario", "scenario.Scenario", "a scenario",
	"type scenario.Call", "a call", "scenario.Call", "a call", "type scenario.Reply",
	"a reply", "scenario.Reply", `a reply with "answer" or "error"`,
)
