package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock-gate/interlock/internal/facts"
)

func TestARecordingIsGuardedUnderAServersFolder(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		folder := r.TempDir()
		recording := filepath.Join(folder, "kept", "calls.jsonl")
		r.ok(os.Mkdir(filepath.Dir(recording), 0o700))
		r.ok(os.WriteFile(recording, nil, 0o600))
		r.Guard(recording)
		args := map[string]any{"path": "kept/calls.jsonl"}
		r.is(r.Trespass("write_file", args, facts.Route{}), "")
		r.has(r.Trespass("write_file", args, facts.Route{Folders: []string{folder}}), "own recording")
	})
}
