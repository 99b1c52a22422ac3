package linear

import (
	"testing"

	"github.com/interlock-gate/interlock/internal/pgtest"
	"github.com/interlock-gate/interlock/trace"
)

func TestProcessesOnPostgreSQLAreLinearizable(t *testing.T) {
	race := Race{At: trace.Location{Dir: t.TempDir(), Postgres: pgtest.Database(t)}, Seed: 1, Histories: 20, Processes: 2, KillEvery: 4}
	counts, err := race.Run(t.Context())
	if err != nil || counts.Writes == 0 || counts.Kills != race.Histories/race.KillEvery {
		t.Fatalf("%+v, %v", counts, err)
	}
	t.Logf("%+v", counts)
}
