package members

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Detach removes a member on which nothing is tracked.
func (r *Registry) Detach(ctx context.Context, name string) error {
	secret, err := r.secretToDelete(ctx, name)
	if err != nil {
		return err
	}
	if err := r.requireUnused(ctx, name); err != nil {
		return err
	}
	if secret == nil {
		return r.absent(ctx, name)
	}
	if err := r.delete(ctx, secret); err != nil {
		return err
	}
	// A run may have reached the cluster since the trackers were read.
	err = r.requireUnused(ctx, name)
	if err == nil {
		return nil
	}
	secret.ObjectMeta = metav1.ObjectMeta{
		Namespace: secret.Namespace, Name: name, Labels: secret.Labels, Annotations: secret.Annotations, OwnerReferences: secret.OwnerReferences,
	}
	if failure := r.Client.Create(context.WithoutCancel(ctx), secret); failure != nil {
		return fmt.Errorf("%w\nIts Secret was deleted before that showed, and could not be put back; join it again: %w", err, failure)
	}
	return err
}

func (r *Registry) requireUnused(ctx context.Context, name string) error {
	u, err := r.usage(ctx)
	if err != nil {
		return fmt.Errorf("cannot tell whether cluster %s is in use: %w", name, err)
	}
	held := u.byCluster[name]
	if len(held)+len(u.unreadable) == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf("cluster %s is in use:", name)}
	if len(held) == 0 {
		lines[0] = fmt.Sprintf("cluster %s may be in use:", name)
	}
	for _, application := range held.applications() {
		lines = append(lines, fmt.Sprintf("  %s (objects: %d)", application, len(held[application])))
	}
	for _, t := range u.unreadable {
		lines = append(lines, "  "+t.String())
	}
	lines = append(lines, "Take these Applications off it first. Or give --abandon, which leaves their objects there and records them")
	return errors.New(strings.Join(lines, "\n"))
}

func (r *Registry) delete(ctx context.Context, secret *corev1.Secret) error {
	if err := r.Client.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the Secret of cluster %s: %w", secret.Name, err)
	}
	return nil
}

// Abandonment lists the Applications whose objects were left on a cluster, and the ConfigMaps that record those objects.
type Abandonment struct {
	Applications, Records []string
}

// Abandon removes a member even if objects are tracked on it. After a failure at any point it can be called again.
//
// The record of those objects is written as a draft before the Secret is deleted, and is activated only afterwards, when no run
// can deliver to the cluster any more. So the controller forgets no object that the record does not list.
func (r *Registry) Abandon(ctx context.Context, name string) (Abandonment, error) {
	secret, err := r.secretToDelete(ctx, name)
	if err != nil {
		return Abandonment{}, err
	}
	rec, err := r.openRecord(ctx, name, secret)
	if err != nil {
		return Abandonment{}, err
	}
	if secret != nil {
		if err := r.complete(ctx, rec, name); err != nil {
			return Abandonment{}, err
		}
		if err := r.delete(ctx, secret); err != nil {
			return Abandonment{}, err
		}
	}
	err = r.complete(ctx, rec, name)
	if err == nil {
		err = rec.activate(ctx)
	}
	switch {
	case err != nil:
		return Abandonment{}, fmt.Errorf("%w\nCluster %s has no Secret, and its objects stay tracked until this command is run again", err, name)
	case secret == nil && len(rec.parts) == 0:
		return Abandonment{}, r.absent(ctx, name)
	}
	return Abandonment{Applications: objectsIn(rec.parts).applications(), Records: namesOf(rec.parts)}, nil
}

func (r *Registry) complete(ctx context.Context, rec *record, name string) error {
	u, err := r.usage(ctx)
	if err != nil {
		return fmt.Errorf("cannot tell what is on cluster %s: %w", name, err)
	}
	return rec.extend(ctx, u.mayBeOn(name))
}
