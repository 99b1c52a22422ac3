package shown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Mask is a placeholder that an answer shows in place of a value. It is stored format.
type Mask struct {
	// Name is the value's, and Holder that of the member in which it lies, if any.
	Name   string `json:"name"`
	Holder string `json:"holder,omitzero"`
	Text   string `json:"text"`
}

// placeholder matches stars or dots, "REDACTED" in any brackets or none, and the likes of "(sensitive value)".
const placeholder = `[\w-]{0,8}(?:\*{3,}|•{3,})[\w*•-]*|[\[<(]?_*(?i:redacted|masked)_*[\]>)]?|` +
	`[\[<(](?i:(?:value )?(?:hidden|filtered|secret|sensitive|redacted|masked)(?: value| data)?)[\]>)]`

// A secret is also shown by its two ends, as in "sk-...abcd". Any text may have an ellipsis, so that counts only under a secret's name.
var (
	twoEnds     = regexp.MustCompile(`^[\w-]{0,12}(?:\.{3}|…|[xX]{4,})[\w-]{0,8}$`)
	secretWords = set("key apikey token secret password credential credentials")
)

var (
	wholeMask = regexp.MustCompile(`^(?:` + placeholder + `)$`)
	// innerMask matches a placeholder as the value of a setting in a text, whether that is JSON, YAML or a list of variables.
	innerMask = regexp.MustCompile(`(?m)([\w.-]+)["']?[ \t]*[:=][ \t]*["']?(` + placeholder + `)(?:["',;}@\r]|[ \t]*$)`)
)

// mostMasks bounds what is stored of one record.
const mostMasks = 64

// Masks lists the placeholders in a tree.
func Masks(tree any) []Mask {
	all := masksIn(tree, "", "")
	return all[:min(len(all), mostMasks)]
}

// masksIn finds the placeholders in one value. name is the member that has the value, and holder the member around that.
func masksIn(tree any, name, holder string) (all []Mask) {
	switch tree := tree.(type) {
	case map[string]any:
		for _, key := range sortedKeys(tree) {
			all = append(all, masksIn(tree[key], key, name)...)
		}
	case []any:
		for _, item := range tree {
			all = append(all, masksIn(item, name, holder)...)
		}
	case string:
		if len(tree) < 64 && twoEnds.MatchString(tree) && secretWords.hasWordOf(name) {
			return []Mask{{name, holder, tree}}
		}
		if !mayBeMasked(tree) {
			return nil
		}
		if wholeMask.MatchString(tree) && tree != "masked" && tree != "redacted" { // the bare words may be a status
			return []Mask{{name, holder, tree}}
		}
		for line := range strings.Lines(tree) {
			if mayBeMasked(line) {
				for _, found := range innerMask.FindAllStringSubmatch(line, mostMasks) {
					all = append(all, Mask{found[1], cmp.Or(name, "content"), found[2]})
				}
			}
		}
	}
	return all
}

// mayBeMasked is a quick test that spares nearly every text the patterns.
func mayBeMasked(text string) bool {
	return slices.ContainsFunc(maskSigns, func(sign string) bool { return strings.Contains(text, sign) })
}

// maskSigns are pieces of the placeholders, without their first letter so that one serves two spellings.
var maskSigns = strings.Fields("*** ••• DACTED dacted ASKED asked IDDEN idden LTERED ltered ECRET ecret SITIVE sitive")
