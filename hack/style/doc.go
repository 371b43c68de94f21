// Package style has the checks of the source code that no linter makes. They run as tests.
package style
