package operators

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/operator"
)

// annotationLeftBy tells a CRD that outlived our operator from one that someone else has installed.
const annotationLeftBy = "extensions.mizzen.dev/left-by"

var crds = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// kindState is one registered kind, as a cluster has it.
type kindState struct {
	kind schema.GroupKind
	// crd is empty if there is none.
	crd         string
	uid         types.UID
	resource    schema.GroupVersionResource
	established bool
	// marked is set if the CRD has annotationLeftBy. ours is set if it was installed with the operator of any registration.
	marked, ours bool
}

func (s *scope) lookUpKinds(ctx context.Context) (err error) {
	s.connection, err = s.connect(s.object.Spec.Cluster)
	if err != nil {
		return err
	}
	s.objects, err = dynamic.NewForConfigAndClient(s.connection.Config, s.connection.HTTP)
	if err != nil {
		return err
	}
	for _, resource := range s.registration.Spec.Resources {
		if kind := resource.GroupKind(); !slices.ContainsFunc(s.kinds, func(k kindState) bool { return k.kind == kind }) {
			state, err := s.lookUp(ctx, kind)
			if err != nil {
				return fmt.Errorf("looking for the CRD of %s: %w", kind, err)
			}
			s.kinds = append(s.kinds, state)
		}
	}
	return nil
}

// lookUp trusts the mapper only for the plural, since it remembers kinds and versions that have gone.
func (s *scope) lookUp(ctx context.Context, kind schema.GroupKind) (kindState, error) {
	state := kindState{kind: kind}
	mapping, err := s.connection.Mapper.RESTMapping(kind)
	var found *unstructured.Unstructured
	if err == nil {
		found, err = s.objects.Resource(crds).Get(ctx, mapping.Resource.GroupResource().String(), metav1.GetOptions{})
	}
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return state, nil
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, &crd)
	}
	if err != nil {
		return state, err
	}
	state.crd, state.uid, state.resource, state.marked = crd.Name, crd.UID, mapping.Resource, crd.Annotations[annotationLeftBy] != ""
	state.ours = state.marked || len(s.installations(ctx, func(i *extensions.OperatorInstallation) bool {
		return live.OwnerOf(crd.Labels) == types.NamespacedName{Namespace: s.options.SystemNamespace, Name: applicationName(i)}
	})) > 0
	for _, version := range crd.Spec.Versions {
		if version.Served && version.Storage {
			state.resource.Version = version.Name // which needs no conversion by an operator that may be down
		}
	}
	state.established = slices.ContainsFunc(crd.Status.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
		return c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue
	})
	return state, nil
}

// checkRequired sets the condition Required. It sets False only once the objects of every kind have been listed.
func (s *scope) checkRequired(ctx context.Context) {
	if err := s.lookUpKinds(ctx); err != nil {
		s.setUnreachable(err)
		return
	}
	var watched []kindOn
	var overdue, counting error
	inUse := sets.New[string]()
	for _, state := range s.kinds {
		if !state.established {
			s.poll = true
			continue
		}
		key := kindOn{s.object.Spec.Cluster, state.kind}
		watch := s.watches.open(s.object.Name, s.registration.Generation, key, state, s.connection, s.objects)
		watched = append(watched, key)
		if watch.informer.HasSynced() {
			for _, object := range watch.informer.GetStore().List() {
				s.noteUse(inUse, object.(*unstructured.Unstructured))
			}
		} else if left := s.options.SyncTimeout - time.Since(watch.since); left > 0 {
			counting, s.requeueAfter = fmt.Errorf("objects of %s are being counted", state.kind), min(s.requeueAfter, left)
		} else {
			overdue = fmt.Errorf("the objects of %s have not been listed within %s", state.kind, s.options.SyncTimeout)
		}
	}
	s.watches.keep(s.object.Name, watched)
	switch {
	case inUse.Len() > 0 || overdue == nil && counting == nil:
		s.setRequired(inUse)
	case overdue != nil:
		s.set(extensions.ConditionRequired, unknown, extensions.ReasonClusterUnreachable, overdue.Error())
	default:
		s.set(extensions.ConditionRequired, unknown, extensions.ReasonCounting, counting.Error())
	}
}

func (s *scope) setUnreachable(err error) {
	s.connection, s.kinds, s.poll = nil, nil, true
	s.set(extensions.ConditionRequired, unknown, extensions.ReasonClusterUnreachable, err.Error())
}

func (s *scope) noteUse(inUse sets.Set[string], object *unstructured.Unstructured) {
	for i := range s.registration.Spec.Resources {
		if resource := &s.registration.Spec.Resources[i]; operator.Covers(resource, object) {
			inUse.Insert(resource.String())
		}
	}
}

func (s *scope) setRequired(inUse sets.Set[string]) {
	if inUse.Len() > 0 {
		s.set(extensions.ConditionRequired, yes, extensions.ReasonObjectsExist, strings.Join(sets.List(inUse), ", "))
	} else {
		s.set(extensions.ConditionRequired, no, extensions.ReasonNoObjects, "")
	}
}

// recountRequired asks the server, since a watch can be behind.
func (s *scope) recountRequired(ctx context.Context) {
	inUse := sets.New[string]()
	for _, state := range s.kinds {
		if state.crd == "" {
			continue
		}
		if _, err := objcache.ListPages(ctx, s.objects.Resource(state.resource), metav1.ListOptions{}, func(object *unstructured.Unstructured) error {
			s.noteUse(inUse, object)
			return nil
		}); err != nil {
			s.setUnreachable(fmt.Errorf("listing the objects of %s: %w", state.kind, err))
			return
		}
	}
	s.setRequired(inUse)
}

func (s *scope) markKinds(ctx context.Context) (err error) {
	ctx, err = s.asTrusted(ctx)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotationLeftBy, s.object.Spec.Registration)
	for _, state := range s.kinds {
		if state.crd != "" && !state.marked {
			_, failure := s.objects.Resource(crds).Patch(ctx, state.crd, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "mizzen-operators"})
			err = errors.Join(err, failure)
		}
	}
	return err
}
