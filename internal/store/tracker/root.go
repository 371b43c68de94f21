package tracker

import (
	"context"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Root returns the tracker of the objects that outlive revisions, or nil.
func (l *Ledger) Root() *Tracker {
	if i := slices.IndexFunc(l.trackers, (*Tracker).IsRoot); i >= 0 {
		return l.trackers[i]
	}
	return nil
}

// SetRoot replaces the entries of the root tracker, which exists only while it has any.
// The objects that it leaves out must be listed in another.
func (l *Ledger) SetRoot(ctx context.Context, run Run, entries []v1beta1.ManagedResource) error {
	root := l.Root()
	switch {
	case root == nil && len(entries) == 0:
		return nil
	case root == nil:
		object := l.newVersioned(Run{Revision: run.Revision})
		object.Name = l.app.Name + "-" + l.app.Namespace
		object.Spec.Type, object.Spec.ApplicationGeneration = v1beta1.TrackerRoot, 0
		return l.create(ctx, object, entries)
	case len(entries) == 0:
		return l.Drop(ctx, root)
	default:
		return l.Rewrite(ctx, root, entries)
	}
}
