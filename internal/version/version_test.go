package version

import (
	"runtime/debug"
	"testing"
)

func TestEveryWayOfBuildingNamesItsOrigin(t *testing.T) {
	for want, info := range map[string]debug.BuildInfo{
		"commit 0123abc": {
			Main:     debug.Module{Version: "v1.2.0"},
			Settings: []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: "0123abc"}},
		},
		"commit 299838f00000":                   {Main: debug.Module{Version: "v0.0.0-20260102030405-299838f00000", Sum: "h1:x"}},
		"the commit of that tag, checksum h1:x": {Main: debug.Module{Version: "v1.2.0", Sum: "h1:x"}},
		"commit not recorded":                   {Main: debug.Module{Version: "(devel)"}},
	} {
		if got := origin(&info); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
