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

func (p *scope) lookUpKinds(ctx context.Context) (err error) {
	p.connection, err = p.connect(p.object.Spec.Cluster)
	if err != nil {
		return err
	}
	p.objects, err = dynamic.NewForConfigAndClient(p.connection.Config, p.connection.HTTP)
	if err != nil {
		return err
	}
	for _, resource := range p.registration.Spec.Resources {
		if kind := resource.GroupKind(); !slices.ContainsFunc(p.kinds, func(k kindState) bool { return k.kind == kind }) {
			state, err := p.lookUp(ctx, kind)
			if err != nil {
				return fmt.Errorf("looking for the CRD of %s: %w", kind, err)
			}
			p.kinds = append(p.kinds, state)
		}
	}
	return nil
}

// lookUp trusts the mapper only for the plural, since it remembers kinds and versions that have gone.
func (p *scope) lookUp(ctx context.Context, kind schema.GroupKind) (kindState, error) {
	state := kindState{kind: kind}
	mapping, err := p.connection.Mapper.RESTMapping(kind)
	var found *unstructured.Unstructured
	if err == nil {
		found, err = p.objects.Resource(crds).Get(ctx, mapping.Resource.GroupResource().String(), metav1.GetOptions{})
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
	state.ours = state.marked || len(p.installations(ctx, func(i *extensions.OperatorInstallation) bool {
		return live.OwnerOf(crd.Labels) == types.NamespacedName{Namespace: p.options.SystemNamespace, Name: applicationName(i)}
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
func (p *scope) checkRequired(ctx context.Context) {
	if err := p.lookUpKinds(ctx); err != nil {
		p.setUnreachable(err)
		return
	}
	var watched []kindOn
	var overdue, counting error
	inUse := sets.New[string]()
	for _, state := range p.kinds {
		if !state.established {
			p.poll = true
			continue
		}
		key := kindOn{p.object.Spec.Cluster, state.kind}
		watch := p.watches.open(p.object.Name, p.registration.Generation, key, state, p.connection, p.objects)
		watched = append(watched, key)
		if watch.informer.HasSynced() {
			for _, object := range watch.informer.GetStore().List() {
				p.noteUse(inUse, object.(*unstructured.Unstructured))
			}
		} else if left := p.options.SyncTimeout - time.Since(watch.since); left > 0 {
			counting, p.requeueAfter = fmt.Errorf("objects of %s are being counted", state.kind), min(p.requeueAfter, left)
		} else {
			overdue = fmt.Errorf("the objects of %s have not been listed within %s", state.kind, p.options.SyncTimeout)
		}
	}
	p.watches.keep(p.object.Name, watched)
	switch {
	case inUse.Len() > 0 || overdue == nil && counting == nil:
		p.setRequired(inUse)
	case overdue != nil:
		p.set(extensions.ConditionRequired, unknown, extensions.ReasonClusterUnreachable, overdue.Error())
	default:
		p.set(extensions.ConditionRequired, unknown, extensions.ReasonCounting, counting.Error())
	}
}

func (p *scope) setUnreachable(err error) {
	p.connection, p.kinds, p.poll = nil, nil, true
	p.set(extensions.ConditionRequired, unknown, extensions.ReasonClusterUnreachable, err.Error())
}

func (p *scope) noteUse(inUse sets.Set[string], object *unstructured.Unstructured) {
	for i := range p.registration.Spec.Resources {
		if resource := &p.registration.Spec.Resources[i]; operator.Covers(resource, object) {
			inUse.Insert(resource.String())
		}
	}
}

func (p *scope) setRequired(inUse sets.Set[string]) {
	if inUse.Len() > 0 {
		p.set(extensions.ConditionRequired, yes, extensions.ReasonObjectsExist, strings.Join(sets.List(inUse), ", "))
	} else {
		p.set(extensions.ConditionRequired, no, extensions.ReasonNoObjects, "")
	}
}

// recountRequired asks the server, since a watch can be behind.
func (p *scope) recountRequired(ctx context.Context) {
	inUse := sets.New[string]()
	for _, state := range p.kinds {
		if state.crd == "" {
			continue
		}
		if _, err := objcache.ListPages(ctx, p.objects.Resource(state.resource), metav1.ListOptions{}, func(object *unstructured.Unstructured) error {
			p.noteUse(inUse, object)
			return nil
		}); err != nil {
			p.setUnreachable(fmt.Errorf("listing the objects of %s: %w", state.kind, err))
			return
		}
	}
	p.setRequired(inUse)
}

func (p *scope) markKinds(ctx context.Context) (err error) {
	ctx, err = p.asTrusted(ctx)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotationLeftBy, p.object.Spec.Registration)
	for _, state := range p.kinds {
		if state.crd != "" && !state.marked {
			_, failure := p.objects.Resource(crds).Patch(ctx, state.crd, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "mizzen-operators"})
			err = errors.Join(err, failure)
		}
	}
	return err
}
