package draft

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
)

var (
	// secretName matches a name whose words are joined by "_".
	secretName = regexp.MustCompile(
		`^((\w+_)?(secret|password|passwd|pass|pwd|passphrase|credential|pat|dsn|apikey|bearer|authorization|auth|cookie|` +
			`(api|access|secret|private|license|app|service|auth|bot|user|personal|session|refresh|admin)_?(key|` +
			`token)|connection_string|conn_str)|token)$`)
	// outsideTools matches more, since a flag or a variable is never a record's key or a page's token.
	outsideTools = regexp.MustCompile(`(^|_)(key|token|sig|signature|jwt)$`)

	// Each of these has the secret as its last group, after its name if it has one.
	assignment = regexp.MustCompile(
		`(?:^|[\s?&;,{])-{0,2}["']?([A-Za-z][\w.-]*)["']?(?:=|:\s*)["']?(?:(?i:bearer|basic|token) )?([^\s&;"']+)`)
	inScript = regexp.MustCompile(`\s--?([A-Za-z][\w-]*)\s+["']?([^\s"'-][^\s"']*)`)
	userInfo = regexp.MustCompile(`://[^/@\s:]*:(\S+)@`)
	issued   = regexp.MustCompile(
		`\b((?:gh[pousr]_|github_pat_|glpat-|sk[-_]|rk_|xox[a-z]-|shp[a-z]{2}_|ntn_|secret_|AKIA|AIza|eyJ)[\w.=-]{12,})`)
	random    = regexp.MustCompile(`(?:^|[/=]|://)([A-Za-z0-9_+-]{24,}={0,2})(?:$|[/?&@])`)
	reference = regexp.MustCompile(`^\$\{?\w+\}?$`)

	publicHeaders = list("accept accept-language content-type user-agent mcp-protocol-version")
)

func namesASecret(name string) bool {
	name = strings.Join(words(name), "_")
	return secretName.MatchString(name) || outsideTools.MatchString(name)
}

// secrets maps each secret that was taken out of a server's entry to the variable in its place.
type secrets struct {
	names map[string]string
	// environment holds the variables that are set.
	environment map[string]string
}

// hide returns the reference that stands for a secret. It is a variable that already has that value, if one does.
func (s *secrets) hide(name, secret string) string {
	if reference.MatchString(secret) {
		return secret
	}
	for _, variable := range slices.Sorted(maps.Keys(s.environment)) {
		if s.names[secret] == "" && s.environment[variable] == secret && variable != "_" {
			s.names[secret] = variable
		}
	}
	if s.names[secret] == "" {
		base := cmp.Or(strings.ToUpper(strings.Join(wordPattern.FindAllString(name, -1), "_")), "SERVER_SECRET")
		name = base
		for n := 2; s.environment[name] != "" || slices.Contains(slices.Collect(maps.Values(s.names)), name); n++ {
			name = fmt.Sprint(base, "_", n)
		}
		s.names[secret] = name
	}
	return "${" + s.names[secret] + "}"
}

// within hides the secrets in a word of a command, or in a URL.
func (s *secrets) within(text string) string {
	for _, variable := range slices.Sorted(maps.Keys(s.environment)) {
		if v := s.environment[variable]; len(v) >= 8 && variable != "PWD" && namesASecret(variable) && strings.Contains(text, v) {
			text = strings.ReplaceAll(text, v, s.hide(variable, v))
		}
	}
	for _, shape := range []*regexp.Regexp{userInfo, assignment, inScript, issued, random} {
		for from := 0; ; {
			at := shape.FindStringSubmatchIndex(text[from:])
			if at == nil {
				break
			}
			start := from + at[len(at)-2]
			end := from + at[len(at)-1]
			name := ""
			secret, isSecret := text[start:end], true
			switch shape {
			case userInfo:
				name = "server password"
			case assignment, inScript:
				name = text[from+at[2] : from+at[3]]
				isSecret = namesASecret(name)
			case random: // a folder may have such a name too
				isSecret = strings.ContainsAny(secret, "0123456789") && strings.Count(secret, "-")+strings.Count(secret, "_") <= 4 &&
					(strings.Contains(text, "://") || !strings.Contains(text, "/"))
			}
			from = start
			if isSecret && !strings.Contains(secret, "${") {
				hidden := s.hide(name, secret)
				text = text[:start] + hidden + text[end:]
				from = start + len(hidden)
			} else if shape != assignment {
				from = end
			}
		}
	}
	return text
}

// conceal returns the server with a variable in the place of each secret.
func (s *secrets) conceal(server policy.Server) policy.Server {
	out := policy.Server{
		Name: server.Name, URL: s.within(server.URL), PassEnv: server.PassEnv, Env: map[string]string{}, Headers: map[string]string{},
	}
	for i, word := range server.Command {
		flag := server.Command[max(i-1, 0)]
		if i > 0 && strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && namesASecret(flag) && !strings.HasPrefix(word, "--") {
			word = s.hide(flag, word)
		}
		out.Command = append(out.Command, s.within(word))
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) { // only a client's entry has any, and those are not written
		if namesASecret(name) {
			s.hide(name, server.Env[name])
		}
		s.within(server.Env[name])
	}
	for _, name := range s.names { // so that the gate says when one is not set
		if out.Command != nil {
			out.Env[name] = "${" + name + "}"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(server.Headers)) {
		text := server.Headers[name]
		if scheme, token, found := strings.Cut(text, " "); found && list("bearer basic token").has(strings.ToLower(scheme)) {
			text = scheme + " " + s.hide("server token", token)
		} else if !publicHeaders.has(strings.ToLower(name)) && !strings.Contains(text, "${") {
			text = s.hide(name, text)
		}
		out.Headers[name] = text
	}
	return out
}

// scrub takes the secrets out of what the server said, since it may repeat them.
func (s *secrets) scrub(text string) string {
	const shortest = 6 // a shorter text would be found in other words
	for secret, name := range s.names {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "${"+name+"}")
		}
	}
	return text
}

// unset lists the variables that the user has yet to set.
func (s *secrets) unset() (names []string) {
	for secret, name := range s.names {
		if s.environment[name] != secret {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
