package main

import (
	"testing"
	"testing/fstest"
)

func TestOnlyADeclarationMayStandBeforeACondition(t *testing.T) {
	for body, want := range map[string]int{
		"if ok {}":                     0,
		"if x := f(); x {}":            0,
		"switch x := f(); x {}":        0,
		"if x = f(); x {}":             1,
		"if f(); ok {}":                1,
		"if a {} else if n++; ok {}":   1,
		"switch x = f(); x {}":         1,
		"switch f(); x := y.(type) {}": 1,
	} {
		tree := fstest.MapFS{"a/b_test.go": {Data: []byte("package a\nfunc _() {" + body + "}")}}
		if faults, err := checkTree(tree); len(faults) != want || err != nil {
			t.Errorf("%s: got %v and %v, want %d faults", body, faults, err, want)
		}
	}
}

func TestAFileThatDoesNotParseIsAnError(t *testing.T) {
	if _, err := checkTree(fstest.MapFS{"a.go": {Data: []byte("package a\nfunc (")}}); err == nil {
		t.Error("it was passed over")
	}
}
