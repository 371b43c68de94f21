package traitpatch

import (
	"errors"
	"fmt"

	"cuelang.org/go/cue"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

// Apply applies a trait's patch field, by the JSON strategy that its comment names or else by Merge.
func Apply(base *Node, patch cue.Value) (*Node, error) {
	switch readDirectives(patch).strategy {
	case strategyJSONMergePatch:
		return applyAsJSON(base, FromValue(patch), jsonpatch.MergePatch)
	case strategyJSONPatch:
		operations := patch.LookupPath(cue.MakePath(cue.Str("operations")))
		if !operations.Exists() {
			return nil, errors.New("a jsonPatch needs a list named operations")
		}
		return applyAsJSON(base, FromValue(operations), applyOperations)
	}
	return Merge(base, patch)
}

// Merge unifies patch with base, following the directives on the patch's fields.
func Merge(base *Node, patch cue.Value) (*Node, error) {
	merged, err := merge(base, read(patch, true), directives{})
	if err != nil {
		return nil, err
	}
	return merged, nil
}

// applyAsJSON settles the base's defaults, since a JSON patch knows only data.
func applyAsJSON(base, patch *Node, apply func(base, patch []byte) ([]byte, error)) (*Node, error) {
	baseJSON, err := base.JSON()
	if err != nil {
		return nil, err
	}
	patchJSON, err := patch.JSON()
	if err != nil {
		return nil, err
	}
	patched, err := apply(baseJSON, patchJSON)
	if err != nil {
		return nil, err
	}
	return FromJSON(patched)
}

// applyOperations relies on version 4 of the library, in which, as in vela-core, "replace" also adds a missing field.
func applyOperations(base, operations []byte) ([]byte, error) {
	patch, err := jsonpatch.DecodePatch(operations)
	if err != nil {
		return nil, fmt.Errorf("reading operations: %w", err)
	}
	return patch.Apply(base)
}
