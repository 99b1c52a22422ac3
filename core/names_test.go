package core

import "testing"

func TestCallIDHasOneSpelling(t *testing.T) {
	var id CallID
	if err := id.UnmarshalText([]byte("c17")); err != nil || id != 17 {
		t.Fatalf("c17 gave %d, %v", id, err)
	}
	if text, err := id.MarshalText(); err != nil || string(text) != "c17" {
		t.Fatalf("17 gave %q, %v", text, err)
	}
	for _, text := range []string{"", "17", "c", "c017", "c+17", "c-1", "C17", "c9223372036854775808"} {
		if id.UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
