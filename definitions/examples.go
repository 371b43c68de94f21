package definitions

import "embed"

//go:embed examples/*.yaml
var examples embed.FS

// Example returns an Application, as commented YAML, that uses the built-in definition of that name.
func Example(name string) (string, bool) {
	text, err := examples.ReadFile("examples/" + name + ".yaml")
	return string(text), err == nil
}
