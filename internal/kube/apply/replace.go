package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
)

var errStillThere = errors.New("it is being deleted, and will be created again once it has gone")

// replaces reports whether an existing object is written whole.
func (o Options) replaces(manifest Manifest) bool {
	if op := manifest.Treatment.Op; op != "" {
		return op == policy.Replace
	}
	return o.ReplaceByDefault && manifest.Ref.GroupKind != schema.GroupKind{Kind: "Service"}
}

// replacement is the body, with what must not be lost: finalizers, which guard cleanups, filled placeholders, and an autoscaler's count.
func replacement(change *Change) (*unstructured.Unstructured, error) {
	content, err := change.current.Content()
	if err != nil {
		return nil, err
	}
	for _, placeholder := range change.filled {
		placeholder.Keep()
	}
	whole := change.body.DeepCopy()
	whole.SetUID(change.current.UID)
	whole.SetResourceVersion(change.current.ResourceVersion)
	if len(whole.GetFinalizers()) == 0 {
		whole.SetFinalizers(content.GetFinalizers())
	}
	if replicas, found, _ := unstructured.NestedFieldNoCopy(content.Object, "spec", "replicas"); found && change.autoscaled {
		err = unstructured.SetNestedField(whole.Object, replicas, "spec", "replicas")
	}
	return whole, err
}

// assessRecreation notes whether a policy has the object created again for this change.
func (a *Applier) assessRecreation(ctx context.Context, change *Change, content *unstructured.Unstructured, history fields.History) error {
	for _, path := range change.Manifest.Treatment.RecreateFields {
		if fields.Changes(path, change.body.Object, content.Object, history) && !change.Manifest.jobIs(jobs.Update) {
			return a.planRecreation(ctx, change, path)
		}
	}
	return nil
}

// planRecreation has the object deleted and created again for a change of what cause names. It fails if the old one may not go.
func (a *Applier) planRecreation(ctx context.Context, change *Change, cause string) error {
	ref := change.Manifest.Ref
	change.RecreateFor = cause
	if others := change.current.OtherSharers(change.owner); len(others) > 0 {
		return fmt.Errorf("%s cannot be recreated for a change of %s, because Application %s shares it", ref, cause, others[0])
	}
	removal, err := a.withClaims(ctx, change.owner, change.removal(), change.current)
	if err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	if unconfirmed := removal.Unconfirmed(change.current); unconfirmed != nil {
		return unconfirmed
	}
	return nil
}

func (c *Change) removal() prune.Removal {
	return prune.ForRecreation(c.Manifest.Ref, c.current, c.Manifest.Treatment, c.Manifest.Stateful)
}

// makeWay deletes the object that is to be recreated, once the server has found no fault with its successor.
func (a *Applier) makeWay(ctx context.Context, resource dynamic.ResourceInterface, change *Change, dryRun bool) error {
	// The name is checked last. What the old object holds, such as a port or a share of a quota, is no fault.
	_, err := resource.Create(ctx, change.body, metav1.CreateOptions{
		FieldManager: oam.FieldManager, FieldValidation: metav1.FieldValidationIgnore, DryRun: dryRunOption(true)})
	if err != nil && !apierrors.IsAlreadyExists(err) &&
		!strings.Contains(err.Error(), "already allocated") && !strings.Contains(err.Error(), "exceeded quota") {
		return err
	}
	if dryRun {
		return nil
	}
	if err := a.carryOut(ctx, change.owner, change.removal(), change.current); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	left, err := a.cluster.Fetch(ctx, change.Manifest.Ref)
	if err == nil && left != nil && left.UID == change.current.UID {
		return errStillThere
	}
	change.current = nil
	return err
}
