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

// config returns the fields of config, with nil for one that is not a boolean.
func (e evaluation) config() map[string]*bool {
	fields, err := lookup(e.value, "config").Fields()
	if err != nil {
		return nil
	}
	config := map[string]*bool{}
	for fields.Next() {
		name := fields.Selector().Unquoted()
		config[name] = nil
		if value, err := fields.Value().Bool(); err == nil {
			config[name] = &value
		}
	}
	return config
}
