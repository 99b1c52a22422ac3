package handle

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// A handle, or a bearer token of the gate's.
var secret = regexp.MustCompile(`ev_[a-z2-7]{20,29}|ilk_[A-Za-z2-7]{26,}`)

// Appears reports whether text holds something shaped like a handle.
func Appears(text string) bool { return strings.Contains(text, prefix) && secret.MatchString(text) }

// Resembles reports whether text may be meant for a handle, even one that was copied wrongly.
func Resembles(text string) bool { return start.MatchString(text) }

var start = regexp.MustCompile(`(?i)\b` + prefix)

// Scrub takes handles and bearer tokens out of text that is bound for the
// ledger.
func Scrub(text string) string {
	if !strings.Contains(text, prefix) && !strings.Contains(text, "ilk_") {
		return text
	}
	return secret.ReplaceAllStringFunc(text, func(found string) string { return "[secret " + brief(found) + "]" })
}

// labelled matches what Scrub and Label put in a text.
var labelled = regexp.MustCompile(`\[secret [0-9a-f]{32}\]|…[0-9a-f]{32}$`)

// MaxLabel is the length past which Label cuts a text.
const MaxLabel = 512

// Label makes an agent's or a target's text fit to be a name in the ledger: valid UTF-8, short, and without secrets.
//
// Texts that differ always get labels that differ. So a text that is changed gets a digest, and so does one that
// only looks like another's label. Labels are stored format.
func Label(text string) string {
	scrubbed := Scrub(text)
	clean := strings.ToValidUTF8(scrubbed, "?")
	if len(clean) <= MaxLabel && clean == scrubbed && (len(text) < 32 || !labelled.MatchString(text)) {
		return clean
	}
	return strings.ToValidUTF8(clean[:min(len(clean), MaxLabel)], "") + "…" + brief(text)
}

func brief(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
