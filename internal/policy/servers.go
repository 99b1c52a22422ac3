package policy

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// server reads one entry of "servers".
func (l *loader) server(entry pair) Server {
	f := l.fields(entry.value, "server")
	s := Server{
		Name: l.text(entry.key), Command: texts[string](&l.walker, f["command"]), Env: l.dictionary(f["env"]),
		URL: l.text(f["url"]), Headers: l.dictionary(f["headers"]), Prefix: l.text(f["prefix"]), PassEnv: l.variables(f["pass_env"]),
	}
	switch at := placeOf(entry.key); {
	case (len(s.Command) > 0) == (s.URL != ""):
		l.fault(at, `a server has either "command" or "url"`)
	case f["command"] != nil && f["command"].Kind != yaml.SequenceNode:
		l.fault(placeOf(f["command"]), "no shell runs the command, so write it as a list: [program, argument]")
	case s.URL != "" && (s.Env != nil || s.PassEnv != nil), s.URL == "" && s.Headers != nil:
		l.fault(at, `"env" and "pass_env" go with "command", and "headers" with "url"`)
	case f["oauth"] != nil && s.URL == "":
		l.fault(at, `"oauth" goes with "url"`)
	case f["oauth"] != nil && s.Authorized():
		l.fault(at, `a server has either "oauth" or an Authorization header`)
	case f["oauth"] != nil:
		s.OAuth = l.oauth(f["oauth"])
	}
	return s
}

// VariablePattern matches an entry of "pass_env": a variable's name, or the start of names and a star.
var VariablePattern = regexp.MustCompile(`^([A-Za-z_][\w()]*\*?|\*)$`)

func (l *loader) variables(n *yaml.Node) []string {
	names := texts[string](&l.walker, n)
	for _, name := range names {
		if !VariablePattern.MatchString(name) {
			l.fault(placeOf(n), `"pass_env" lists names, such as GITHUB_TOKEN or AWS_*; a value goes in a server's "env"`)
		}
	}
	return names
}

// oauth reads a server's "oauth".
func (l *loader) oauth(n *yaml.Node) OAuth {
	f := l.fields(n, "oauth")
	o := OAuth{
		ClientID: l.text(f["client_id"]), ClientSecret: l.text(f["client_secret"]),
		Issuer: l.text(f["issuer"]), Params: l.text(f["params"]), PerPerson: l.flag(f["per_person"], false),
		ClientCredentials: l.choice(f["grant"], "authorization_code", "client_credentials") == "client_credentials",
	}
	for _, text := range texts[string](&l.walker, f["scopes"]) {
		o.Scopes = append(o.Scopes, strings.Fields(text)...)
	}
	switch at := placeOf(n); {
	case o.ClientID == "" && (o.ClientSecret != "" || o.Issuer != ""):
		l.fault(at, `"client_secret" and "issuer" go with "client_id"`)
	case o.ClientCredentials && o.ClientSecret == "":
		l.fault(at, `client_credentials needs "client_id" and "client_secret"`)
	case o.ClientCredentials && o.PerPerson:
		l.fault(at, `client_credentials stands for no person, so it cannot be "per_person"`)
	}
	return o
}

// Authorized reports whether the policy gives the server an Authorization header.
func (s Server) Authorized() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.Headers)), func(name string) bool {
		return strings.EqualFold(name, "Authorization")
	})
}
