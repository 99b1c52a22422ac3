// Command verify produces the evidence that Interlock's code and specification
// agree. Run it from the root of the repository. See docs/verification.md.
package main

import (
	"os"

	"github.com/interlock-gate/interlock/conformance"
)

func main() { os.Exit(conformance.Main()) }
