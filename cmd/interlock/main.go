// Command interlock is a gate between AI agents and their tools. All of it is in package internal/cli.
package main

import (
	"os"

	"github.com/interlock-gate/interlock/internal/cli"
)

func main() { os.Exit(cli.Main()) }
