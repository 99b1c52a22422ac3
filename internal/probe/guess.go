package probe

import (
	"regexp"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/shown"
)

var missingPattern = regexp.MustCompile(
	`(?i)not.?found|not.exist|no.such|ENOENT|\bno \w+( \w+)? found|there is no|(n't|not|unable to) find|` +
		`^(missing|unknown|absent)$`)

// Guess judges a recorded answer, whose server cannot be asked. It knows only English, and no gate calls it.
func Guess(answer Reply) facts.Sense {
	const longestRemark = 200
	text, _ := answer.Tree.(string)
	switch {
	case answer.Failed && missingPattern.MatchString(text), len(text) <= longestRemark && missingPattern.MatchString(text):
		return facts.Absent
	case !shown.IsNothing(answer.Tree) && LooksLikeError(answer.Tree):
		return facts.Error
	}
	return facts.Unasked
}
