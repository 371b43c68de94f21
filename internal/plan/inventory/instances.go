package inventory

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
)

// DetailRevision is a key in the details of a status.services entry. It names the earlier revision that is still serving there.
const DetailRevision = oam.MizzenDomain + "/revision"

// InstanceID names an instance of a component. Cluster is empty for the hub cluster, and Namespace for the Application's own.
type InstanceID struct{ Component, Cluster, Namespace, ReplicaKey string }

// NewInstanceID spells an instance's name in that way, for an Application in appNamespace.
func NewInstanceID(appNamespace, component string, at render.Placement) InstanceID {
	if at.Namespace == appNamespace {
		at.Namespace = ""
	}
	return InstanceID{component, live.ClusterName(at.Cluster), at.Namespace, at.ReplicaKey}
}

// Instances is the entries of one run, by the instance that rendered them.
type Instances struct {
	// Tracker is nil if the run has recorded nothing.
	Tracker *Tracker

	namespace string
	// services is what status says of the run's instances, and listed their names by component, where no entry has a placement.
	services map[InstanceID]v1beta1.ComponentStatus
	listed   func() map[string][]InstanceID
	ids      []InstanceID
	entries  map[InstanceID][]Entry
}

// instancesIn indexes some of the entries of a tracker.
func (inv *Inventory) instancesIn(t *Tracker, entries []Entry) *Instances {
	in := &Instances{Tracker: t, namespace: inv.Target.App.Namespace, entries: map[InstanceID][]Entry{}}
	in.listed = sync.OnceValue(func() map[string][]InstanceID { return in.withoutPlacement(inv.servicesOf(t)) })
	if len(entries) > 0 {
		in.services = map[InstanceID]v1beta1.ComponentStatus{}
		for _, service := range inv.servicesOf(t) {
			in.services[in.IDOfService(service)] = service
		}
	}
	for _, entry := range entries {
		if !IsOfComponent(entry) || MetadataOf(entry).Unmanaged {
			continue
		}
		id := in.IDOfEntry(entry)
		if in.entries[id] == nil {
			in.ids = append(in.ids, id)
		}
		in.entries[id] = append(in.entries[id], entry)
	}
	return in
}

// servicesOf returns what status says of the instances in a tracker.
func (inv *Inventory) servicesOf(t *Tracker) (services []v1beta1.ComponentStatus) {
	for _, service := range inv.services {
		if of := service.Details[DetailRevision]; of == "" && (t == inv.Current || t.IsRoot()) || t != nil && of == t.Revision() {
			services = append(services, service)
		}
	}
	return services
}

func (in *Instances) withoutPlacement(services []v1beta1.ComponentStatus) map[string][]InstanceID {
	listed := map[string][]InstanceID{}
	for _, service := range services {
		listed[service.Name] = append(listed[service.Name], in.IDOfService(service))
	}
	if in.Tracker != nil {
		for _, entry := range in.Tracker.Entries {
			if HasMetadata(entry) {
				delete(listed, entry.Component)
			}
		}
	}
	return listed
}

// IDs returns the instances that have entries, in the order of those.
func (in *Instances) IDs() []InstanceID { return in.ids }

// EntriesOf returns what is recorded for an instance.
func (in *Instances) EntriesOf(id InstanceID) []Entry { return in.entries[id] }

// IDOf names an instance.
func (in *Instances) IDOf(instance render.Instance) InstanceID {
	return NewInstanceID(in.namespace, instance.Component.Name, instance.Placement)
}

// IDOfService names the instance that an entry of status.services is about. Replicas share one.
func (in *Instances) IDOfService(service v1beta1.ComponentStatus) InstanceID {
	return NewInstanceID(in.namespace, service.Name, render.Placement{Cluster: service.Cluster, Namespace: service.Namespace})
}

// IDOfEntry reads an entry's placement. vela-core records none, so its placements are told by those that status lists.
func (in *Instances) IDOfEntry(entry Entry) InstanceID {
	m := MetadataOf(entry)
	id := NewInstanceID(in.namespace, entry.Component, render.Placement{Cluster: cmp.Or(m.Cluster, entry.Cluster), Namespace: m.Namespace, ReplicaKey: m.ReplicaKey})
	if HasMetadata(entry) {
		return id
	}
	listed := in.listed()[entry.Component]
	if own := NewInstanceID(in.namespace, entry.Component, render.Placement{Cluster: entry.Cluster, Namespace: entry.Namespace}); slices.Contains(listed, own) {
		return own
	}
	onItsCluster := slices.IndexFunc(listed, func(other InstanceID) bool { return other.Cluster == id.Cluster })
	switch {
	case onItsCluster < 0 && len(listed) > 0:
		return listed[0] // a label has sent the object elsewhere than its component
	case entry.Namespace == "" && onItsCluster >= 0 && !slices.Contains(listed, id):
		return listed[onItsCluster]
	default:
		return id
	}
}

// LastHealth returns what status says of an instance, if anything.
func (in *Instances) LastHealth(id InstanceID) v1beta1.ComponentStatus {
	id.ReplicaKey = ""
	return in.services[id]
}

// Delivered returns the instances in applied, and any other that has entries, in the order of status. snapshot is that of the run.
// One that only a step's template knew of is rebuilt, without properties, from its objects' labels.
func (in *Instances) Delivered(snapshot *v1beta1.Snapshot, applied []render.Instance) []render.Instance {
	components := snapshot.Application.Spec.Components
	positions := make(map[string]int, len(components))
	for i, component := range components {
		positions[component.Name] = i - len(components) // before those that are not in the spec
	}
	instances, known := slices.Clone(applied), sets.New[InstanceID]()
	for _, instance := range applied {
		known.Insert(in.IDOf(instance))
	}
	for _, id := range in.ids {
		if known.Has(id) {
			continue
		}
		instance := render.Instance{
			Placement: render.Placement{Cluster: cmp.Or(id.Cluster, in.LastHealth(id).Cluster), Namespace: id.Namespace, ReplicaKey: id.ReplicaKey},
		}
		i, inSpec := positions[id.Component]
		if inSpec {
			instance.Component = components[i+len(components)]
		} else {
			instance.Component = ComponentOf(in.entries[id])
		}
		if inSpec || render.FindComponent(&snapshot.Definitions, instance.Component.Type) != nil {
			instances = append(instances, instance)
		}
	}
	slices.SortFunc(instances, func(a, b render.Instance) int {
		x, y := in.IDOf(a), in.IDOf(b)
		return cmp.Or(cmp.Compare(x.Cluster, y.Cluster), cmp.Compare(x.Namespace, y.Namespace),
			cmp.Compare(positions[x.Component], positions[y.Component]), cmp.Compare(x.Component, y.Component), cmp.Compare(x.ReplicaKey, y.ReplicaKey))
	})
	return instances
}

// ComponentOf rebuilds the name and the types of the component that has rendered entries.
func ComponentOf(entries []Entry) v1beta1.Component {
	component := v1beta1.Component{Name: entries[0].Component}
	for _, entry := range entries {
		switch trait := (v1beta1.Trait{Type: entry.Trait}); {
		case entry.Trait == "" && entry.Raw != nil:
			component.Type = policy.PartialObject(entry.Raw.Raw).GetLabels()[oam.LabelWorkloadType]
		case entry.Trait != "" && entry.Trait != oam.AuxiliaryWorkload && !slices.Contains(component.Traits, trait):
			component.Traits = append(component.Traits, trait)
		}
	}
	return component
}
