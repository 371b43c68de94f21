package antiaffinity

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// The labels and annotations of Cluster API.
const (
	capiClusterName  = "cluster.x-k8s.io/cluster-name"
	capiControlPlane = "cluster.x-k8s.io/control-plane"
	capiDeployment   = "cluster.x-k8s.io/deployment-name"
	capiPaused       = "cluster.x-k8s.io/paused"
)

var (
	kindCluster         = schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "Cluster"}
	kindMachine         = schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "Machine"}
	kindDeployment      = schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "MachineDeployment"}
	kindControlPlane    = schema.GroupKind{Group: "controlplane.cluster.x-k8s.io", Kind: "KubeadmControlPlane"}
	kindVSphereCluster  = schema.GroupKind{Group: "infrastructure.cluster.x-k8s.io", Kind: "VSphereCluster"}
	kindVSphereTemplate = schema.GroupKind{Group: "infrastructure.cluster.x-k8s.io", Kind: "VSphereMachineTemplate"}
	kindVSphereVM       = schema.GroupKind{Group: "infrastructure.cluster.x-k8s.io", Kind: "VSphereVM"}
)

// capiObject has the few fields that are read, which are the same in v1beta1 and v1beta2 unless it says otherwise.
type capiObject[Spec any] struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

// reference has an apiVersion in v1beta1, and an apiGroup in v1beta2.
type reference struct {
	APIVersion string `json:"apiVersion"`
	APIGroup   string `json:"apiGroup"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

func (r reference) groupKind() schema.GroupKind {
	if r.APIVersion != "" {
		return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
	}
	return schema.GroupKind{Group: r.APIGroup, Kind: r.Kind}
}

type clusterSpec struct {
	Paused            bool      `json:"paused"`
	InfrastructureRef reference `json:"infrastructureRef"`
}

type machineSpec struct {
	ProviderID        string    `json:"providerID"`
	InfrastructureRef reference `json:"infrastructureRef"`
}

// ownerSpec is a MachineDeployment's or a KubeadmControlPlane's.
type ownerSpec struct {
	Template struct {
		Spec machineSpec `json:"spec"`
	} `json:"template"`
	MachineTemplate struct {
		InfrastructureRef reference   `json:"infrastructureRef"` // v1beta1
		Spec              machineSpec `json:"spec"`
	} `json:"machineTemplate"`
}

func (s ownerSpec) template() reference {
	return cmp.Or(s.Template.Spec.InfrastructureRef, s.MachineTemplate.Spec.InfrastructureRef, s.MachineTemplate.InfrastructureRef)
}

type vsphereClusterSpec struct {
	Server               string `json:"server"`
	DisableClusterModule bool   `json:"disableClusterModule"`
	ClusterModules       []struct {
		ControlPlane     bool   `json:"controlPlane"`
		TargetObjectName string `json:"targetObjectName"`
		ModuleUUID       string `json:"moduleUUID"`
	} `json:"clusterModules"`
}

type vsphereTemplateSpec struct {
	Template struct {
		Spec struct {
			Server       string `json:"server"`
			Datacenter   string `json:"datacenter"`
			ResourcePool string `json:"resourcePool"`
		} `json:"spec"`
	} `json:"template"`
}

// get returns nil for an object that does not exist.
func get[Spec any](ctx context.Context, rc *reconciliation, kind schema.GroupKind, name string) (*capiObject[Spec], error) {
	found, typed := &unstructured.Unstructured{}, &capiObject[Spec]{}
	if err := rc.prepare(kind, found); err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, name, err)
	}
	err := rc.server.Get(ctx, client.ObjectKey{Namespace: rc.object.Namespace, Name: name}, found)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, typed)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, name, err)
	}
	return typed, nil
}

// list returns the cluster's objects of a kind, except those that are being deleted.
func list[Spec any](ctx context.Context, rc *reconciliation, kind schema.GroupKind) (objects []capiObject[Spec], err error) {
	found := &unstructured.UnstructuredList{}
	err = rc.prepare(kind, found)
	if err == nil {
		err = rc.server.List(ctx, found, client.InNamespace(rc.object.Namespace), client.MatchingLabels{capiClusterName: rc.object.Spec.ClusterAPI.ClusterName})
	}
	if err != nil {
		return nil, fmt.Errorf("listing %ss: %w", kind.Kind, err)
	}
	for _, item := range found.Items {
		var typed capiObject[Spec]
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &typed); err != nil {
			return nil, fmt.Errorf("listing %ss: %w", kind.Kind, err)
		}
		if typed.DeletionTimestamp == nil {
			objects = append(objects, typed)
		}
	}
	return objects, nil
}

// prepare sets the version that the server prefers. A kind gets its watch when it is first found to exist.
func (r *reconciler) prepare(kind schema.GroupKind, into runtime.Object) error {
	mapping, err := r.Client.RESTMapper().RESTMapping(kind)
	if err != nil {
		return err
	}
	into.GetObjectKind().SetGroupVersionKind(mapping.GroupVersionKind)
	_, watched := r.watched.LoadOrStore(kind, true)
	if watched {
		return nil
	}
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(mapping.GroupVersionKind)
	return r.controller.Watch(source.Kind[client.Object](r.cache, metadata, handler.EnqueueRequestsFromMapFunc(r.usersOfCluster), external.Edited))
}

// usersOfCluster takes an object without a cluster's label, such as a template, to concern its whole namespace.
func (r *reconciler) usersOfCluster(ctx context.Context, object client.Object) []reconcile.Request {
	name := object.GetLabels()[capiClusterName]
	return r.requestsFor(ctx, object.GetNamespace(), func(spec *extensions.VSphereAntiAffinitySpec) bool {
		if spec.ClusterAPI == nil {
			return false
		}
		return name == "" || spec.ClusterAPI.ClusterName == name || spec.ClusterAPI.ClusterName == object.GetName()
	})
}
