// Command daybreak is the operator, its workers and the command line for people.
package main

import (
	"os"

	"daybreak.email/daybreak/internal/tools/cli"
)

func main() { os.Exit(cli.Main()) }
