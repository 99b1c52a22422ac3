package upstream

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
)

// identityOf tells apart the servers that one entry of a policy can stand for: ${DSN} may be staging here, and
// production there. Consent is bound to it. It is stored format, and holds resolved values only as a digest.
func identityOf(spec policy.Server) string {
	identity := fmt.Sprintf("%q %q %q", spec.Name, spec.Command, spec.URL)
	resolved, _ := Resolve(spec) // a server that cannot be started is sent nothing
	var particulars []string
	if !slices.Equal(resolved.Command, spec.Command) || resolved.URL != spec.URL {
		particulars = append(slices.Clone(resolved.Command), resolved.URL)
	}
	for _, name := range slices.Sorted(maps.Keys(resolved.Headers)) {
		particulars = append(particulars, name+": "+resolved.Headers[name])
	}
	if len(resolved.Command) > 0 {
		variables := ownVariables(resolved)
		slices.Sort(variables)
		particulars = slices.Concat(particulars, variables, relativePaths(resolved.Command[1:]), relativePaths(variables))
	}
	if particulars == nil {
		return identity
	}
	return fmt.Sprintf("%s %x", identity, sha256.Sum256(fmt.Appendf(nil, "%q", particulars)))
}

// relativePaths returns where the words that name a file from the working folder lead.
func relativePaths(words []string) (paths []string) {
	for _, word := range words {
		word = word[strings.LastIndexByte(word, '=')+1:]
		if _, err := os.Stat(word); err != nil || filepath.IsAbs(word) {
			continue
		}
		if path, err := filepath.Abs(word); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
