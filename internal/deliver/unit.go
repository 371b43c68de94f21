package deliver

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Unit is one component in one place.
type Unit struct {
	Component v1beta1.Component
	Placement render.Placement
}

// Site names a unit. Cluster is empty for the control plane, and Namespace for the Application's own.
type Site struct{ Component, Cluster, Namespace, ReplicaKey string }

// SiteOf returns the name of a unit.
func (d *Delivery) SiteOf(unit Unit) Site {
	return d.site(unit.Component.Name, unit.Placement.Cluster, unit.Placement.Namespace, unit.Placement.ReplicaKey)
}

func (d *Delivery) site(component, cluster, namespace, replicaKey string) Site {
	if namespace == d.App.Namespace {
		namespace = ""
	}
	return Site{component, live.ClusterName(cluster), namespace, replicaKey}
}

func (d *Delivery) siteOfService(service v1beta1.ComponentStatus) Site {
	return d.site(service.Name, service.Cluster, service.Namespace, "")
}

// siteOfEntry reads the notes. vela-core makes none, so its placements are told by the namespaces that status lists.
func (d *Delivery) siteOfEntry(entry v1beta1.ManagedResource) Site {
	notes := tracker.NotesOf(entry)
	site := d.site(entry.Component, cmp.Or(notes.Cluster, entry.Cluster), notes.Namespace, notes.ReplicaKey)
	if tracker.IsNoted(entry) {
		return site
	}
	listed := d.unnotedSites()[entry.Component]
	if own := d.site(entry.Component, entry.Cluster, entry.Namespace, ""); slices.Contains(listed, own) {
		return own
	}
	there := slices.IndexFunc(listed, func(other Site) bool { return other.Cluster == site.Cluster })
	switch {
	case there < 0 && len(listed) > 0:
		return listed[0] // a label has sent the object elsewhere than its component
	case entry.Namespace == "" && there >= 0 && !slices.Contains(listed, site):
		return listed[there]
	default:
		return site
	}
}

// unnotedSites returns the sites that status lists, by component, for the components of which no placement is noted.
func (d *Delivery) unnotedSites() map[string][]Site {
	if d.unnoted != nil {
		return d.unnoted
	}
	d.unnoted = map[string][]Site{}
	for _, service := range d.App.Status.Services {
		d.unnoted[service.Name] = append(d.unnoted[service.Name], d.siteOfService(service))
	}
	if t := d.Ledger.Current(d.Run); t != nil {
		for _, entry := range t.Entries {
			if tracker.IsNoted(entry) {
				delete(d.unnoted, entry.Component)
			}
		}
	}
	return d.unnoted
}

// entriesOf returns what the run has recorded for a unit.
func (d *Delivery) entriesOf(unit Unit) []v1beta1.ManagedResource {
	d.indexSites()
	return d.bySite[d.SiteOf(unit)]
}

func (d *Delivery) indexSites() {
	if d.bySite != nil {
		return
	}
	d.bySite, d.sites = map[Site][]v1beta1.ManagedResource{}, nil
	for _, entry := range d.runEntries() {
		if entry.Component == "" || entry.Creator == creatorPolicy || tracker.NotesOf(entry).Listed {
			continue
		}
		site := d.siteOfEntry(entry)
		if d.bySite[site] == nil {
			d.sites = append(d.sites, site)
		}
		d.bySite[site] = append(d.bySite[site], entry)
	}
}

// Delivered returns the units in applied, and any other of which the run has recorded objects, in the order of the spec.
// One that only a template knew of is rebuilt, without properties, from its objects' labels.
func (d *Delivery) Delivered(applied []Unit) []Unit {
	d.indexSites()
	components := d.Revision.Snapshot.Application.Spec.Components
	positions := make(map[string]int, len(components))
	for i, component := range components {
		positions[component.Name] = i - len(components) // before those that are not in the spec
	}
	units, known := slices.Clone(applied), make(map[Site]bool, len(applied))
	for _, unit := range applied {
		known[d.SiteOf(unit)] = true
	}
	for _, site := range d.sites {
		if known[site] {
			continue
		}
		unit := Unit{Placement: render.Placement{Cluster: cmp.Or(site.Cluster, d.lastHealth(site).Cluster), Namespace: site.Namespace, ReplicaKey: site.ReplicaKey}}
		if i, inSpec := positions[site.Component]; inSpec {
			unit.Component = components[i+len(components)]
		} else if unit.Component = componentOf(d.bySite[site]); render.FindComponent(d.definitions(), unit.Component.Type) == nil {
			continue
		}
		units = append(units, unit)
	}
	slices.SortFunc(units, func(a, b Unit) int {
		x, y := d.SiteOf(a), d.SiteOf(b)
		return cmp.Or(cmp.Compare(x.Cluster, y.Cluster), cmp.Compare(x.Namespace, y.Namespace),
			cmp.Compare(positions[x.Component], positions[y.Component]), cmp.Compare(x.Component, y.Component), cmp.Compare(x.ReplicaKey, y.ReplicaKey))
	})
	return units
}

// Services returns the health of units as status lists it. Replicas share an entry, which is that of the first unhealthy one.
func (d *Delivery) Services(ctx context.Context, units []Unit) []v1beta1.ComponentStatus {
	var services []v1beta1.ComponentStatus
	for _, unit := range units {
		service := d.Health(ctx, unit).ComponentStatus
		if last := len(services) - 1; last < 0 || d.siteOfService(services[last]) != d.siteOfService(service) {
			services = append(services, service)
		} else if services[last].Healthy {
			services[last] = service
		}
	}
	return services
}

func componentOf(entries []v1beta1.ManagedResource) v1beta1.Component {
	component := v1beta1.Component{Name: entries[0].Component}
	for _, entry := range entries {
		var manifest metav1.PartialObjectMetadata
		switch trait := (v1beta1.Trait{Type: entry.Trait}); {
		case entry.Trait == "" && entry.Raw != nil && json.Unmarshal(entry.Raw.Raw, &manifest) == nil:
			component.Type = manifest.Labels[oam.LabelWorkloadType]
		case entry.Trait != "" && entry.Trait != oam.AuxiliaryWorkload && !slices.Contains(component.Traits, trait):
			component.Traits = append(component.Traits, trait)
		}
	}
	return component
}
