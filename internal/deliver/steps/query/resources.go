package query

import (
	"cmp"
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

const annotationDeployVersion = "app.oam.dev/deployVersion"

// origin says where an object is, and what delivered it.
type origin struct {
	Cluster   string `json:"cluster"`
	Component string `json:"component"`
}

func originOf(r deliver.Record) origin {
	return origin{cmp.Or(r.Cluster, oam.LocalCluster), r.Component}
}

// noteSensitive covers what the reader cannot know: another Application's objects, and the pods that inherit from one.
func (s *survey) noteSensitive(r deliver.Record) {
	s.Sensitive = s.Sensitive || inventory.MetadataOf(r.ManagedResource).Sensitive
}

// shown leaves out the values of a Secret where no RBAC has said that the step may read it. A query can name any Application.
func (s *survey) shown(ctx context.Context, ref live.Ref, object *live.Object) (json.RawMessage, error) {
	if !ref.IsSecret() || !s.IsConfined(ctx) {
		return object.JSON, nil
	}
	secret, err := object.Content()
	if err != nil {
		return nil, err
	}
	delete(secret.Object, "data")
	for _, key := range []string{corev1.LastAppliedConfigAnnotation, oam.AnnotationLastApplied} {
		unstructured.RemoveNestedField(secret.Object, "metadata", "annotations", key)
	}
	return json.Marshal(secret.Object)
}

type liveObject struct {
	origin
	// Revision is the publishVersion, despite its name.
	Revision string          `json:"revision"`
	Object   json.RawMessage `json:"object"`
}

func (s *survey) liveObjects(ctx context.Context) (list []liveObject, _ error) {
	for _, r := range s.records {
		if !s.filter.wants(refOf(r)) {
			continue
		}
		object, err := s.Get(ctx, refOf(r))
		if kube.IsAbsent(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		content, err := s.shown(ctx, refOf(r), object)
		if err != nil {
			return nil, err
		}
		s.noteSensitive(r)
		list = append(list, liveObject{origin: originOf(r), Revision: r.PublishVersion, Object: content})
	}
	return list, nil
}

// identity names an object in results.
type identity struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

type appliedResource struct {
	origin
	identity
	Trait          string `json:"trait"`
	Revision       string `json:"revision,omitempty"`
	PublishVersion string `json:"publishVersion,omitempty"`
	DeployVersion  string `json:"deployVersion,omitempty"`
	Latest         bool   `json:"latest"`
	Tree           *node  `json:"resourceTree,omitempty"`
}

func applied(r deliver.Record, tree *node) appliedResource {
	return appliedResource{
		origin: originOf(r), identity: identity{r.APIVersion, r.Kind, r.Namespace, r.Name}, Trait: r.Trait,
		Revision: r.Revision, PublishVersion: r.PublishVersion, DeployVersion: deployVersionOf(r), Latest: r.Latest, Tree: tree,
	}
}

func (s *survey) appliedResources(ctx context.Context) (list []appliedResource, err error) {
	if s.withTree {
		err = s.eachTree(ctx, s.filter.wants, func(r deliver.Record, tree *node) error {
			list = append(list, applied(r, tree))
			return nil
		})
		return list, err
	}
	for _, r := range s.records {
		if s.filter.wants(refOf(r)) {
			list = append(list, applied(r, nil))
		}
	}
	return list, nil
}

func deployVersionOf(r deliver.Record) string {
	var manifest metav1.PartialObjectMetadata
	if r.Raw == nil || json.Unmarshal(r.Raw.Raw, &manifest) != nil {
		return ""
	}
	return manifest.Annotations[annotationDeployVersion]
}

type collected struct {
	origin
	// Workload is the object's parent, or itself if the Application delivered it.
	Workload       identity        `json:"workload"`
	Object         json.RawMessage `json:"object"`
	PublishVersion string          `json:"publishVersion"`
	DeployVersion  string          `json:"deployVersion"`
}

func (s *survey) collect(ctx context.Context) (list []collected, err error) {
	err = s.eachTree(ctx, s.filter.wants, func(r deliver.Record, tree *node) error {
		s.noteSensitive(r)
		for parent, n := range tree.all() {
			if !s.filter.wants(n.ref) {
				continue
			}
			content, err := s.shown(ctx, n.ref, n.object)
			if err != nil {
				return err
			}
			list = append(list, collected{
				origin: originOf(r), Workload: parent.identity, Object: content,
				PublishVersion: cmp.Or(n.annotations[oam.AnnotationPublishVersion], r.PublishVersion),
				DeployVersion:  cmp.Or(n.annotations[annotationDeployVersion], deployVersionOf(r)),
			})
		}
		return nil
	})
	return list, err
}
