package handle_test

import (
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
)

func TestAnAliasIsOfItsRecordsKind(t *testing.T) {
	for _, kind := range []core.RecordKind{"row", "row" + handle.AliasSuffix} {
		if got := handle.OwnKind(kind); got != "row" {
			t.Errorf("%s: got %s", kind, got)
		}
	}
}

func TestOnlyTheMarkAndHexadecimalDigitsAreADigest(t *testing.T) {
	for digits, want := range map[string]bool{strings.Repeat("a", 32): true, strings.Repeat("z", 32): false, "aa": false} {
		if got := handle.IsDigest(core.RecordID(handle.DigestMark + digits)); got != want {
			t.Errorf("%s: got %t", digits, got)
		}
	}
}
