package inventory

import (
	"net/url"
	"strings"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/jobs"
)

const metadataPrefix = oam.MizzenDomain + "?"

// Metadata is what Mizzen records of an object beyond KubeVela's format. It is stored in the entry's fieldPath,
// which the CRD has and vela-core ignores.
type Metadata struct {
	// Namespace and ReplicaKey are those of the placement. Namespace is empty for the Application's own.
	Namespace, ReplicaKey string
	// Cluster is that of the placement, unless both it and the object are on the hub cluster. A label can send an object to another.
	Cluster string
	// Sensitive says that the manifest may hold a value from a Secret, and so is stored in a companion.
	Sensitive bool
	// Adopted says that the object existed before the run took it over.
	Adopted bool
	// LivesOn stands for the entry's deleted mark where the object may live on. vela-core deletes whatever has that mark.
	LivesOn bool
	// HelmRelease is the one that the object is part of, as namespace/name.
	HelmRelease string
	// Unmanaged says that the object is tracked only to be cleaned up. It has no manifest, and no part in health.
	Unmanaged bool
	// Digest is a keyed hash of what the companion holds or, for a Helm release's record, of its manifest and hooks.
	Digest string
	// Unechoed lists, as JSON, the fields of an unwatchable object that did not read back as they were written.
	Unechoed string
	Job      jobs.Record
	PolicyMarks
}

// PolicyMarks are what the policies said of an object when it was recorded. They hold even after the policies have gone.
type PolicyMarks struct {
	ReadOnly, Shared, Protected bool
	// Lasting says that the object outlives its revision, and so is in the root tracker too.
	Lasting bool
	// Hash stands in for a manifest that is not recorded.
	Hash string
	// Output and TraitIndex say which output the object is, where its labels are another's.
	Output, TraitIndex string
}

// stored is a field of Metadata, with its name in the query.
type stored[T string | bool] struct {
	name  string
	value *T
}

// texts and switches give arrays, since metadata is read many times for each entry and these cost no allocation.
func (m *Metadata) texts() [13]stored[string] {
	return [...]stored[string]{
		{"cluster", &m.Cluster}, {"namespace", &m.Namespace}, {"replicaKey", &m.ReplicaKey}, {"release", &m.HelmRelease},
		{"digest", &m.Digest}, {"hash", &m.Hash}, {"output", &m.Output}, {"traitIndex", &m.TraitIndex}, {"unechoed", &m.Unechoed},
		{"job", (*string)(&m.Job.Phase)}, {"jobUID", (*string)(&m.Job.UID)}, {"jobStep", &m.Job.Step}, {"jobExpires", &m.Job.EarliestExpiry},
	}
}

func (m *Metadata) switches() [8]stored[bool] {
	return [...]stored[bool]{
		{"sensitive", &m.Sensitive}, {"adopted", &m.Adopted}, {"spared", &m.LivesOn}, {"listed", &m.Unmanaged},
		{"readOnly", &m.ReadOnly}, {"shared", &m.Shared}, {"protected", &m.Protected}, {"lasting", &m.Lasting},
	}
}

// MetadataOf reads an entry's metadata. It leaves out what it cannot read.
func MetadataOf(entry Entry) (m Metadata) {
	query, found := strings.CutPrefix(entry.FieldPath, metadataPrefix)
	if !found {
		return m
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, escaped, _ := strings.Cut(pair, "=")
		if value, err := url.QueryUnescape(escaped); err == nil {
			m.set(name, value)
		}
	}
	return m
}

func (m *Metadata) set(name, value string) {
	for _, text := range m.texts() {
		if text.name == name {
			*text.value = value
			return
		}
	}
	for _, on := range m.switches() {
		if on.name == name {
			*on.value = true
		}
	}
}

// WithMetadata returns the entry with m in place of its metadata.
func WithMetadata(entry Entry, m Metadata) Entry {
	entry.FieldPath = ""
	if m == (Metadata{}) {
		return entry
	}
	values := url.Values{}
	for _, text := range m.texts() {
		if *text.value != "" {
			values.Set(text.name, *text.value)
		}
	}
	for _, on := range m.switches() {
		if *on.value {
			values.Set(on.name, "true")
		}
	}
	entry.FieldPath = metadataPrefix + values.Encode()
	return entry
}

// Amended returns the entry with its metadata changed.
func Amended(entry Entry, change func(*Metadata)) Entry {
	m := MetadataOf(entry)
	change(&m)
	return WithMetadata(entry, m)
}

// HasMetadata reports whether the run that made an entry gave it metadata. vela-core gives none, but its entries get a digest,
// unechoed fields and a Job's record later.
func HasMetadata(entry Entry) bool {
	if entry.FieldPath == "" {
		return false
	}
	m := MetadataOf(entry)
	return m != Metadata{Digest: m.Digest, Unechoed: m.Unechoed, Job: m.Job}
}
