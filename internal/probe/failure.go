package probe

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/internal/shown"
)

// Two cases cannot be told apart by asking: a server that denies every read, and one that fails for a single record.
// The patterns here catch the common spellings of those. They never make an answer a record or an absence.
// They only send the write to a person.
var (
	denialPattern = regexp.MustCompile(
		`(?i)denied|forbidden|permission|permitted|not allowed|authori[sz]|authentic|credential|no access|have access|` +
			`api.?key|token|expired|timed? ?out|unavailable|unreachable|connect|refused|\bhost\b|rate.?limit|` +
			`too many|quota|internal|try again|` +
			`verweigert|berechtigung|verbindung|refusé|interdit|autoris|connexion|denegad|prohibid|permiso|conexi|negad|negat|permiss|` +
			`запрещ|отказ|доступ|拒否|権限|接続|拒绝|权限|连接|거부|권한|` +
			`\b(401|403|407|408|429|50[0-4])\b|(?-i:\b(EACCES|EPERM|EIO|EBUSY|EMFILE|ECONN\w+|ETIMEDOUT|` +
			`ENOTFOUND|EAI_AGAIN|NOPERM|NOAUTH)\b)`)
	errorPattern = regexp.MustCompile(
		`(?i)^\W{0,4}((\w+ ){0,2}\w*(error|exception|fehler|erreur|errore|erro)|ошибка|エラー|错误|오류)( \w+)? ?[:：]|` +
			`^\W{0,4}(error \w+ing|(failed|unable) to|could not|cannot)\b|^(?-i:E[A-Z]{4,})\b|` +
			`^\W{0,4}(access|permission) denied|^\W{0,4}(\d{3} )?(unauthorized|forbidden|internal server ` +
			`error|service unavailable|bad gateway)\W*$`)
	labelPattern = regexp.MustCompile(`^\s*([\pL ]{1,24})[:：]\s*(\S+\s+\S|\P{Latin}{4})`)
)

// refusalPattern is the narrow form of denialPattern, for an answer that may just as well be a record.
var refusalPattern = regexp.MustCompile(`(?i)(no|have|lack|insufficient) (the )?(permission|access)|not (authori[sz]ed|permitted)|` +
	`(session|token|credentials?) (has |have )?expired|log ?in again|request timed out|temporarily unavailable|rate limit exceeded|` +
	`try again (later|in )|tienes? permiso|keine berechtigung|zugriff verweigert|accès refusé|acceso denegado|権限がありません|没有权限`)

// isRemark holds for an answer that is one short line of prose.
func isRemark(tree any) bool {
	const longest = 200
	text, _ := tree.(string)
	return len(text) <= longest && isSentence(text) && !strings.Contains(strings.TrimSpace(text), "\n")
}

func soundsLikeRefusal(tree any) bool {
	text, _ := tree.(string)
	return refusalPattern.MatchString(text)
}

// isFailure reports whether what a server says of made-up ids is a denial or an outage, and so says nothing of any record.
// The names of members are left out, since an envelope may have a "token" too.
func (w wording) isFailure(tool string) bool {
	text := w.literal()
	if _, isProse := w.sample.Tree.(string); !isProse {
		text = memberName.ReplaceAllString(text, " ")
	}
	for _, found := range denialPattern.FindAllString(quotedPath.ReplaceAllString(text, " "), -1) {
		if !strings.Contains(strings.ToLower(tool), strings.ToLower(found)) { // get_token may well say "no such token"
			return true
		}
	}
	return false
}

var (
	memberName = regexp.MustCompile(`"[^"]*":`)
	quotedPath = regexp.MustCompile(`\S*[/\\][^\s"]*`)
)

// LooksLikeError reports whether an answer that is not flagged has the usual form of an error.
func LooksLikeError(tree any) bool {
	if !isMessage(tree) {
		return false
	}
	object, _ := tree.(map[string]any)
	for name, member := range object {
		switch strings.ToLower(name) {
		case "error", "errors", "error_code", "errorcode", "error_message", "errormessage":
			if !shown.IsNothing(member) && member != false && member != int64(0) && len(object) <= 5 {
				return true
			}
		case "ok", "success":
			if member == false && len(object) <= 5 {
				return true
			}
		}
	}
	if pieces, isList := tree.([]any); isList && len(pieces) > 0 {
		tree = pieces[0]
	}
	text, _ := tree.(string)
	return errorPattern.MatchString(text)
}

// sharesForm reports whether an answer is laid out as the wording is, with another sentence in it.
// A server that says "Fehler: …" of a missing record says that of its other errors too.
func (w wording) sharesForm(tree any) bool {
	text, isText := tree.(string)
	sample, _ := w.sample.Tree.(string)
	if isText {
		own := labelPattern.FindStringSubmatch(text)
		theirs := labelPattern.FindStringSubmatch(sample)
		return own != nil && theirs != nil && own[1] == theirs[1] && !strings.HasPrefix(own[2], "{")
	}
	own, theirs := layout(tree), layout(w.sample.Tree)
	return maps.Equal(own, theirs) && slices.Contains(slices.Collect(maps.Values(own)), "sentence")
}

// layout says of each member whether it is a sentence, true, false or something else.
func layout(tree any) map[string]string {
	kinds := map[string]string{}
	shown.Leaves(tree, func(name string, leaf any) {
		text, _ := leaf.(string)
		switch {
		case isSentence(text):
			kinds[name] = "sentence"
		case leaf == true:
			kinds[name] = "true"
		case leaf == false:
			kinds[name] = "false"
		default:
			kinds[name] = "other"
		}
	})
	return kinds
}

// isSentence holds for several words, and for any text in a script that may do without spaces.
func isSentence(text string) bool {
	return strings.ContainsFunc(strings.TrimSpace(text), func(r rune) bool { return r == ' ' || r > 0x7f })
}

// isMessage reports whether an answer is short enough to be a remark of the server's, and no record.
func isMessage(tree any) bool {
	const longest = 1000
	return !isLong(tree, longest)
}
