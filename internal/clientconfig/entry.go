package clientconfig

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
)

// Entry is one server of a configuration.
type Entry struct {
	Name string
	// ID tells it from others of its name, in this file or another. It can be a file's name.
	ID string
	// Wrapped says that the proxy is in its place, and Off that its user has switched it off.
	Wrapped, Off bool
	// Server is as the client would start it. If the entry cannot be wrapped, Obstacle says why.
	Server   policy.Server
	Obstacle error

	node *node
}

// Entries returns the servers of a file.
func Entries(path string, text []byte) ([]Entry, error) {
	d, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	return d.entries(path), nil
}

func (d *document) entries(path string) (all []Entry) {
	add := func(group *node, project string, switchedOff *node) {
		for _, n := range group.members() {
			if n == group.get(n.name) {
				e := entryOf(n, project)
				e.Off = e.Off || slices.ContainsFunc(switchedOff.members(), func(name *node) bool { return name.text == n.name })
				all = append(all, e)
			}
		}
	}
	for _, group := range []*node{
		d.root.get("mcpServers"), d.root.get("mcp_servers"), d.root.get("servers"),
		d.root.get("mcp").get("servers"), d.root.get("mcp.servers"),
	} {
		add(group, projectOf(path), d.root.get("mcp").get("excluded"))
	}
	for _, project := range d.root.get("projects").members() { // Claude Code's own file
		add(project.get("mcpServers"), project.name, project.get("disabledMcpServers"))
	}
	return all
}

// projectOf returns the folder in which a client starts the servers of a file.
func projectOf(path string) string {
	dir, _ := filepath.Abs(filepath.Dir(path))
	if slices.Contains([]string{".vscode", ".cursor", ".gemini", ".codex"}, filepath.Base(dir)) {
		return filepath.Dir(dir)
	}
	return dir
}

// The names that clients give to the same things.
var (
	urlKeys    = []string{"httpUrl", "url", "serverUrl"}
	headerKeys = []string{"headers", "http_headers"}
	// ownLogins are the keys with which a client logs in by itself.
	ownLogins = []string{"oauth", "auth", "headersHelper", "authProviderType", "env_http_headers", "oauth_resource", "scopes"}
)

const bearerKey = "bearer_token_env_var"

// remoteName stands for a server at a URL in messages, so that their advice reads `interlock login URL`.
const remoteName = "URL"

func (n *node) first(names []string) *node {
	for _, name := range names {
		if member := n.get(name); member != nil {
			return member
		}
	}
	return nil
}

func (n *node) says(name, text string) bool { return n.get(name) != nil && n.get(name).text == text }

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func entryOf(n *node, project string) Entry {
	e := Entry{Name: n.name, node: n, Off: n.says("disabled", "true") || n.says("enabled", "false")}
	_, e.Wrapped = markOf(n)
	r := reader{project: project}
	e.Server, e.Obstacle = r.server(n)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", r.written))
	e.ID = fmt.Sprintf("%.40s-%x", cmp.Or(strings.Trim(unsafeInName.ReplaceAllString(n.name, "-"), "-"), "server"), sum[:3])
	return e
}

// A reader takes an entry's values as a client does.
type reader struct {
	project string
	// written has each value that says which server this is.
	written []string
	fault   error
}

func (r *reader) server(n *node) (s policy.Server, err error) {
	s.Name = n.name
	command, url := n.get("command"), n.first(urlKeys)
	switch {
	case (command == nil) == (url == nil):
		return s, errors.New("it must have either a command or a URL")
	case command != nil:
		s.Command = []string{r.text(command)}
		for _, arg := range r.children(n.get("args"), list) {
			s.Command = append(s.Command, r.text(arg))
		}
		s.Env, s.PassEnv, s.Dir = r.texts(n.get("env")), []string{"*"}, r.project
		if cwd := n.get("cwd"); cwd != nil {
			s.Dir = r.resolve(r.text(cwd))
		}
		if strings.ContainsAny(s.Command[0], `/\`) {
			s.Command[0] = (&reader{project: s.Dir}).resolve(s.Command[0])
		}
		isLocal := func(word string) bool {
			_, err := os.Stat(filepath.Join(s.Dir, word[strings.LastIndexByte(word, '=')+1:]))
			return err == nil && !filepath.IsAbs(word)
		}
		if slices.ContainsFunc(slices.Concat(s.Command[1:], []string{command.text}), isLocal) {
			r.written = append(r.written, s.Dir)
		}
	case n.first(ownLogins) != nil && !n.first(ownLogins).says("enabled", "false"):
		return s, fmt.Errorf("the client logs in to it by its %q, which the proxy cannot take over", n.first(ownLogins).name)
	case n.first([]string{"env", "args", "env_vars"}) != nil, n.get("httpUrl") != nil && n.get("url") != nil:
		return s, errors.New("it has keys that do not go with its URL")
	default:
		s.Name, s.URL, s.Headers = remoteName, r.text(url), r.texts(n.first(headerKeys))
		if name := n.get(bearerKey); name != nil {
			s.Headers["Authorization"] = "Bearer " + cmp.Or(os.Getenv(r.text(name)), "unset")
		}
	}
	return s, r.fault
}

func (r *reader) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.project, path)
}

func (r *reader) children(n *node, want kind) []*node {
	if n != nil && n.kind != want {
		r.fault = fmt.Errorf("its %q is not as clients write it", n.name)
		return nil
	}
	return n.members()
}

func (r *reader) texts(n *node) map[string]string {
	texts := map[string]string{}
	for _, member := range r.children(n, table) {
		if member.kind == other { // a number or a boolean is passed as it is written
			texts[member.name] = member.text
		} else {
			texts[member.name] = r.text(member)
		}
	}
	return texts
}

// variable is how the clients name one: ${NAME}, ${NAME:-default}, ${env:NAME}, ${input:id}, or a whole $NAME.
var variable = regexp.MustCompile(`\$\{(?:env:)?([\w:.-]+?)(?::-([^}]*))?\}|^(?:Bearer )?\$(\w+)$`)

func (r *reader) text(n *node) string {
	if n.kind != text {
		r.fault = errors.New("it has a value that is no string, where clients take one")
	}
	r.written = append(r.written, n.text)
	home, _ := os.UserHomeDir()
	return variable.ReplaceAllStringFunc(n.text, func(found string) string {
		parts := variable.FindStringSubmatch(found)
		name, before := parts[1]+parts[3], found[:strings.IndexByte(found, '$')]
		switch name {
		case "workspaceFolder", "CLAUDE_PROJECT_DIR":
			r.written = append(r.written, r.project)
			return r.project
		case "userHome":
			return home
		}
		// What the client would ask its user for is not known here. Most servers list their tools all the same.
		return before + cmp.Or(os.Getenv(name), parts[2], "unset")
	})
}
