// Package policy reads a policy file, checks it and compiles its expressions. It applies nothing: package facts
// does that, for each call.
//
// policy.schema.json lists the keys, and the loader takes them from there. Each load_*.go reads one part of the
// file into the types of policy.go and tool.go, and link.go then checks what one tool says of another.
//
// A tool's key stands in the schema twice, for a tool and for a case. It then goes in Tool, operation and coherent.
// Package facts applies it, and testsOf in package scenario notes when a test has reached it.
package policy

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/sql"
	"github.com/interlock-gate/interlock/internal/value"
)

// Policy is a compiled policy file. It does not change, and is safe for concurrent use.
type Policy struct {
	// Database is the one that the tools with the key "sql" run on, or nil.
	Database *sql.Database

	Name core.PolicyName
	// Nameless says that Name is only the File's. The ledger then decides which name the policy goes by.
	Nameless bool
	File     string `json:"-"`
	// Path is the File, if the policy was loaded from one.
	Path string `json:"-"`
	// Lines is the file's text.
	Lines []string `json:"-"`
	// Text is that too, and Presets has the text of each preset that it names.
	Text    string            `json:"-"`
	Presets map[string]string `json:"-"`
	// Digest is the SHA-256 of the file, and of any preset that it names.
	Digest string
	// Under is the name that the ledger has for the policy, once it is in force.
	Under        string `json:"-"`
	Receipts     bool
	Shadow       bool
	PassUnlisted bool
	// EvidenceArg names the argument that carries handles.
	EvidenceArg string

	Ceiling, HandleTTL, Wait, ApprovalTTL, Late, Keep time.Duration
	// KeepContents is how long the ledger keeps the arguments of calls and the names of records.
	KeepContents time.Duration
	// Shares is how much of each resource one principal may hold.
	Shares map[Resource]int
	Runs   Runs
	// CutOffAfter is the number of unanswered writes in a row that stops a principal's writes to a server. Zero is never.
	CutOffAfter int

	Servers []Server
	// Command is the server that was given after "--", which takes the place of Servers.
	Command []string
	// PassEnv names the variables that its only server inherits, besides the ordinary ones.
	PassEnv []string
	// Roles are those under "roles", even if nobody holds them.
	Roles  []core.Role
	Grants []core.Grant
	// Edition is core's name for these first grants under this policy's name.
	Edition  core.PolicyName
	Tools    map[core.ToolID]*Tool
	Workflow *Workflow

	// former lists, for a limit, the keys from before an edit of the policy that it goes on counting.
	former map[LimitName][]string
	// readers lists, for each kind of record, the operations that give evidence.
	readers map[core.RecordKind][]*Tool
}

// Runs says what becomes of a call that has neither a session nor a run's name, and so may be any chat's.
// Left out, such a call must pass handles even in receipts mode.
type Runs string

// The settings of "runs".
const (
	// AnyRun takes all such calls of a principal for one chat's.
	AnyRun Runs = "any"
	// NamedRuns refuses them.
	NamedRuns Runs = "named"
)

// Named returns the policy under another name.
func (p *Policy) Named(name core.PolicyName) *Policy {
	named := *p
	named.Name = name
	named.Edition = edition(name, p.Grants)
	return &named
}

// Recorded returns the policy with the name that the ledger has for it.
func (p *Policy) Recorded(under string) *Policy {
	recorded := *p
	recorded.Under = under
	return &recorded
}

// UsesReceipts reports whether a call's evidence is looked up in its run.
// In a run that several chats may share it is not, since one chat's read would admit another's write.
func (p *Policy) UsesReceipts(sharedRun bool) bool {
	return p.Receipts && (!sharedRun || p.Runs == AnyRun || p.Shadow)
}

// Server says how to reach an MCP server.
type Server struct {
	Name    string
	Command []string
	Env     map[string]string
	// PassEnv names the variables that it inherits, besides the ordinary ones.
	PassEnv []string `json:",omitempty"`
	// Dir is where a command runs. Only a client's configuration sets it.
	Dir     string `json:",omitempty"`
	URL     string
	Headers map[string]string
	// Prefix goes before the names of the server's tools and prompts.
	Prefix string
	OAuth  OAuth
}

// OAuth says how the gate logs in to a server. The zero OAuth uses a login if there is one.
type OAuth struct {
	// Without a ClientID the gate registers itself. With an Issuer, the client is used at no other.
	ClientID, ClientSecret, Issuer string
	// Scopes, if not nil, take the place of those that the server asks for.
	Scopes []string
	// Params is a query that is added to the provider's login page.
	Params string `json:",omitempty"`
	// ClientCredentials says that the client logs in as itself, with no browser.
	ClientCredentials bool
	// PerPerson says that each call goes with the login of the person whom its agent acts for.
	PerPerson bool
}

func edition(name core.PolicyName, grants []core.Grant) core.PolicyName {
	sum := sha256.Sum256(value.Of(grants))
	return core.PolicyName(fmt.Sprintf("%s@%x", name, sum[:8]))
}

var editionShape = regexp.MustCompile(`@[0-9a-f]{16}$`)

// IsEdition tells an Edition from a policy's name.
func IsEdition(name core.PolicyName) bool { return editionShape.MatchString(string(name)) }

var unlisted = &Tool{}

// Tool returns the rules for a tool, and whether the policy lets it through.
func (p *Policy) Tool(name core.ToolID) (*Tool, bool) {
	if t := p.Tools[name]; t != nil {
		return t, true
	}
	return unlisted, p.PassUnlisted
}

// Operation returns the rules for the tool and case of a recorded call, or nil.
func (p *Policy) Operation(o core.Origin) *Tool {
	if t := p.Tools[o.Tool]; t != nil {
		for _, op := range t.Operations() {
			if op.Case == o.Case {
				return op
			}
		}
	}
	return nil
}

// Operations lists every operation of every tool, by the tool's name.
func (p *Policy) Operations() (all []*Tool) {
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		all = append(all, p.Tools[name].Operations()...)
	}
	return all
}

// Readers lists the operations that give evidence for a kind of record.
func (p *Policy) Readers(kind core.RecordKind) []*Tool { return p.readers[kind] }

// MayCreate reports whether any write can do without evidence for a record that does not exist.
func (p *Policy) MayCreate() bool {
	return slices.ContainsFunc(p.Operations(), func(t *Tool) bool {
		return slices.ContainsFunc(t.Needs, func(n *Need) bool { return n.MayCreate })
	})
}

// Arguments lists, for each tool, the arguments that the policy names.
func (p *Policy) Arguments() map[core.ToolID][]string {
	named := map[core.ToolID][]string{}
	for _, t := range p.Operations() {
		named[t.Name] = append(named[t.Name], t.Arguments...)
		invokes := []*Invoke{t.Undo}
		for _, n := range t.Needs {
			invokes = append(invokes, n.Recheck)
		}
		for _, invoke := range invokes {
			if invoke != nil {
				named[invoke.Tool] = slices.AppendSeq(named[invoke.Tool], maps.Keys(invoke.Args))
			}
		}
	}
	for name, args := range named {
		slices.Sort(args)
		named[name] = slices.Compact(args)
	}
	return named
}
