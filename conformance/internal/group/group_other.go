//go:build !unix

package group

import "os/exec"

// Bind leaves the command as it is.
func Bind(*exec.Cmd) {}

// End leaves the command's children as they are.
func End(*exec.Cmd) {}
