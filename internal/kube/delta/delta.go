// Package delta sends a small change to a large object as a JSON patch, so that many such changes do not cost the square of its size.
package delta

import (
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// minItems is how many items an object's lists must have for a patch to pay. The server needs more CPU for it than for an update.
	minItems = 24
	// maxOperations is well below what the server takes.
	maxOperations = 1000
)

// Change is a new value for one field of an object.
type Change[T any] struct {
	// ResourceVersion is the version that has Before. The write fails with a conflict if the server has another.
	ResourceVersion string
	// Path is the field, as a JSON pointer. It must exist.
	Path          string
	Before, After T
	// Items counts the items of the object's lists, as a measure of its size that costs no encoding.
	Items int
}

// Write stores the change through patch where that is shorter, and else through update, which sends the whole object.
func (c Change[T]) Write(patch func(client.Patch) error, update func() error) error {
	if c.Items < minItems {
		return update()
	}
	body, err := c.encode()
	if err != nil {
		return err
	}
	if body == nil {
		return update()
	}
	// A patch does not fit if another write has come first, or another program has stored the same value in another form.
	if err := patch(client.RawPatch(types.JSONPatchType, body)); !apierrors.IsInvalid(err) {
		return err
	}
	return update()
}

// encode returns nil if the patch would be too long.
func (c Change[T]) encode() ([]byte, error) {
	before, err := json.Marshal(c.Before)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(c.After)
	if err != nil {
		return nil, err
	}
	version, err := json.Marshal(c.ResourceVersion)
	if err != nil {
		return nil, err
	}
	// A failed "test" would be answered with 422. An object with an old version gets the usual 409.
	all := operations{{Op: opReplace, Path: "/metadata/resourceVersion", Value: version}}
	all.diff(c.Path, string(before), string(after))
	if len(all) > maxOperations {
		return nil, nil
	}
	return json.Marshal(all)
}
