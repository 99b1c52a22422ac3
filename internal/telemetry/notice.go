package telemetry

import (
	"fmt"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// notice is the body of a post.
type notice struct {
	// Event is "pending", "unknown", "contradicted" or "near_limit".
	Event string `json:"event"`
	// Seq is the ledger event's, by which a receiver drops repeats.
	Seq       int64           `json:"seq,omitzero"`
	Call      core.CallID     `json:"call,omitzero"`
	Policy    core.PolicyName `json:"policy"`
	Run       core.RunID      `json:"run,omitzero"`
	Principal core.Principal  `json:"principal"`
	Tool      core.ToolID     `json:"tool,omitzero"`
	Outcome   core.Outcome    `json:"outcome,omitzero"`
	Reason    core.Reason     `json:"reason,omitzero"`

	// Text says it in words, as chat tools want, and Link leads to the console.
	Text string `json:"text"`
	Link string `json:"link,omitzero"`

	// The rest belongs to near_limit, which is about no call.
	Resource policy.Resource `json:"resource,omitzero"`
	Used     int             `json:"used,omitzero"`
	Limit    int             `json:"limit,omitzero"`
}

// Slack's three escapes keep a name from being a link or a mention, and so do the backquotes in other tools.
var chatEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'", "\n", " ")

func quoted[T ~string](name T) string {
	return "`" + chatEscapes.Replace(value.Visible(string(name))) + "`"
}

// worded adds the text and the link.
func (n notice) worded(console string) notice {
	call := fmt.Sprintf("%s by %s (%s)", quoted(n.Tool), quoted(n.Principal), n.Call)
	switch {
	case n.Event == "pending":
		n.Text = fmt.Sprintf("%s waits for %s.", call, n.Reason)
	case n.Event == "unknown":
		n.Text = fmt.Sprintf("It is unknown whether %s took effect. Check at its target, and settle it.", call)
	case n.Event == "contradicted":
		n.Text = fmt.Sprintf("The late answer to %s contradicts how it was settled.", call)
	case n.Principal == "":
		n.Text = fmt.Sprintf("The ledger holds %d of the %d %s that it can.", n.Used, n.Limit, n.Resource)
	default:
		n.Text = fmt.Sprintf("%s holds %d of its share of %d %s.", quoted(n.Principal), n.Used, n.Limit, n.Resource)
	}
	n.Text = "Interlock, " + quoted(n.Policy) + ": " + n.Text
	if console != "" {
		n.Link = console + "/"
		n.Text += " " + n.Link
	}
	return n
}
