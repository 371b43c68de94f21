package cueeval

import "fmt"

// isSwitchedOff reads config.enabled or, in a template without config, enabled.
func (e evaluation) isSwitchedOff() (bool, error) {
	holder, path := e.value, "enabled"
	if config := lookup(e.value, "config"); config.Exists() {
		holder, path = config, "config.enabled"
	}
	field := lookup(holder, "enabled")
	if !field.Exists() {
		return false, nil
	}
	enabled, err := field.Bool()
	if err != nil {
		return false, e.explainIncomplete(fmt.Errorf("%s must be true or false: %w", path, err))
	}
	return !enabled, nil
}
