// Command daybreak is the operator, its workers and the command line for people.
package main

import (
	"os"
	"runtime/debug"

	"daybreak.email/daybreak/internal/tools/cli"
)

// version is set by the linker: -ldflags '-X main.version=v0.2.0'.
var version string

func main() {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version // The tag or commit of the checkout, or "(devel)".
	}
	os.Exit(cli.Main(version))
}
