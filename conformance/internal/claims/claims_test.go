package claims

import "testing"

func TestNoRunBreaksAProvedClaim(t *testing.T) {
	tally, err := Check(t.Context(), 1, 200)
	if err != nil || tally.Overlapping == 0 {
		t.Fatalf("%+v: %v", tally, err)
	}
	t.Logf("%+v", tally)
}
