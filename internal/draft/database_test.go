package draft_test

import (
	"slices"
	"testing"

	"github.com/interlock-gate/interlock/internal/draft"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

func TestADraftAsksOnlyToolsThatGiveRows(t *testing.T) {
	var asked []string
	draft.Policy(draft.Sources{
		Definitions: define("execute(sql)", "modify(sql)", "save_query(sql)", "run_sql(sql)", "query(sql)", "select(sql, database)"),
		Query: func(tool string, _ value.Raw) facts.Answer {
			asked = append(asked, tool)
			return facts.Answer{Failed: true}
		},
	})
	slices.Sort(asked)
	asked = slices.Compact(asked)
	if !slices.Equal(asked, []string{"query", "run_sql"}) {
		t.Errorf("it asked %v", asked)
	}
}
