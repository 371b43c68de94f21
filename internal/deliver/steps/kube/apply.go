package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Apply delivers objects as the Application's own, and returns them as the server has them.
// sensitive says that they may hold a value from a Secret; the result says so of the answers.
func Apply(ctx context.Context, c *call.Call, values []Value, sensitive bool) (applied []json.RawMessage, secret bool, err error) {
	objects := make([]*unstructured.Unstructured, len(values))
	for i := range values {
		ref, err := values[i].Ref(Cluster(live.DestinationOf(&values[i].Unstructured).Cluster))
		if err != nil {
			return nil, false, err
		}
		objects[i] = &values[i].Unstructured
		objects[i].SetNamespace(ref.Namespace)
		// A kind that is not served yet may come with a CRD in this very batch.
		if resolved, err := c.Client.Cluster().Resolve(ref); err == nil {
			objects[i].SetKind(resolved.Kind)
		}
		secret = secret || live.RefOf(objects[i]).IsSecret()
	}
	applied, err = c.Delivery.ApplyObjects(ctx, deliver.StepOf(c.Step), objects, sensitive)
	return applied, secret || sensitive, err
}

// mark labels objects with the cluster that the call has named, unless they name one themselves.
func (c Cluster) mark(values ...Value) []Value {
	for _, value := range values {
		if own, _, err := unstructured.NestedString(value.Object, "metadata", "labels", oam.LabelCluster); err == nil && own == "" && value.Object != nil {
			_ = unstructured.SetNestedField(value.Object, string(c), "metadata", "labels", oam.LabelCluster) // labels that are no map are refused later
		}
	}
	return values
}

func (Access) applyOne(ctx context.Context, c *call.Call, p target) (call.Reply, error) {
	applied, secret, err := Apply(ctx, c, p.Cluster.mark(p.Value), c.Sensitive)
	if err != nil {
		return call.Reply{}, err
	}
	return call.Answer(objectResult{Value: applied[0]}, secret)
}

type manyParams struct {
	Cluster Cluster `json:"cluster"`
	Value   []Value `json:"value"`
}

func (Access) applyMany(ctx context.Context, c *call.Call, p manyParams) (call.Reply, error) {
	applied, secret, err := Apply(ctx, c, p.Cluster.mark(p.Value...), c.Sensitive)
	if err != nil {
		return call.Reply{}, err
	}
	return call.Answer(map[string][]json.RawMessage{"value": applied}, secret)
}

func (a Access) patch(ctx context.Context, c *call.Call, p target) (call.Reply, error) {
	ref, err := p.ref()
	if err != nil {
		return call.Reply{}, err
	}
	r := a.Reader(c)
	current, err := r.Get(ctx, ref)
	if err != nil {
		return call.Reply{}, err
	}
	patched, err := patchOf(ctx, c, current)
	if err != nil && r.Sensitive && !c.Sensitive {
		err = redact.Withhold(redact.WithSummary(err, "the patch does not fit the object")) // a conflict quotes both values
	}
	if err != nil {
		return call.Reply{}, fmt.Errorf("patching %s: %w", ref, err)
	}
	live.SendTo(&patched.Unstructured, ref.Cluster) // back to where it was read
	applied, secret, err := Apply(ctx, c, []Value{patched}, c.Sensitive || r.Sensitive)
	if err != nil {
		return call.Reply{}, err
	}
	return call.Answer(map[string]json.RawMessage{"result": applied[0]}, secret)
}

// patchOf returns the manifest for an object under the call's patch.
func patchOf(ctx context.Context, c *call.Call, current *live.Object) (after Value, err error) {
	data, err := c.Patch(ctx, current.JSON, "patch")
	if err != nil {
		return after, err
	}
	if err := after.UnmarshalJSON(data); err != nil {
		return after, err
	}
	before, err := current.Content()
	if err != nil {
		return after, err
	}
	if live.RefOf(before) != live.RefOf(&after.Unstructured) {
		return after, redact.Safe("a patch cannot change an object's type, namespace or name")
	}
	owned, err := fields.ParseOwned(current.OurFields...)
	if err != nil {
		return after, err
	}
	// Repair restores whatever the manifest has, and would fight the controllers that keep these.
	delete(after.Object, "status")
	dropForeign(before.Object, after.Object, owned, "metadata", "labels")
	dropForeign(before.Object, after.Object, owned, "metadata", "annotations")
	for _, list := range []string{"finalizers", "ownerReferences"} {
		dropIfForeign(before.Object, after.Object, owned, "metadata", list)
	}
	unstructured.RemoveNestedField(after.Object, "metadata", "annotations", oam.AnnotationSharedBy)
	after.SetDeletionTimestamp(nil)
	after.SetDeletionGracePeriodSeconds(nil)
	return after, nil
}

// dropForeign is dropIfForeign for each entry of a map.
func dropForeign(before, after map[string]any, owned fields.Owned, section, name string) {
	entries, _, _ := unstructured.NestedMap(after, section, name)
	for key := range entries {
		dropIfForeign(before, after, owned, section, name, key)
	}
}

// dropIfForeign removes a field that another writer has set and the patch has left alone.
func dropIfForeign(before, after map[string]any, owned fields.Owned, path ...string) {
	was, _, _ := unstructured.NestedFieldNoCopy(before, path...)
	is, _, _ := unstructured.NestedFieldNoCopy(after, path...)
	if !owned.Has(path...) && reflect.DeepEqual(was, is) {
		unstructured.RemoveNestedField(after, path...)
	}
}
