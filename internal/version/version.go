// Package version says which program this is, for `interlock --version` and for the ledger.
package version

import (
	"cmp"
	"runtime/debug"

	"golang.org/x/mod/module"
)

const modulePath = "github.com/interlock-gate/interlock"

// String returns the version of the module, which Go takes from the tag or makes from the commit.
func String() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = new(debug.BuildInfo)
	}
	for _, dependency := range info.Deps {
		if dependency.Path == modulePath { // another program embeds package gate
			info = &debug.BuildInfo{Main: *dependency}
		}
	}
	return cmp.Or(info.Main.Version, "(devel)") + ", " + origin(info)
}

// origin names what a program was built from. `go install ...@VERSION` records no
// commit, so there it is the one in the version or, for a tag, the module's checksum.
func origin(info *debug.BuildInfo) string {
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return "commit " + setting.Value
		}
	}
	if commit, err := module.PseudoVersionRev(info.Main.Version); err == nil {
		return "commit " + commit
	}
	if info.Main.Sum != "" {
		return "the commit of that tag, checksum " + info.Main.Sum
	}
	return "commit not recorded"
}
