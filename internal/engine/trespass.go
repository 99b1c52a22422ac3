package engine

import (
	"fmt"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/ownfiles"
)

// Guard keeps calls from the gate's state folder, its policy and this recording, which may be "". It must not be called
// after the first call.
func (e *Engine) Guard(recording string) {
	e.ownFiles = ownfiles.New(
		ownfiles.Place{What: "state folder", Path: e.Ledger.Location().Dir, Folder: true},
		ownfiles.Place{What: "policy", Path: e.Policy().Path},
		ownfiles.Place{What: "recording", Path: recording})
}

// Trespass says which of the gate's own files a request would reach on a route, or returns "".
func (e *Engine) Trespass(tool string, args map[string]any, route facts.Route) string {
	if route.Remote {
		return ""
	}
	what := e.ownFiles.Reached(ownfiles.Call{Tool: tool, Args: args, Folders: route.Folders})
	if what == "" {
		return ""
	}
	return fmt.Sprintf("That would reach the gate's own %s, which no call may read or change. Leave it to the user.", what)
}
