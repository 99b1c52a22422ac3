package upstream

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
)

var variable = regexp.MustCompile(`\$\{\w+\}`)

// Resolve expands ${NAME} and checks that the server can be tried at all. Its
// errors quote no value, since those hold secrets.
func Resolve(spec policy.Server) (policy.Server, error) {
	var faults []error
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(found string) string {
			name := strings.Trim(found, "${}")
			v, set := os.LookupEnv(name)
			if !set {
				faults = append(faults, fmt.Errorf("the environment variable %s is not set", name))
			}
			return v
		})
	}
	expandAll := func(texts map[string]string) map[string]string {
		out := make(map[string]string, len(texts))
		for name, text := range texts {
			out[name] = expand(text)
		}
		return out
	}
	spec.URL, spec.Env, spec.Headers = expand(spec.URL), expandAll(spec.Env), expandAll(spec.Headers)
	spec.OAuth.ClientID, spec.OAuth.ClientSecret = expand(spec.OAuth.ClientID), expand(spec.OAuth.ClientSecret)
	spec.OAuth.Issuer = expand(spec.OAuth.Issuer)
	spec.Command = expandCommand(spec.Command, spec.Env)
	if len(spec.Command) > 0 {
		_, err := exec.LookPath(spec.Command[0])
		faults = append(faults, err)
	} else if u, err := url.Parse(spec.URL); len(faults) == 0 && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		faults = append(faults, errors.New(`its "url" must start with http:// or https:// and a host`))
	}
	return spec, errors.Join(faults...)
}

var shellScript = regexp.MustCompile(`(^|[/\x00])(ba|da|z|k|a)?sh\x00(.*\x00)?-[a-z]*c$`)

// expandCommand expands ${NAME} in a command. It leaves a name as it is where the program may mean to expand it
// itself: in a shell's script, and where the gate lacks the variable or env gives it another value.
func expandCommand(command []string, env map[string]string) (out []string) {
	for i, word := range command {
		if !shellScript.MatchString(strings.Join(command[:i], "\x00")) {
			word = variable.ReplaceAllStringFunc(word, func(found string) string {
				name := strings.Trim(found, "${}")
				v, set := os.LookupEnv(name)
				if own, given := env[name]; !set || given && own != v {
					return found
				}
				return v
			})
		}
		out = append(out, word)
	}
	return out
}
