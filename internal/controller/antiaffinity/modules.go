package antiaffinity

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/external/vsphere"
)

// The keys on a module's ExternalResource.
const (
	labelOwner      = "extensions.mizzen.dev/anti-affinity"
	annotationGroup = "extensions.mizzen.dev/group"
)

// module is one ExternalResource of the object.
type module struct {
	placement
	parameters vsphere.Parameters
	resource   *extensions.ExternalResource
}

func (rc *reconciliation) loadModules(ctx context.Context) error {
	var list extensions.ExternalResourceList
	if err := rc.server.List(ctx, &list, client.InNamespace(rc.object.Namespace), client.MatchingLabels{labelOwner: string(rc.object.UID)}); err != nil {
		return fmt.Errorf("listing its modules: %w", err)
	}
	for i := range list.Items {
		if m := (&module{resource: &list.Items[i]}); metav1.IsControlledBy(m.resource, rc.object) {
			_ = json.Unmarshal(m.resource.Spec.Parameters.Raw, &m.parameters) // parameters that a manual edit has broken are replaced
			m.Kind, m.Name, _ = strings.Cut(m.resource.Annotations[annotationGroup], "/")
			m.computeCluster = m.parameters.ComputeCluster
			rc.modules = append(rc.modules, m)
		}
	}
	return nil
}

// ensure returns the module of a placement, or nil while an earlier one of the same name is being deleted.
func (rc *reconciliation) ensure(ctx context.Context, at placement, members []string) (*module, error) {
	adopted, err := rc.moduleToAdopt(ctx, at)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(rc.modules, func(m *module) bool {
		rightModule := adopted == "" || m.parameters.Module == adopted
		return m.placement == at && rightModule && m.resource.DeletionTimestamp == nil
	})
	if i < 0 {
		return rc.create(ctx, at, vsphere.Parameters{ComputeCluster: at.computeCluster, Members: members, Module: adopted})
	}
	m := rc.modules[i]
	if slices.Equal(m.parameters.Members, members) {
		return m, nil
	}
	m.parameters.Members = members
	m.resource.Spec.Parameters.Raw, _ = json.Marshal(m.parameters) // strings always encode
	if err := rc.Client.Update(ctx, m.resource); err != nil {
		return nil, external.MarkConflict(err)
	}
	return m, nil
}

// moduleToAdopt returns the UUID that CAPV has left for a placement, if it is to be adopted.
func (rc *reconciliation) moduleToAdopt(ctx context.Context, at placement) (string, error) {
	i := slices.IndexFunc(rc.cluster.modules, func(m extensions.ClusterModule) bool { return m.GroupReference == at.GroupReference })
	if i < 0 || !rc.object.Spec.Adopt {
		return "", nil
	}
	uuid, clusterOfModule := rc.cluster.modules[i].ModuleUUID, map[string]string{}
	for _, m := range rc.modules {
		clusterOfModule[m.parameters.Module] = m.computeCluster
	}
	if clusterOfModule[uuid] == "" {
		var err error
		clusterOfModule, err = rc.vcenter.Modules(ctx)
		if err != nil {
			return "", fmt.Errorf("looking for the module to adopt: %w", err)
		}
	}
	if clusterOfModule[uuid] != at.computeCluster {
		return "", nil
	}
	return uuid, nil
}

// create names the object after its placement, so that repeating it makes no second one.
func (rc *reconciliation) create(ctx context.Context, at placement, parameters vsphere.Parameters) (*module, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{string(rc.object.UID), at.Kind, at.Name, at.computeCluster, parameters.Module}))
	name := fmt.Sprintf("%s-%x", strings.TrimRight(rc.object.Name[:min(len(rc.object.Name), 50)], ".-"), sum[:6])
	if i := slices.IndexFunc(rc.modules, func(m *module) bool { return m.resource.Name == name }); i >= 0 {
		return nil, nil
	}
	resource := &extensions.ExternalResource{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: rc.object.Namespace, Name: name, Labels: map[string]string{labelOwner: string(rc.object.UID)},
			Annotations: map[string]string{annotationGroup: at.String(), extensions.AnnotationReconcilePolicy: string(rc.policy)},
		},
		Spec: extensions.ExternalResourceSpec{ProviderRef: rc.object.Spec.ProviderRef, Adopt: parameters.Module != ""},
	}
	if rc.Namespace != "" {
		resource.Annotations[extensions.AnnotationOperatorNamespace] = rc.Namespace
	}
	resource.Spec.Parameters.Raw, _ = json.Marshal(parameters) // strings always encode
	err := controllerutil.SetControllerReference(rc.object, resource, rc.Client.Scheme(), controllerutil.WithBlockOwnerDeletion(false))
	if err == nil {
		err = rc.Client.Create(ctx, resource)
	}
	if err != nil {
		return nil, err
	}
	m := &module{placement: at, parameters: parameters, resource: resource}
	rc.modules = append(rc.modules, m)
	return m, nil
}

// prune deletes the modules that are not to be kept. The policy detach-on-delete is only about the object's own deletion.
func (rc *reconciliation) prune(ctx context.Context, keep func(*module) bool) error {
	for _, m := range rc.modules {
		if !keep(m) && rc.policy != extensions.PolicySkip {
			if err := rc.deleteModule(ctx, m, extensions.PolicyManage); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteModule deletes a module's ExternalResource. A module that CAPV uses stays in the vCenter.
func (rc *reconciliation) deleteModule(ctx context.Context, m *module, policy extensions.ReconcilePolicy) error {
	if rc.cluster.uses(m) {
		policy = extensions.PolicyDetachOnDelete
	}
	if err := rc.annotate(ctx, m, policy, false); err != nil || m.resource.DeletionTimestamp != nil {
		return err
	}
	m.resource.DeletionTimestamp = new(metav1.Now())
	return external.MarkConflict(rc.Client.Delete(ctx, m.resource, client.Preconditions{UID: &m.resource.UID}))
}

// propagate gives the modules the object's policy, and pauses or resumes them.
func (rc *reconciliation) propagate(ctx context.Context, paused bool) error {
	return rc.propagateEach(ctx, func(*module) bool { return paused })
}

// propagatePolicy gives the modules the object's policy, and leaves them paused or not as they are.
func (rc *reconciliation) propagatePolicy(ctx context.Context) error {
	return rc.propagateEach(ctx, func(m *module) bool { return external.IsPaused(m.resource) })
}

func (rc *reconciliation) propagateEach(ctx context.Context, paused func(*module) bool) error {
	for _, m := range rc.modules {
		policy := rc.policy
		if rc.cluster.uses(m) {
			policy = extensions.PolicySkip
		}
		if m.resource.DeletionTimestamp != nil { // deleteModule has set its policy already
			policy = extensions.ReconcilePolicy(m.resource.Annotations[extensions.AnnotationReconcilePolicy])
		}
		if err := rc.annotate(ctx, m, policy, paused(m)); err != nil {
			return err
		}
	}
	return nil
}

func (rc *reconciliation) annotate(ctx context.Context, m *module, policy extensions.ReconcilePolicy, paused bool) error {
	before := maps.Clone(m.resource.Annotations)
	metav1.SetMetaDataAnnotation(&m.resource.ObjectMeta, extensions.AnnotationReconcilePolicy, string(policy))
	delete(m.resource.Annotations, extensions.AnnotationPaused)
	if paused {
		m.resource.Annotations[extensions.AnnotationPaused] = "true"
	}
	if maps.Equal(before, m.resource.Annotations) {
		return nil
	}
	return external.MarkConflict(rc.Client.Update(ctx, m.resource))
}
