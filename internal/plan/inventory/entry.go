package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// Entry is one object in a tracker, as one trait of one instance of a component rendered it.
type Entry = v1beta1.ManagedResource

// CreatorPolicy marks the entries of object policies, whose names may equal a component's.
const CreatorPolicy = "policy"

// RefOf returns the reference to an entry's object.
func RefOf(entry Entry) live.Ref { return live.RefFrom(entry.ClusterObjectReference) }

// KeyOf identifies the object of an entry.
func KeyOf(entry Entry) live.Key { return RefOf(entry).Key }

// IsOfComponent reports whether a component rendered the entry's object, and not a policy or a step.
func IsOfComponent(entry Entry) bool { return entry.Component != "" && entry.Creator != CreatorPolicy }

// ManifestOf returns the manifest that is in the entry itself, or nil.
func ManifestOf(entry Entry) []byte {
	if entry.Raw == nil {
		return nil
	}
	return entry.Raw.Raw
}

// HasCompanion reports whether an entry's manifest is stored in a companion Secret.
func HasCompanion(entry Entry) bool {
	if entry.Raw != nil {
		return false
	}
	m := MetadataOf(entry)
	return m.Hash == "" && !m.Unmanaged && (KeyOf(entry).IsSecret() || m.Sensitive)
}

// HasManifest reports whether an entry has a manifest to repair toward, in itself or in a companion.
func HasManifest(entry Entry) bool {
	isStub := entry.Raw != nil && KeyOf(entry).IsHelmRecord() // vela-core's, which would empty the record
	return !entry.Deleted && !isStub && (entry.Raw != nil || HasCompanion(entry))
}

// SubjectOf returns what policies select an entry's object by. manifest may be nil.
func SubjectOf(entry Entry, manifest []byte) policy.Subject {
	if manifest != nil {
		return policy.SubjectOf(policy.PartialObject(manifest))
	}
	subject := policy.Subject{Component: entry.Component, TraitType: entry.Trait, Group: entry.GroupVersionKind().Group, Kind: entry.Kind, Name: entry.Name}
	if entry.Trait != "" {
		subject.OAMType = oam.ResourceTypeTrait
	} else if entry.Component != "" {
		subject.OAMType = oam.ResourceTypeWorkload
	}
	return subject
}

// OutputOf says which output of its component an object is. One that is only read, or is another sharer's, does not show it.
func OutputOf(entry Entry, object *live.Object) (key, traitIndex string) {
	if m := MetadataOf(entry); m.ReadOnly || m.Shared {
		return m.Output, m.TraitIndex
	}
	if object.OutputKey == "" && entry.Trait != "" {
		return policy.PartialObject(ManifestOf(entry)).GetLabels()[oam.LabelTraitResource], object.TraitIndex
	}
	return object.OutputKey, object.TraitIndex
}

// EntryID is unique among the entries of a tracker.
type EntryID struct {
	live.Key
	component, trait, cluster, namespace, replicaKey string
}

// IDOf identifies an entry.
func IDOf(entry Entry) EntryID {
	m := MetadataOf(entry)
	return EntryID{KeyOf(entry), entry.Component, entry.Trait, m.Cluster, m.Namespace, m.ReplicaKey}
}

// Merge returns entries with added put in. When several components render one object, each keeps an entry, so that each has
// a health. Only the last entry has a manifest, because repair must have one goal.
func Merge(entries, added []Entry) []Entry {
	all := slices.Concat(entries, added)
	lastOfID, lastOfObject := make(map[EntryID]int, len(all)), make(map[live.Key]int, len(all))
	for i, entry := range all {
		lastOfID[IDOf(entry)] = i
		lastOfObject[KeyOf(entry)] = i
	}
	merged := make([]Entry, 0, len(lastOfID))
	for i, entry := range all {
		if lastOfID[IDOf(entry)] != i {
			continue
		}
		if lastOfObject[KeyOf(entry)] != i {
			entry.Raw = nil
		}
		merged = append(merged, entry)
	}
	return merged
}

// LastOfEach returns one entry for each object: the one that has its manifest. The result may be the argument.
func LastOfEach(all []Entry) []Entry {
	last := make(map[live.Key]int, len(all))
	for i, entry := range all {
		last[KeyOf(entry)] = i
	}
	if len(last) == len(all) {
		return all
	}
	entries := make([]Entry, 0, len(last))
	for i, entry := range all {
		if last[KeyOf(entry)] == i {
			entries = append(entries, entry)
		}
	}
	return entries
}

// ClustersOf returns the member clusters that entries are on.
func ClustersOf(entries []Entry) sets.Set[string] {
	clusters := sets.New[string]()
	for _, entry := range entries {
		clusters.Insert(live.ClusterName(entry.Cluster))
	}
	return clusters.Delete("")
}
