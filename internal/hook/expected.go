package hook

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/value"
)

// A hook cannot show the agent what it finds after a write. So it works out beforehand what the write should leave,
// and the agent goes on without a new read only if that is what is there.

// predict returns, by path, the text that a write should leave.
func predict(call agent.Call) map[string]string {
	if !call.Writes {
		return nil
	}
	return call.Predict(func(path string) string { return string(contents(path)) })
}

func likenesses(texts map[string]string) map[string]string {
	digests := map[string]string{}
	for path, text := range texts {
		digests[path] = likeness(text)
	}
	return digests
}

func likeness(text string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(agent.Comparable(text))))
}

// contents returns a file's bytes, or nil if it cannot be read or is too large to hash.
func contents(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > mostHashed {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, mostHashed))
	if err != nil {
		return nil
	}
	return data
}

// asExpected returns the files that hold what was expected. A notebook's editor gives the whole new file in its response.
func asExpected(paths []string, digests map[string]string, response value.Object) (files []agent.File) {
	for _, path := range paths {
		want := digests[path]
		if updated := response.String("updated_file"); updated != "" {
			want = likeness(updated)
		}
		if data := contents(path); data != nil && likeness(string(data)) == want {
			files = append(files, agent.File{Path: path, Version: versionOf(data)})
		}
	}
	return files
}
