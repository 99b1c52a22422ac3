package scenario

import (
	"context"
	"fmt"
	"strings"

	"github.com/interlock-gate/interlock/internal/compare"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Example returns a scenario that passes under the new policy, and whose last call the old one stops. It is the text
// of a file for `policy test`, or "" if none was found. Both claims have been checked on the real engine.
func Example(ctx context.Context, before, after *policy.Policy, name string, f compare.Finding) (text string, err error) {
	for x := range f.Examples(after) {
		refused, err := firstFailure(ctx, before, name, x)
		if err != nil {
			return "", err
		}
		if refused < 0 || x.Calls[refused].Tool != x.Calls[len(x.Calls)-1].Tool {
			continue
		}
		x.Calls = x.Calls[:refused+1]
		if failed, err := firstFailure(ctx, after, name, x); err != nil || failed < 0 {
			return write(name, x), err
		}
	}
	return "", nil
}

// firstFailure returns the index of the first call that is not executed, or -1. It reads the example back from its text.
func firstFailure(ctx context.Context, p *policy.Policy, name string, x compare.Example) (int, error) {
	all, err := parse("the example", []byte(write(name, x)))
	if err != nil {
		return 0, err
	}
	failure, err := New(p).Run(ctx, all[0])
	if failure == nil {
		return -1, err
	}
	return failure.Call, err
}

// write returns a scenario as YAML, with its values as JSON.
func write(name string, x compare.Example) string {
	var text strings.Builder
	line := func(applies bool, key string, v any) {
		if applies {
			fmt.Fprintf(&text, "%s: %s\n", key, escaped(value.Append(nil, v)))
		}
	}
	line(true, "- name", name)
	line(x.As != "agent", "  as", string(x.As))
	line(x.Claims != nil, "  claims", x.Claims)
	text.WriteString("  calls:\n")
	for _, c := range x.Calls {
		line(true, "    - call", string(c.Tool))
		line(c.Run != "", "      run", c.Run)
		line(true, "      args", c.Args)
		line(c.Answer != nil, "      answer", c.Answer)
		line(c.Recheck != nil, "      recheck", map[string]any{"answer": c.Recheck})
		line(c.Missing, "      recheck", map[string]any{"missing": true})
		line(c.Confirmed, "      confirmed", true)
		line(c.ApprovedBy != "", "      approved_by", string(c.ApprovedBy))
	}
	return text.String()
}

// escaped returns JSON in which every character is plain on a terminal, and to YAML.
func escaped(json []byte) string {
	var text strings.Builder
	for _, r := range string(json) {
		if value.Visible(string(r)) == string(r) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, `\U%08x`, r)
		}
	}
	return text.String()
}
