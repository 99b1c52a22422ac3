package clientconfig_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/clientconfig"
)

// Each sample has its servers as a client would start them.
var samples = []struct{ path, text, servers string }{
	{"/p/a.json", "\ufeff{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {\"args\": [\r\n\"-y\", \"x\"], " +
		"\"command\": \"npx\", \"env\": {\"N\": 1}}}}",
		`[npx -y x] map[N:1]`},
	{"/p/a.json", `{"mcpServers":{"a":{"command":"a"},"b":{"command":"b","args":[ ]},"c":{"command":"c","disabled":true}}}`,
		`[a] map[] [b] map[] [c] map[]`},
	{"/p/.vscode/mcp.json", `{ // mine
		"servers": {"a": {"type": "stdio", "command": "./a" /* it */, "args": ["${workspaceFolder}", "${input:key}",],},
		"b": {"type": "sse", "url": "https://b/${env:SET}",}}} // end`, `[/p/a /p unset] map[] https://b/set map[]`},
	{"/h/.claude.json", `{"projects": {"/p": {"mcpServers": {"a": {"headers": {
		"Authorization": "Bearer ${UNSET:-d}", "X-Team": "t"}, "type": "http", "url": "https://a"}}}}}`,
		`https://a map[Authorization:Bearer d X-Team:t]`},
	{"/h/settings.json", `{"mcpServers": {"a": {"httpUrl": "https://a", "headers": {}}}}`, `https://a map[]`},
	{"/h/config.toml", `model = "m"
[mcp_servers.a] # mine
command = 'a' # it
[mcp_servers.a.env]
K = "v"
[mcp_servers."b c"]
command = "b"
args = [ # words]
  "x", 'y',
]
[mcp_servers.d]
url = "https://d"
bearer_token_env_var = "SET"
[mcp_servers.d.http_headers]
X-Team = "t"
'X-Other' = "o"
`, `[a] map[K:v] [b x y] map[] https://d map[Authorization:Bearer set X-Other:o X-Team:t]`},
	{"/h/config.toml", "mcp_servers.a.command = \"a\"\r\nmcp_servers.b = { url = \"https://b\", http_headers = { \"K\" = \"v\" } }\r\n" +
		"mcp_servers.c = {command = \"c\", args = []}\r\nmcp_servers.d.url = \"https://d\"",
		`[a] map[] https://b map[K:v] [c] map[] https://d map[]`},
}

func read(t *testing.T, path string, text []byte) (entries []clientconfig.Entry, servers string) {
	t.Helper()
	entries, err := clientconfig.Entries(path, text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	for _, e := range entries {
		if e.Server.URL == "" {
			servers += fmt.Sprint(" ", e.Server.Command, e.Server.Env)
		} else {
			servers += fmt.Sprint(" ", e.Server.URL, " ", e.Server.Headers)
		}
	}
	return entries, strings.TrimSpace(servers)
}

func wrap(t *testing.T, path string, text []byte) []byte {
	t.Helper()
	entries, _ := read(t, path, text)
	proxies := map[string][]string{}
	for _, e := range entries {
		proxies[e.ID] = []string{`C:\interlock`, "proxy", "--policy", e.ID}
	}
	wrapped, err := clientconfig.Wrap(path, text, proxies)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return wrapped
}

func TestUnwrapGivesTheFirstBytesBack(t *testing.T) {
	t.Setenv("SET", "set")
	for _, s := range samples {
		if _, got := read(t, s.path, []byte(s.text)); got != s.servers {
			t.Errorf("got %s, want %s", got, s.servers)
		}
		wrapped := wrap(t, s.path, []byte(s.text))
		entries, _ := read(t, s.path, wrapped)
		for _, e := range entries {
			if e.Wrapped == e.Off || e.Obstacle != nil {
				t.Errorf("%s is not wrapped as it should be (%v) in\n%s", e.Name, e.Obstacle, wrapped)
			}
		}
		if again := wrap(t, s.path, wrapped); string(again) != string(wrapped) {
			t.Errorf("a second wrap gave\n%s", again)
		}
		if back, err := clientconfig.Unwrap(s.path, wrapped); string(back) != s.text {
			t.Errorf("%v: got\n%s\nwant\n%s", err, back, s.text)
		}
	}
}

func TestUnwrapKeepsLaterEditsAfterAClientHasRewrittenTheFile(t *testing.T) {
	const text = `{"mcpServers":{"a":{"command":"a","env":{"K":"old"}},` +
		`"b":{"headers":{"K":"old"},"url":"https://b"},"c":{"url":"https://c"}}}`
	var tree any
	if err := json.Unmarshal(wrap(t, "a.json", []byte(text)), &tree); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.Marshal(tree)
	back, err := clientconfig.Unwrap("a.json", []byte(strings.ReplaceAll(string(sorted), "old", "new")))
	if _, got := read(t, "a.json", back); err != nil || got != "[a] map[K:new] https://b map[K:new] https://c map[]" {
		t.Errorf("%v: got %s from %s", err, got, back)
	}
}

func TestUnwrapMakesNoHeaderOfAVariable(t *testing.T) {
	wrapped := string(wrap(t, "a.json", []byte(`{"servers":{"a":{"url":"https://a"}}}`)))
	edited := strings.Replace(wrapped, `"env": {`, `"env": {"HTTPS_PROXY": "p", `, 1)
	if back, err := clientconfig.Unwrap("a.json", []byte(edited)); err == nil {
		t.Errorf("got %s", back)
	}
}

func TestTheSameWordsInTwoProjectsMayBeTwoServers(t *testing.T) {
	idIn := func(dir string) string {
		if err := os.WriteFile(filepath.Join(dir, "s.py"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		entries, _ := read(t, filepath.Join(dir, ".mcp.json"), []byte(`{"mcpServers":{"db":{"command":"python3","args":["s.py"]}}}`))
		return entries[0].ID
	}
	if id := idIn(t.TempDir()); id == idIn(t.TempDir()) {
		t.Errorf("both are %s", id)
	}
}

func TestAnEntryThatIsNotUnderstoodIsAnObstacle(t *testing.T) {
	for _, entry := range []string{
		`1`, `{}`, `{"command":["a"]}`, `{"command":"a","args":"b"}`, `{"command":"a","url":"b"}`, `{"url":"a","oauth":{}}`,
	} {
		if entries, _ := read(t, "a.json", []byte(`{"servers":{"a":`+entry+`}}`)); entries[0].Obstacle == nil {
			t.Errorf("%s was taken for %v", entry, entries[0].Server)
		}
	}
}
