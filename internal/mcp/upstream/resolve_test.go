package upstream

import (
	"os"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/policy"
)

func TestACommandExpandsOnlyWhatIsTheGatesToExpand(t *testing.T) {
	t.Setenv("SET", "a b")
	t.Setenv("OWN", "the gate's")
	for given, want := range map[string]string{
		"--key=${SET}":                "--key=a b",
		"${NEVER_SET} ${OWN} $SET":    "${NEVER_SET} ${OWN} $SET",
		"/bin/bash -ec ${SET} ${SET}": "/bin/bash -ec ${SET} a b",
		"-c ${SET}":                   "-c a b",
	} {
		spec, err := Resolve(policy.Server{
			Command: append(os.Args[:1:1], strings.Fields(given)...),
			Env:     map[string]string{"OWN": "the server's", "SET": "${SET}"},
		})
		if got := strings.Join(spec.Command[1:], " "); err != nil || got != want {
			t.Errorf("%s became %s (%v), want %s", given, got, err, want)
		}
	}
}
