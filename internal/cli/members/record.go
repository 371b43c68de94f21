package members

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// The data keys of a record, beside cluster.AbandonedKey.
const (
	keyEndpoint = "endpoint"
	keyObjects  = "objects"
)

// The values of cluster.LabelAbandoned. The controller acts on a record once it is active, and sets the label to "false" when
// the cluster joins again.
const (
	recordDraft  = "draft"
	recordActive = "true"
)

// partBytes leaves half of a ConfigMap for YAML's quotes and indents.
const partBytes = 512 << 10

// record is the ConfigMaps that list what is left on an abandoned cluster. Parts are only ever added: once the controller has
// dropped an object from its tracker, the record is the only trace of it.
type record struct {
	registry *Registry
	// header is the data that every part has.
	header map[string]string
	parts  []*corev1.ConfigMap
}

// records returns the draft and active parts, by cluster.
func (r *Registry) records(ctx context.Context) (map[string][]*corev1.ConfigMap, error) {
	var list corev1.ConfigMapList
	if err := r.Client.List(ctx, &list, client.InNamespace(r.Namespace), client.HasLabels{cluster.LabelAbandoned}); err != nil {
		return nil, fmt.Errorf("listing the records of abandoned clusters: %w", err)
	}
	byCluster := map[string][]*corev1.ConfigMap{}
	for i := range list.Items {
		if part := &list.Items[i]; isActive(part) || part.Labels[cluster.LabelAbandoned] == recordDraft {
			name := part.Data[cluster.AbandonedKey]
			byCluster[name] = append(byCluster[name], part)
		}
	}
	return byCluster, nil
}

func isActive(part *corev1.ConfigMap) bool {
	return part.Labels[cluster.LabelAbandoned] == recordActive
}

// openRecord continues the record that an earlier attempt has begun. secret is nil if the cluster's Secret is gone.
func (r *Registry) openRecord(ctx context.Context, name string, secret *corev1.Secret) (*record, error) {
	all, err := r.records(ctx)
	if err != nil {
		return nil, err
	}
	rec := &record{registry: r, header: map[string]string{cluster.AbandonedKey: name, cluster.AbandonedSecretKey: ""}}
	if secret != nil {
		rec.header[cluster.AbandonedSecretKey] = string(secret.UID)
		rec.header[keyEndpoint], _ = endpointOf("", cluster.RegistrationOf(secret).Endpoint)
	}
	for _, part := range all[name] {
		if secret == nil || part.Data[cluster.AbandonedSecretKey] == string(secret.UID) {
			rec.parts = append(rec.parts, part)
		}
	}
	return rec, nil
}

func objectsIn(parts []*corev1.ConfigMap) objectsByApp {
	all := objectsByApp{}
	for _, part := range parts {
		var listed map[string][]string
		_ = yaml.Unmarshal([]byte(part.Data[keyObjects]), &listed) // what a person has garbled is written again
		for application, objects := range listed {
			all.add(application, objects...)
		}
	}
	return all
}

// extend writes, as drafts, what the record does not have yet.
func (rec *record) extend(ctx context.Context, left objectsByApp) error {
	known, part, size := objectsIn(rec.parts), map[string][]string{}, 0
	for _, application := range left.applications() {
		for _, object := range sets.List(left[application].Difference(known[application])) {
			if part[application] == nil {
				size += len(application)
			}
			part[application], size = append(part[application], object), size+len(object)
			if size < partBytes {
				continue
			}
			if err := rec.write(ctx, part); err != nil {
				return err
			}
			part, size = map[string][]string{}, 0
		}
	}
	if len(part) == 0 {
		return nil
	}
	return rec.write(ctx, part)
}

func (rec *record) write(ctx context.Context, objects map[string][]string) error {
	text, err := yaml.Marshal(objects)
	if err != nil {
		return err
	}
	part := &corev1.ConfigMap{Data: map[string]string{keyObjects: string(text)}, ObjectMeta: metav1.ObjectMeta{
		Namespace: rec.registry.Namespace, GenerateName: "abandoned-" + rec.header[cluster.AbandonedKey] + "-",
		Labels: map[string]string{cluster.LabelAbandoned: recordDraft},
	}}
	maps.Copy(part.Data, rec.header)
	if err := rec.registry.Client.Create(ctx, part); err != nil {
		return fmt.Errorf("recording what is left: %w", err)
	}
	rec.parts = append(rec.parts, part)
	return nil
}

// activate allows the controller to drop the recorded objects from their trackers.
func (rec *record) activate(ctx context.Context) error {
	for _, part := range rec.parts {
		if isActive(part) {
			continue
		}
		patch := client.MergeFrom(part.DeepCopy())
		part.Labels[cluster.LabelAbandoned] = recordActive
		if err := rec.registry.Client.Patch(ctx, part, patch); err != nil {
			return fmt.Errorf("activating the record %s: %w", part.Name, err)
		}
	}
	return nil
}

func namesOf(parts []*corev1.ConfigMap) (names []string) {
	for _, part := range parts {
		names = append(names, part.Name)
	}
	return names
}
