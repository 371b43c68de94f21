package application

import (
	"context"
	"errors"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// encryptOldCopies encrypts what earlier releases stored in plain, and takes the digests that their trackers lack.
// It looks once in the life of the process, and again only after a failure, which holds up nothing else: the plain copies still serve.
func (p *pass) encryptOldCopies(ctx context.Context) {
	if p.memory.encrypted {
		return
	}
	if err := errors.Join(p.delivery.ProtectStoredManifests(ctx), p.encryptContext(ctx)); err != nil {
		ctrl.LoggerFrom(ctx).Error(inOneLine(err), "Could not protect the stored copies of Secrets")
		return
	}
	p.memory.encrypted = true
}

// encryptContext also goes by the runs that revisions record. A run that needs no context leaves an earlier one's in place.
func (p *pass) encryptContext(ctx context.Context) error {
	stored, err := p.revisions.Of(ctx, client.ObjectKeyFromObject(p.app))
	if err != nil {
		return err
	}
	runs := []*v1beta1.WorkflowStatus{p.app.Status.Workflow}
	for _, object := range stored {
		runs = append(runs, object.Status.Workflow)
	}
	for _, run := range runs {
		if run != nil && run.ContextBackend != nil {
			return p.runOf(run).EncryptContext(ctx)
		}
	}
	return nil
}

// removeSources deletes the copied Secrets of a revision that is about to go. If the revision is not in the cache or cannot be
// opened, they are left to the garbage collector.
func (p *pass) removeSources(ctx context.Context, revisionName string) error {
	stored, err := p.revisions.Of(ctx, client.ObjectKeyFromObject(p.app))
	i := slices.IndexFunc(stored, func(object *v1beta1.ApplicationRevision) bool { return object.Name == revisionName })
	if err != nil || i < 0 {
		return err
	}
	if opened, err := revision.Open(stored[i], p.options.Limits.DecompressedBytes); err == nil {
		return p.deliverer.RemoveSources(ctx, p.app, opened)
	}
	return nil
}
