package upstream

import (
	"slices"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/policy"
)

func TestAServerGetsOnlyItsOwnVariablesAndTheOrdinaryOnes(t *testing.T) {
	names := strings.Fields("LC_ALL https_proxy PGPASSWORD AWS_REGION AWS_KEY IN_SCRIPT FOR_DOCKER GIVEN INTERLOCK_LEDGER")
	for _, name := range names {
		t.Setenv(name, "the gate's")
	}
	for want, spec := range map[string]policy.Server{
		"":                     {Command: []string{"run", "PGPASSWORD"}},
		"AWS_REGION AWS_KEY":   {PassEnv: []string{"AWS_*", "INTERLOCK_*"}},
		"IN_SCRIPT FOR_DOCKER": {Command: []string{"sh", "-c", "docker run -e FOR_DOCKER -e GIVEN=1 x $IN_SCRIPT"}},
		"GIVEN=own":            {Env: map[string]string{"GIVEN": "own"}},
	} {
		env, withheld := environment(spec)
		var got []string
		for _, name := range append(names, "GIVEN=own") {
			if slices.Contains(env, name+"=the gate's") || slices.Contains(env, name) {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != strings.TrimSpace("LC_ALL https_proxy "+want) || !slices.Contains(withheld, "PGPASSWORD") {
			t.Errorf("%+v gets %v", spec, got)
		}
	}
}
