// Command mizzen is Mizzen's command line.
package main

import (
	"os"

	"mizzen.dev/mizzen/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
