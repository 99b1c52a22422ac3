// Package promise has the test that holds the exported Go API and the command
// line to promised.txt.
package promise
