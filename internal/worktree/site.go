package worktree

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Site is the disk as an agent finds it at one moment. Its methods take paths whose links are resolved.
type Site struct {
	// Dir is the agent's folder, and Project the work tree that holds it, or else that folder.
	Dir, Project string
	Home         string

	ctx       context.Context
	spelled   string
	temporary []string
	statuses  map[string]*Status
}

// At returns the site of an agent that works in dir.
func At(ctx context.Context, dir string) *Site {
	s := &Site{Dir: Real(dir), ctx: ctx, spelled: filepath.Clean(dir), statuses: map[string]*Status{}}
	s.Project = cmp.Or(Root(s.Dir), s.Dir)
	if home, err := os.UserHomeDir(); err == nil {
		s.Home = Real(home)
	}
	for _, folder := range []string{os.TempDir(), "/tmp", "/var/tmp", "/var/folders", "/dev/shm"} {
		s.temporary = append(s.temporary, Real(filepath.Clean(folder)))
	}
	return s
}

// Context bounds all that is asked of the site.
func (s *Site) Context() context.Context { return s.ctx }

// Spelled returns a path as the agent writes it, if its own folder is reached through a link.
func (s *Site) Spelled(path string) string {
	actual, spelled := s.Dir, s.spelled
	for !Within(path, actual) && filepath.Base(actual) == filepath.Base(spelled) && actual != filepath.Dir(actual) {
		actual, spelled = filepath.Dir(actual), filepath.Dir(spelled)
	}
	if !Within(path, actual) || Real(spelled) != actual {
		return path
	}
	return filepath.Join(spelled, strings.TrimPrefix(path, actual))
}

// Short returns a path for a message: from the agent's folder, if it lies there.
func (s *Site) Short(path string) string {
	if name, err := filepath.Rel(s.Dir, path); err == nil && filepath.IsLocal(name) {
		return name
	}
	return s.Spelled(path)
}

// Status returns the status of the work tree that holds a path, or nil if there is none. Git is asked once for each.
func (s *Site) Status(path string) *Status {
	root := Root(path)
	if root != "" && s.statuses[root] == nil {
		s.statuses[root] = ReadStatus(s.ctx, root)
	}
	return s.statuses[root]
}

// Committed reports whether git has a file as it is now.
func (s *Site) Committed(path string) bool {
	status := s.Status(path)
	return status != nil && status.Committed(path)
}

// Temporary reports whether a path is scratch in a temporary folder. If the project or the home folder is in such a
// place itself, then neither it nor its neighbours are.
func (s *Site) Temporary(path string) bool {
	return slices.ContainsFunc(s.temporary, func(folder string) bool {
		if path == folder || !Within(path, folder) || Within(folder, s.Project) && folder != s.Project && Root(folder) != "" {
			return false
		}
		first, _, _ := strings.Cut(strings.TrimPrefix(path, folder+separator), separator)
		top := filepath.Join(folder, first)
		return !Within(s.Project, top) && !Within(s.Home, top)
	})
}

var (
	// caches are names that only tools give to what they make.
	caches = strings.Fields(`node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .venv .eggs
		.next .nuxt .svelte-kit .turbo .parcel-cache .vite .angular .gradle .dart_tool .nyc_output .eslintcache .DS_Store
		*.pyc *.pyo *.egg-info *.tsbuildinfo`)
	// outputs are names that people use too. They count only where git is told to ignore them.
	outputs = strings.Fields(`dist build _build out target bin obj coverage htmlcov vendor venv deps Pods DerivedData _site
		storybook-static test-results playwright-report generated tmp temp .tmp .cache .output .build .terraform .coverage cmake-build-*
		*.log *.o *.a *.so *.dylib *.dll *.exe *.class *.jar *.whl *.test *.out *.prof *.pid *.map *.tmp *.swp`)
	// manifests mark the top of a project that is not under git.
	manifests = strings.Fields("package.json Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle Makefile CMakeLists.txt")
)

func isAmong(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, name)
		return matches
	})
}

// IsCache reports whether a file or folder of this name is some tool's own, wherever it is.
func IsCache(name string) bool { return isAmong(name, caches) }

// Rebuilt reports whether a build or an install makes a file or folder again. Ignored does not mean that: .env and a
// local database are ignored too.
func (s *Site) Rebuilt(path string) bool {
	status := s.Status(path)
	if status == nil {
		return s.rebuiltOutsideGit(path)
	}
	if slices.ContainsFunc(status.Changed, func(changed string) bool { return Within(changed, path) }) {
		return false
	}
	namesBelowRoot := func(path string) []string { return strings.Split(strings.TrimPrefix(path, status.Root), separator) }
	if slices.ContainsFunc(namesBelowRoot(path), IsCache) {
		return true
	}
	ignored := status.ignoredAs(path)
	isOutput := func(name string) bool { return isAmong(name, outputs) }
	return ignored != "" && (slices.ContainsFunc(namesBelowRoot(ignored), isOutput) || isOutput("*"+filepath.Ext(path)) || isProgram(path))
}

func (s *Site) rebuiltOutsideGit(path string) bool {
	if s.Home != "" && Within(path, filepath.Join(s.Home, ".cache")) && !Within(s.Project, filepath.Join(s.Home, ".cache")) {
		return true
	}
	for ; !Within(s.Project, path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		isBeside := func(name string) bool {
			_, err := os.Stat(filepath.Join(filepath.Dir(path), name))
			return err == nil
		}
		if name := filepath.Base(path); IsCache(name) || isAmong(name, outputs) && slices.ContainsFunc(manifests, isBeside) {
			return true
		}
	}
	return false
}

// isProgram reports whether a file is compiled code, in the format of Linux or of macOS.
func isProgram(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 4)
	_, err = io.ReadFull(file, start)
	return err == nil && (bytes.Equal(start, []byte("\x7fELF")) || bytes.Equal(start, []byte("\xcf\xfa\xed\xfe")))
}
