package secret

import (
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/value"
)

func TestASecretIsKnownByItsName(t *testing.T) {
	for _, name := range list(`
		password newPassword password2 db_password PGPASSWORD passwordConfirmation slack_token token API_KEY x-api-key apiKey
		STRIPE_KEY client_secret secretString private_key_pem Authorization cookies credentials connection_string DB_PASS smtp_pass
		AWSSecretAccessKey prod/db/password`) {
		if !Named(name) {
			t.Errorf("%s is not taken for a secret's name", name)
		}
	}
	for _, name := range list(`
		key issue_key page_token nextToken max_tokens secret_name token_id password_policy author auth_type bypass compass path
		first_pass pin value`) {
		if Named(name) {
			t.Errorf("%s is taken for a secret's name", name)
		}
	}
}

func TestASecretIsKnownByItsPlace(t *testing.T) {
	// Each has § where the secret goes.
	for _, text := range []string{
		"postgres://app:§@db/shop", "https://h/x?a=1&api_key=§&b=2", "https://h/x?sig=§", "TOKEN=§ make deploy",
		`export DB_PASSWORD="§ §" && run`, "env A=1 GH_TOKEN='§' gh pr list", "deploy --password § --fast", "deploy --token=§",
		`curl -H "Authorization: Bearer §" h`, `curl -H 'X-Api-Key: §' h`, "curl -u ann:§ h", "mysql -uroot -p§ shop",
		"sshpass -p § ssh h", "docker login -u ann -p § h", "redis-cli -a § ping", "echo § | docker login --password-stdin",
		`{"a":1,"password":"§"}`, `curl -d "{\"token\": \"§\"}" h`, "db:\n  password: §\n  port: 1", "Server=a;Password=§;Port=1",
		"CREATE USER a WITH PASSWORD '§'", "ALTER USER a IDENTIFIED BY '§'", "UPDATE u SET password = '§' WHERE id = 1",
		"SET db_password §", "Cookie: §", `sh -c "API_KEY=§ run"`, "url=https://a:§@h", "-----BEGIN RSA PRIVATE KEY-----§",
		"x --password \\\n  §", "gh secret set X --body §", "ALTER ROLE a PASSWORD E'§'", "<password>§</password>", "ENV API_KEY §",
		"INSERT INTO u (name, password) VALUES ('a', '§'), (lower('b,'), '§'); SELECT 1, 'c'", "password: § §\nport: 1",
		"- name: DB_PASSWORD\n  value: §", "os.environ['API_KEY'] = '§'", "define('DB_PASSWORD', '§')", `const password: string = "§"`,
		"machine h login ann password §", "https://§@h/a.git",
	} {
		got := Text(strings.ReplaceAll(text, "§", "hunter2-x"))
		if want := strings.ReplaceAll(strings.ReplaceAll(text, "§ §", "§"), "§", Mark); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"git commit -m 'fix the token parser'", "TOKEN=$GH_TOKEN make", "curl https://h:8080/a?page_token=abc", "mkdir -p keys",
		"SELECT * FROM issues WHERE key = 'AB-1'", "please set password to something long", "if token == nil {", "ann@example.com",
		"3f2b8c1e-5d4a-4b6f-9e7d-0a1b2c3d4e5f", "git show 9fceb02d0ae598e95dc970b74767f19372d61af8", "/srv/keys/AccountSettingsPage.tsx",
	} {
		if got := Text(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestASecretIsKnownByItsShape(t *testing.T) {
	random := strings.Repeat("a1B2c3D4e5", 7)
	tokens := []string{"npm_" + random[:36], "SG." + random[:66], "dop_v1_" + strings.Repeat("0a1b", 16), "ghp_" + random[:20]}
	for _, token := range tokens {
		if got := Text("use " + token + " here"); got != "use "+Mark+" here" {
			t.Errorf("got %s", got)
		}
	}
	if len(shapes()) < 150 {
		t.Errorf("only %d rules were read", len(shapes()))
	}
	for _, s := range shapes() {
		if s.pattern() == nil || len(s.Keywords) == 0 {
			t.Errorf("the rule %s can never apply", s.ID)
		}
	}
}

func TestAValueLosesEveryCopyOfASecret(t *testing.T) {
	for given, want := range map[string]string{
		`{"a":{"b":[{"password":"swordfish"}]},"about":"it is swordfish"}`:       `{"a":{"b":[{"password":"§"}]},"about":"it is §"}`,
		`{"key":"db_password","value":"swordfish"}`:                              `{"key":"db_password","value":"§"}`,
		`{"password":"p@ss w","u":"h?a=p%40ss+w&b=p%40ss%20w"}`:                  `{"password":"§","u":"h?a=§&b=§"}`,
		`{"key":"colour","value":"blue"}`:                                        `{"key":"colour","value":"blue"}`,
		`{"env":[{"name":"API_KEY","value":7}]}`:                                 `{"env":[{"name":"API_KEY","value":"§"}]}`,
		`{"argv":["run","--token","swordfish","now"]}`:                           `{"argv":["run","--token","§","now"]}`,
		`{"headers":[["Authorization","swordfish"]]}`:                            `{"headers":[["Authorization","§"]]}`,
		`{"element":"Password field","text":"swordfish"}`:                        `{"element":"Password field","text":"§"}`,
		`{"a":"is 4242 4242","card":{"number":"4242 4242"},"k":{"4242 4242":1}}`: `{"a":"is §","card":{"number":"§"},"k":{"§":1}}`,
		`{"auth":true,"card":{"number":4242424242},"copy":4242424242}`:           `{"auth":true,"card":{"number":"§"},"copy":"§"}`,
	} {
		parsed, _ := value.Parse([]byte(given))
		r := Redactor{Paths: []string{"card.number"}}
		if got := string(value.Append(nil, r.Value(parsed))); got != strings.ReplaceAll(want, "§", Mark) {
			t.Errorf("%s became %s", given, got)
		}
		if after := string(value.Append(nil, parsed)); after != given {
			t.Errorf("%s itself was changed to %s", given, after)
		}
	}
}
