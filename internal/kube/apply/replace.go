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
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/plan/policy"
)

var errStillThere = errors.New("it is being deleted, and will be created again once it has gone")

// replaces reports whether an existing object is written whole.
func (a *Applier) replaces(manifest Manifest) bool {
	if op := manifest.Treatment.Op; op != "" {
		return op == policy.Replace
	}
	return a.options.ReplaceByDefault && manifest.Ref.GroupKind != schema.GroupKind{Kind: "Service"}
}

// replacement is the body, with what must not be lost: finalizers, which guard cleanups, and an autoscaler's count.
func replacement(change *Change) (*unstructured.Unstructured, error) {
	content, err := change.current.Content()
	if err != nil {
		return nil, err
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

// assessRecreation notes whether the change needs a new object, and fails if the old one may not go.
func (a *Applier) assessRecreation(ctx context.Context, change *Change, content *unstructured.Unstructured, history fields.History) error {
	manifest := change.Manifest
	for _, path := range manifest.Treatment.RecreateFields {
		if !fields.Changes(path, change.body.Object, content.Object, history) {
			continue
		}
		change.RecreateFor = path
		if others := otherSharers(change.current, change.owner); len(others) > 0 {
			return fmt.Errorf("%s cannot be recreated for a change of %s, because Application %s shares it", manifest.Ref, path, others[0])
		}
		removal, err := a.withClaims(ctx, change.owner, change.removal(), change.current)
		if err != nil {
			return fmt.Errorf("%s: %w", manifest.Ref, err)
		}
		return removal.confirmed(change.current)
	}
	return nil
}

// removal is that of an object which is to be recreated. Its data would be lost just as if it had been dropped.
func (c *Change) removal() Removal {
	treatment, pruning := c.Manifest.Treatment, &Pruning{}
	if c.Manifest.Stateful {
		pruning.Stateful = sets.New(c.Manifest.Ref.Key)
	}
	return Removal{
		Ref: c.Manifest.Ref, Protected: treatment.Protected || protectionOn(c.current) != "", Pruning: pruning,
		consented: treatment.Consented, cascade: treatment.Propagation == policy.Cascading,
	}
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
	if err := a.letGo(ctx, change.owner, change.removal(), change.current); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	left, err := a.cluster.Fetch(ctx, change.Manifest.Ref)
	if err == nil && left != nil && left.UID == change.current.UID {
		return errStillThere
	}
	change.current = nil
	return err
}
