// Package console holds the operators' web page, and the state that the page needs.
//
// The page is static files that load no outside asset; package httpapi serves them.
// The [Worklist] adds to each open request what has happened since, and sees to it
// that a person acts only on what they were shown.
package console

import "embed"

// Files is the page, with its scripts and its style sheet.
//
//go:embed *.html *.js *.css
var Files embed.FS
