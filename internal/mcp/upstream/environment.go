package upstream

import (
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
)

// ordinary are the variables that every stdio server inherits. They say where programs, certificates and the network
// are, and hold no key. A name may end in a star, and its case does not matter.
var ordinary = strings.Fields(`
	PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_* TMPDIR TMP TEMP XDG_* DISPLAY WAYLAND_DISPLAY
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE
	APPDATA LOCALAPPDATA COMSPEC HOMEDRIVE HOMEPATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES*
	SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR`)

// mention finds the variables that a command means to expand or hand on itself: $NAME in a script, and "-e NAME" for a container.
var mention = regexp.MustCompile(`\$\{?(\w+)|\s(?:-e|--env)[ =](\w+)\b(=)?`)

// environment returns a server's variables, and the names of the gate's that it does not get. The gate's own
// settings, such as its database's URL, go to no server.
func environment(spec policy.Server) (env, withheld []string) {
	passed := slices.Concat(ordinary, spec.PassEnv)
	for _, match := range mention.FindAllStringSubmatch(strings.Join(spec.Command, " "), -1) {
		if hasValue := match[3] != ""; !hasValue {
			passed = append(passed, match[1]+match[2])
		}
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		_, isOwn := spec.Env[name]
		switch {
		case isOwn, strings.HasPrefix(name, "INTERLOCK_"):
		case slices.ContainsFunc(passed, func(pattern string) bool { return matches(pattern, name) }):
			env = append(env, entry)
		default:
			withheld = append(withheld, name)
		}
	}
	for name, v := range spec.Env {
		env = append(env, name+"="+v)
	}
	return env, withheld
}

func matches(pattern, name string) bool {
	if start, isPrefix := strings.CutSuffix(pattern, "*"); isPrefix {
		return strings.HasPrefix(strings.ToUpper(name), strings.ToUpper(start))
	}
	return strings.EqualFold(pattern, name)
}

// ownVariables returns the variables of a server that not every server gets.
func ownVariables(spec policy.Server) []string {
	env, _ := environment(spec)
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(ordinary, func(pattern string) bool { return matches(pattern, name) })
	})
}

// foldersOf lists the folders that a server's command or variables name, from which it may take a relative path.
func foldersOf(spec policy.Server) (folders []string) {
	spec, _ = Resolve(spec) // a server that cannot be started is sent nothing
	words := slices.Clone(spec.Command)
	if len(words) > 0 {
		words = append(words, ownVariables(spec)...)
	}
	home, _ := os.UserHomeDir()
	for _, word := range words {
		parts := strings.FieldsFunc(word, func(c rune) bool { return strings.ContainsRune(`=,:; "'`, c) })
		for _, path := range append(parts, word) {
			if rest, inHome := strings.CutPrefix(path, "~"); inHome {
				path = home + rest
			}
			if info, err := os.Stat(path); err == nil && info.IsDir() && !slices.Contains(folders, path) {
				folders = append(folders, path)
			}
		}
	}
	return folders
}

// isRemote reports whether a server is on another machine, as far as its URL shows.
func isRemote(spec policy.Server) bool {
	spec, _ = Resolve(spec)
	u, err := url.Parse(spec.URL)
	if spec.URL == "" || err != nil {
		return false
	}
	own, _ := os.Hostname()
	host := strings.ToLower(u.Hostname())
	if ip := net.ParseIP(host); ip != nil {
		return !ip.IsLoopback() && !ip.IsUnspecified() && !ip.IsPrivate()
	}
	return strings.Contains(host, ".") && !strings.EqualFold(host, own) && !strings.HasSuffix(host, ".localhost") &&
		!strings.HasSuffix(host, ".local") && !strings.HasSuffix(host, ".internal")
}

// tellOf says once which variables a server did not get, since it may lack them without saying so.
func (s *Server) tellOf(withheld []string) {
	if withheld != nil && s.toldOfVariables.CompareAndSwap(false, true) {
		s.Log.Info(`the server does not get these variables; name those it needs under "pass_env" in the policy, or with init's --pass-env`,
			"withheld", strings.Join(withheld, " "))
	}
}
