package policy_test

import (
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/policy"
)

func TestTheLedgerGetsAPolicysTextWithoutItsSecrets(t *testing.T) {
	const rules = "version: 1  # plain\npreset: memory\ntools: {t: {require: args.token == 'open'}}\n"
	for servers, holdsSecret := range map[string]bool{
		`{a: {url: "https://h/mcp", headers: {Authorization: "Bearer ${TOKEN}"}}, b: {command: [run, "${DSN}"]}}`: false,

		`{a: {url: "https://h/mcp", headers: {X-Team: swordfish}}}`:                true,
		`{a: {url: "https://ann:swordfish@h/mcp"}}`:                                true,
		`{a: {url: "https://h/swordfish0123456789abcdefgh/mcp"}}`:                  true,
		`{a: {url: "https://h", oauth: {client_id: c, client_secret: swordfish}}}`: true,
		`{a: {command: [run, --key, swordfish]}}`:                                  true,
		`{a: {prefix: &p swordfish, command: [run], env: {A: *p}}}`:                true,
		"{a: {command: [run]}}\n# token: swordfish":                                true,
	} {
		text := rules + "servers: " + servers + "\n"
		p, err := policy.Parse("p", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		source, err := p.Source("v1")
		if err != nil || strings.Contains(source.Text, "swordfish") || (source.Text != text) != holdsSecret {
			t.Errorf("%s: got %v and\n%s", servers, err, source.Text)
		}
		source.Presets["memory"] = strings.ReplaceAll(source.Presets["memory"], "open_nodes", "as_it_was")
		again, err := source.Compile()
		if err != nil || again.Tools["as_it_was"] == nil || again.Tools["t"].Require[0].Rule.Source != "args.token == 'open'" {
			t.Errorf("%s does not compile to its own rules and preset: %v", servers, err)
		}
	}
}
