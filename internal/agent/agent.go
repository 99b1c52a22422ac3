// Package agent knows the built-in tools of coding agents: which files a call
// shows or changes. The hook and the grader both give a policy that view of a call.
package agent

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/shell"
	"github.com/interlock-gate/interlock/internal/value"
)

// Preset is the policy for all agents, and HashFile the tool with which it rechecks a file.
const (
	Preset               = "coding-agents"
	HashFile core.ToolID = "hash_file"
)

// Name is an agent's name on the command line.
type Name string

// The agents.
const (
	Claude Name = "claude"
	Codex  Name = "codex"
	Gemini Name = "gemini"
)

// Names lists the agents.
var Names = []Name{Claude, Codex, Gemini}

// Call is a call as a policy sees it.
type Call struct {
	Tool core.ToolID
	// Args has "cwd", "files" and "new_files" too, if the tool is BuiltIn.
	Args    value.Raw
	BuiltIn bool
	// Writes says that the call changes its Files. Otherwise it shows them.
	Writes bool
	Files  []string
	// Deleted lists those of the Files that it takes away.
	Deleted []string
	// Runs says that the call is a script. Script is its text, and Background says that it outlasts the call.
	Runs, Background bool
	Script           string
	// Dir is the folder in which its relative paths start.
	Dir string
}

// files is what one call names. A file that it may create is in created alone.
type files struct {
	existing, created, deleted []string
	writes, runs               bool
}

type tool func(args value.Object, dir string) files

var tools = map[Name]map[core.ToolID]tool{
	Claude: {
		"Read": reads, "Write": overwrites, "Edit": edits, "MultiEdit": edits, "NotebookEdit": edits,
		"Bash": runs, "Monitor": runs, "PowerShell": runs,
	},
	Codex:  {"apply_patch": patches, "Bash": runs},
	Gemini: {"read_file": reads, "write_file": overwrites, "replace": edits, "run_shell_command": runs},
}

// Known reports whether there is such an agent.
func (n Name) Known() bool { return tools[n] != nil }

// Call reads a call that the agent made in the folder dir.
func (n Name) Call(name core.ToolID, args value.Raw, dir string) Call {
	read := tools[n][name]
	if read == nil || args.Kind() != '{' {
		return Call{Tool: name, Args: args}
	}
	members := value.Members(args)
	if own := cmp.Or(members.String("dir_path"), members.String("directory")); own != "" {
		dir = shell.Path(dir, own)
	}
	if n == Codex && name == "Bash" {
		if patch, patchDir, is := patchIn(members.String("command"), dir); is {
			return n.Call("apply_patch", value.Object{}.With("command", value.Quote(patch)).Raw(), patchDir)
		}
	}
	f := read(members, dir)
	c := Call{Tool: name, BuiltIn: true, Writes: f.writes, Files: slices.Concat(f.existing, f.created), Deleted: f.deleted, Dir: dir}
	members = members.With("cwd", value.Quote(dir)).With("files", List(f.existing)).With("new_files", List(f.created))
	if f.runs {
		c.Runs, c.Script = true, members.String("command")
		c.Background = inBackground(members) || name == "Monitor"
		commands, _ := shell.Commands(c.Script) // the hook refuses a script that does not parse
		members = members.With("operates", value.Of(slices.ContainsFunc(commands, Operates)))
	}
	c.Args = members.With("destroys", List(f.deleted)).Raw()
	return c
}

// List returns texts as a JSON array.
func List(paths []string) value.Raw {
	items := []any{}
	for _, path := range paths {
		items = append(items, path)
	}
	return value.Append(nil, items)
}

func named(args value.Object, dir string) []string {
	if name := cmp.Or(args.String("file_path"), args.String("notebook_path"), args.String("absolute_path")); name != "" {
		return []string{shell.Path(dir, name)}
	}
	return nil
}

func reads(args value.Object, dir string) files { return files{existing: named(args, dir)} }

func overwrites(args value.Object, dir string) files {
	return files{created: named(args, dir), writes: true}
}

// edits returns the file that an edit changes. An edit that replaces nothing is how these tools create a file.
func edits(args value.Object, dir string) files {
	if string(args.Get("old_string")) == `""` {
		return overwrites(args, dir)
	}
	return files{existing: named(args, dir), writes: true}
}

// runs returns the files that a script prints. A Monitor may have no script.
func runs(args value.Object, dir string) files {
	if inBackground(args) {
		return files{runs: true}
	}
	return files{existing: shell.Shown(args.String("command"), dir), runs: args.Get("command") != nil}
}

func inBackground(args value.Object) bool {
	return args.Get("run_in_background").Kind() == 't' || args.Get("is_background").Kind() == 't'
}

// Codex takes a header with white space before it too.
var patchHeader = regexp.MustCompile(`(?m)^[\pZ\s]*\*\*\* (Add File|Update File|Delete File|Move to): (.*)$`)

// patches returns the files that a patch of Codex changes or creates.
func patches(args value.Object, dir string) files {
	f := files{writes: true}
	for _, header := range patchHeader.FindAllStringSubmatch(args.String("command"), -1) {
		switch path := shell.Path(dir, strings.TrimSpace(header[2])); {
		case slices.Contains(f.existing, path), slices.Contains(f.created, path):
		case header[1] == "Add File" || header[1] == "Move to":
			f.created = append(f.created, path)
		case header[1] == "Delete File":
			f.existing, f.deleted = append(f.existing, path), append(f.deleted, path)
		default:
			f.existing = append(f.existing, path)
		}
	}
	return f
}

// File is a file at a version. One that does not exist has none.
type File struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	// Partial says that the run has yet to see some of its lines.
	Partial bool `json:"partial,omitzero"`
}

// Result is what a policy sees as the result of a call that showed these files and commits.
func Result(shown []File, commits ...string) value.Raw {
	exist := slices.DeleteFunc(slices.Clone(shown), func(f File) bool { return f.Version == "" })
	result := value.Object{}.With("files", value.Of(exist))
	if commits != nil {
		result = result.With("commits", List(commits))
	}
	return result.Raw()
}
